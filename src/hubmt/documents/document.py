"""A format is one function, which gives a file again with each of its segments passed through its job.

Reading runs it to collect the segments, and writing runs it again to put their translations in.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from operator import call
from typing import Any

from hubmt.content import SAVE_AS_UTF8, ContentError, decoded
from hubmt.languages import may_be_the_same
from hubmt.text.segment import Origin, Result, Segment

from .tally import Tally

MOST_BYTES = 50_000_000
LANGUAGE = re.compile(r"(?i)[a-z]{2,3}(?:[-_]\w+)*")
DocumentError = ContentError


@dataclass(frozen=True)
class Options:
    source_lang: str = "und"
    target_lang: str = "und"
    encoding: str = "utf-8"  # For a format that does not declare its own.
    encoding_advice: str = SAVE_AS_UTF8
    most_characters: float = math.inf  # Of all of its texts, with each repeat.
    most_unpacked: int = 200_000_000  # In bytes, for a format that is an archive.

    @property
    def language_tag(self) -> str:
        """The target language as a document names it, or nothing if it is unknown."""
        return "" if self.target_lang == "und" else self.target_lang.replace("_", "-")


@dataclass
class Job:
    options: Options
    results: Mapping[Segment, Result] | None = None  # There are none on reading.
    segments: list[Segment] = field(default_factory=list)
    characters: int = 0
    tally: Tally = field(default_factory=Tally)

    def translate(self, segment: Segment) -> Result:
        """Reading gives each segment back as it is. What is asked next must not depend on the answer."""
        self.characters += sum(len(part) if isinstance(part, str) else 1 for part in segment.parts)
        if self.characters > (most := self.options.most_characters):
            raise DocumentError(f"has over {most:,} characters to translate. Divide it into parts.")
        self.segments.append(segment)
        result = Result(segment.parts, Origin.COPIED) if self.results is None else self.results[segment]
        self.tally.add(segment, result)
        return result

    def pass_over(self, reason: str, number: int = 1) -> None:
        """Record texts that are left untranslated. The reason is a few words: "already translated"."""
        self.tally.passed_over.update([reason] * number)

    def require_languages(self, source: str | None, target: str | None) -> None:
        sides = ("reads", self.options.source_lang, source), ("writes", self.options.target_lang, target)
        for verb, own, declared in sides:
            if declared and not may_be_the_same(own, declared):
                raise DocumentError(
                    f"names the language {declared!r:.40} where the model {verb} {own}. "
                    "Choose another model or language, or correct the language in the file."
                )


Runner = Callable[[Callable[[], Any]], Any]  # It calls a function, here or in another process.


class Document:
    def __init__(self, module: str, content: bytes, options: Options, run: Runner = call) -> None:
        """`module` is the name of the format's."""
        refuse_size(content)
        self.convert, self.run = partial(converted, module, content, options), run
        self.segments: list[Segment] = run(self.convert)[0]  # Each different one, once.

    def write(self, results: Mapping[Segment, Result]) -> tuple[bytes, Tally]:
        """Return the file with nothing changed but its segments, and a count of what became of them."""
        return self.run(partial(self.convert, results))[1:]


def converted(
    module: str, content: bytes, options: Options, results: Mapping[Segment, Result] | None = None
) -> tuple[list[Segment], bytes, Tally]:
    job = Job(options, results)
    with refusing_depth():
        own = import_module(f".{module}", __package__)
        output = getattr(own, "File", own).convert(content, job)
    return list(dict.fromkeys(job.segments)), output, job.tally


def refuse_size(content: bytes) -> None:
    if len(content) > MOST_BYTES:
        raise DocumentError(f"is larger than {MOST_BYTES // 10**6} MB. Divide it into parts.")


@contextmanager
def refusing_depth() -> Iterator[None]:
    try:
        yield
    except RecursionError as error:
        raise DocumentError("is nested too deeply. Check that it is whole.") from error


def line_at(text: str, offset: int | None = None) -> int:
    return text.count("\n", 0, offset) + 1


def as_text(convert: Callable[[str, Job], str]) -> Callable[[bytes, Job], bytes]:
    """Make a format of a function on text with LF line ends."""

    def on_bytes(content: bytes, job: Job) -> bytes:
        saved = decoded(content, job.options.encoding, job.options.encoding_advice)
        return as_saved(convert(plain(saved), job), saved).encode(errors="backslashreplace")

    return on_bytes


def plain(saved: str) -> str:
    """Give a file's text with no BOM, and with LF line ends."""
    if "\n" not in saved and "\r" in saved.strip():
        raise DocumentError("ends its lines with CR alone. Save it with LF or CRLF line ends.")
    return saved.removeprefix("\ufeff").replace("\r\n", "\n")


def as_saved(text: str, saved: str) -> str:
    """Undo `plain`. Where a file mixes its line ends, each line that stays keeps its own."""
    mark, windows, lines = "\ufeff" * saved.startswith("\ufeff"), saved.count("\r\n"), saved.count("\n")
    usual = "\r\n" if 2 * windows > lines else "\n"
    if windows in (0, lines):
        return mark + text.replace("\n", usual)
    ends: dict[str, list[str]] = {}
    for line, end in reversed(re.findall(r"(.*?)(\r?\n)", saved.removeprefix(mark))):
        ends.setdefault(line, []).append(end)
    *whole, last = text.split("\n")
    return mark + "".join(line + (ends.get(line) or [usual]).pop() for line in whole) + last


def spliced(text: str, changes: list[tuple[int, int, str]]) -> str:
    parts, done = [], 0
    for start, end, new in sorted(changes, key=lambda change: change[:2]):
        parts += [text[done:start], new]
        done = end
    return "".join(parts) + text[done:]
