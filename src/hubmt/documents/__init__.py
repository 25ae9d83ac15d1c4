"""Turn a file into segments, and back. This travels to a Space, so it imports nothing from hubmt."""

from collections.abc import Callable, Iterable
from pathlib import PurePath

from .document import Document
from .plain_text import PlainText
from .subrip import SubRip, starts_as_subrip
from .webvtt import WebVTT

Reader = Callable[[Iterable[str]], Document]
SUFFIXES: dict[str, Reader] = {".srt": SubRip, ".vtt": WebVTT}


def reader_for(name: str, first_lines: list[str]) -> Reader:
    """Choose the format by how the file starts, or else by its name."""
    first, second, *_ = *filter(str.strip, first_lines[:20]), "", ""
    if first.startswith("WEBVTT"):
        return WebVTT
    if starts_as_subrip(first, second):
        return SubRip
    return SUFFIXES.get(PurePath(name).suffix.lower(), PlainText)


def read(name: str, lines: list[str]) -> Document:
    return reader_for(name, lines)(lines)
