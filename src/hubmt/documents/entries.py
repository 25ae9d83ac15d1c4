"""What every keyed format gives, and what it takes back."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from hubmt.text.codes import Parts

from .plurals import NO_FORM, Form

Path = tuple[str, ...]  # The names that lead to a node of a file.


@dataclass(slots=True)
class Entry:
    """A message with its translation, or one plural form of it. Its texts have none of the file's escapes."""

    key: str  # No other entry of its catalogue has it.
    line: int  # Of its translation if that is there, or else of its source.
    source: Parts
    target: Parts = ()  # It is empty if there is no translation.
    form: Form = NO_FORM
    message: str = ""  # The key that the forms of one plural share.
    context: str = ""  # What tells it from another entry with the same source.
    has_id: bool = True  # Then the context is only an id, and the translation holds elsewhere too.
    menu: str = ""  # The entries of one menu need different accelerators.
    flags: Collection[str] = ()  # gettext's, which name the syntax of its placeholders.
    languages: tuple[str | None, str | None] = (None, None)  # As the file names them.
    skipped: str = ""  # Why it is never translated, in a few words.
    is_draft: bool = False  # The translation waits for review.
    is_obsolete: bool = False  # The source file no longer has it.
    made_from: Parts | None = None  # The source that was translated, if the format records it.
    path: Path = ()

    @property
    def is_finished(self) -> bool:
        return bool(self.target) and not self.is_draft and not self.skipped

    def reversed(self) -> "Entry":
        return replace(self, source=self.target, target=self.source, form=NO_FORM)


class Draft(NamedTuple):
    parts: Parts  # With none, only the notes are written.
    notes: tuple[str, ...] = ()  # For the reviewer. Each starts with `hubmt: `.
    is_reused: bool = False


Drafts = Mapping[str, Draft]  # By the key of the entry.


class Catalogue(NamedTuple):
    """The entries for one target language, in the file's order, with every plural form that it needs."""

    entries: list[Entry]
    write: Callable[[Drafts], bytes]  # It gives the translated file, in which all else keeps its bytes.


def has_text(parts: Parts) -> bool:
    return bool(parts) and (len(parts) > 1 or not isinstance(parts[0], str) or bool(parts[0].strip()))
