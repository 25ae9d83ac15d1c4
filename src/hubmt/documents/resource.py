"""A resource file holds a program's messages by key. Each format is a `File` class in a module of its own."""

from abc import ABC, abstractmethod
from bisect import bisect
from copy import copy
from itertools import accumulate, groupby
from typing import Self

from hubmt.content import decoded

from .document import Job, Options, as_saved, plain
from .entries import Catalogue, Draft, Entry
from .messages import drafted
from .outline import Node

COPIED = 'the target is a copy of the source, but its state is not "new"'


class Resource(ABC):
    is_bilingual = False  # One file has the sources and their translations, and marks its drafts.
    is_keyed_by_source = False  # Then a changed source is a new entry.
    shares_keys = False  # Whether the platform merges the files of one language.
    encoding = "utf-8"  # In which it is written.
    language: str | None = None  # As the file names it. Of a bilingual file, it is the target language.

    def __init__(self, content: bytes, options: Options) -> None:
        self.content, self.options = content, options
        self.saved = self.decode(content)
        self.read(plain(self.saved))

    def read(self, text: str) -> None:
        self.text = text
        self.line_ends = list(accumulate(len(line) + 1 for line in text.split("\n")))
        self.root = self.parse()

    def decode(self, content: bytes) -> str:
        return decoded(content, self.options.encoding, self.options.encoding_advice)

    def encode(self, text: str) -> bytes:
        """Give the file with this text, saved as it was. JSON can spell half of a character."""
        return as_saved(text, self.saved).encode(self.encoding, "backslashreplace")

    def edited(self, text: str) -> Self:
        if text == self.text:
            return self
        other = copy(self)
        other.read(text)
        return other

    def extended(self, text: str, template: Self) -> Self:
        """Give the file with this text, which has parts of the template."""
        return self.edited(text)

    def line_of(self, node: Node) -> int:
        return bisect(self.line_ends, max(node.start, node.value[0])) + 1

    @abstractmethod
    def parse(self) -> Node:
        """Give the outline of `self.text`, or raise a `DocumentError` that names the line."""

    @classmethod
    @abstractmethod
    def pair(cls, source: Self | None, translation: Self | None, language: str) -> Catalogue:
        """A translation of None is yet to be made. A bilingual file needs no source."""

    def catalogue(self, job: Job) -> Catalogue:
        """Give what `hubmt translate` fills in."""
        return self.pair(None, self, job.options.target_lang)

    @classmethod
    def convert(cls, content: bytes, job: Job) -> bytes:
        catalogue = cls(content, job.options).catalogue(job)
        drafts: dict[str, Draft] = {}
        for _, group in groupby(catalogue.entries, key=lambda entry: entry.message):
            forms = list(group)
            if empty := [entry for entry in forms if not entry.target and not entry.skipped]:
                job.require_languages(*empty[0].languages)
                drafts |= drafted(empty, job)
            else:
                job.pass_over(forms[0].skipped or reason_to_keep(forms[0]))
        return catalogue.write(drafts)


def reason_to_keep(entry: Entry) -> str:
    if entry.is_draft:
        is_stale = entry.made_from not in (None, entry.source)
        return "a draft for a source that has changed" if is_stale else "waiting for review"
    return COPIED if entry.target == entry.source else "already translated"
