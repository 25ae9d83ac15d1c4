"""The record that carries a text from a file to the model, and the record that carries it back."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

DOUBTFUL = 0.4  # A confidence under this is pointed out.


class Kind(StrEnum):
    PLACEHOLDER = "placeholder"  # It stands for a word, and goes where the translation needs it: `{name}`.
    POSITIONAL = "positional"  # A placeholder that is filled in turn, so that two may not swap: `%s`.
    OPENING = "opening"  # With the closing tag that nests with it, it encloses words.
    CLOSING = "closing"
    MARKER = "marker"  # It stands for no word, and keeps its turn among the tags: a bookmark.
    BREAK = "break"  # A marker that also ends a sentence: `<br>`.
    LITERAL = "literal"  # Text that is copied: an address, or a name in code.
    TERM = "term"  # A glossary's translation.


@dataclass(frozen=True)
class Code:
    """An inline code is something that is carried, not translated."""

    kind: Kind
    original: str
    # What the model reads in its place, so that the words around it agree: "5" for a plural's counter.
    sample: str = ""
    # What it was made of, if it was found in a segment's text. It turns into that again after the model.
    parts: "tuple[Part, ...]" = ()


Part = str | Code


@dataclass(frozen=True)
class CodedText:
    parts: tuple[Part, ...]

    @property
    def text(self) -> str:
        return as_text(self.parts)


@dataclass(frozen=True)
class Segment(CodedText):
    """The text in `parts` has no escapes. A line feed in it is kept, and ends a sentence."""

    key: str = ""  # An entry's id or msgctxt.
    plural: str = ""  # A CLDR category.
    # In prose a sign as in `&Save` or `_posts` is no accelerator. Plain text may be either, and has None.
    is_prose: bool | None = None


class Origin(StrEnum):
    MODEL = "model"
    MEMORY = "memory"
    COPIED = "copied"


class ProblemKind(StrEnum):
    NAME = "name"
    NUMBER = "number"
    PLACEHOLDER = "placeholder"
    TERM = "term"
    MISSING = "missing"
    ADDED = "added"
    UNTRANSLATED = "untranslated"
    SYNTAX = "syntax"
    PLURAL = "plural"


BREAKING = (ProblemKind.PLACEHOLDER, ProblemKind.SYNTAX, ProblemKind.PLURAL)


class Problem(NamedTuple):
    kind: ProblemKind
    text: str  # The words concerned: the source's if they were lost or changed, or else the translation's.

    def __str__(self) -> str:
        return f"{self.kind}: {self.text}"

    @property
    def breaks_a_program(self) -> bool:
        return self.kind in BREAKING


def as_rows(problems: Iterable[Problem]) -> list[dict[str, str]]:
    """Give them as JSON has them."""
    return [{"kind": str(kind), "text": text} for kind, text in problems]


def described(problems: Iterable[Problem]) -> str:
    """Give them on one line, for a person."""
    return " ".join("; ".join(map(str, problems)).split())


@dataclass(frozen=True)
class Result(CodedText):
    """It has each code of its segment once, with the tags nested as they were. All else is text."""

    origin: Origin
    confidence: float = 1.0  # From 0 to 1. For several sentences it is the weakest one's.
    problems: tuple[Problem, ...] = ()

    @property
    def is_doubtful(self) -> bool:
        return self.confidence < DOUBTFUL


def as_text(parts: Iterable[Part]) -> str:
    return "".join(part if isinstance(part, str) else part.original for part in parts)
