"""These options say how to read a corpus: its languages, and the flags for where defaults do not fit."""

import os
from dataclasses import dataclass, field
from typing import Any, ClassVar

from hubmt.files import check_encoding
from hubmt.languages import CODE
from hubmt.messages import HubmtError


@dataclass(frozen=True, eq=False)
class InMemory:
    """A corpus that a program has given as an object. Its name tells nothing of its content."""

    name: str
    data: Any = field(repr=False)

    def __str__(self) -> str:
        return self.name


CorpusPath = str | os.PathLike[str] | InMemory
Corpora = Any  # What a caller may give: a path, pairs, a Dataset or a DataFrame, or a list of those.
Column = str | int | None  # A name, or a number from 1.


def column_names(source: Column, target: Column) -> tuple[str | None, str | None]:
    return None if source is None else str(source), None if target is None else str(target)


class MissingLanguageError(HubmtError):
    """A corpus has no file, column or variant for a language."""


@dataclass(frozen=True)
class ReadOptions:
    by_language: ClassVar[bool] = False
    source_lang: str
    target_lang: str
    source_column: str | None = None
    target_column: str | None = None
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        for language in self.languages:
            if not CODE.fullmatch(language):
                raise HubmtError(f"{language!r} is no language code. Give one such as en or pt-BR.")
        if self.source_lang.lower() == self.target_lang.lower():
            raise HubmtError(f"both languages are {self.source_lang!r}. Each side needs a code of its own.")
        check_encoding(self.encoding)

    @property
    def languages(self) -> tuple[str, str]:
        return self.source_lang, self.target_lang

    @property
    def columns(self) -> tuple[str | None, str | None]:
        return self.source_column, self.target_column

    @property
    def by_number(self) -> bool:
        return all(column and column.isdecimal() for column in self.columns)


class ByLanguage(ReadOptions):
    """Where a corpus may hold any of several pairs, only a language's code or name tells a side."""

    by_language = True
