"""Every format is read into this interface."""

from typing import Protocol


class Document(Protocol):
    segments: list[str]

    def write(self, translations: list[str]) -> list[str]:
        """Return the file's lines, with each segment replaced by its translation and nothing else changed."""


class DocumentError(ValueError):
    """The file cannot be read. The message follows its name."""
