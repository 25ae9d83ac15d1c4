"""What every format gives."""

from typing import Protocol


class Document(Protocol):
    segments: list[str]

    def write(self, translations: list[str]) -> list[str]:
        """The file's lines, with a translation in the place of each segment and nothing else changed."""


class DocumentError(ValueError):
    """The file cannot be read. The message follows its name."""
