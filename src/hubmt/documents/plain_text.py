"""In plain text each line is a segment, so any run of a file's lines is a document too."""

from collections.abc import Iterable


class PlainText:
    def __init__(self, lines: Iterable[str]) -> None:
        self.segments = list(lines)

    def write(self, translations: list[str]) -> list[str]:
        return translations
