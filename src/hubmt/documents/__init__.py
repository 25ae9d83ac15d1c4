"""Turn a file into segments, and back."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import accumulate
from operator import call
from pathlib import PurePath
from typing import TYPE_CHECKING

from hubmt.text.segment import Result, Segment

from .document import MOST_BYTES, Document, DocumentError, Options, Runner, refuse_size, refusing_depth
from .tally import Tally
from .unreadable import is_named_by_language, require_reader, suffix_of

if TYPE_CHECKING:
    from .resource import Resource

__all__ = [
    "FORMATS",
    "MOST_BYTES",
    "RESOURCES",
    "SUFFIXES",
    "Document",
    "DocumentError",
    "Options",
    "Tally",
    "format_of",
    "is_named_by_language",
    "read",
    "read_resource",
    "read_upload",
    "require_reader",
    "translate",
    "translated_name",
]

# By the name that --format takes: the module, which is imported only when it is needed, and the suffixes.
FORMATS = {
    "text": ("plain_text", ".txt"),
    "srt": ("subtitles", ".srt"),
    "vtt": ("subtitles", ".vtt"),
    "po": ("po", ".po .pot"),
    "xliff": ("xliff", ".xlf .xliff"),
    "html": ("html", ".html .htm .xhtml"),
    "markdown": ("markdown", ".md .markdown"),
    "mdx": ("mdx", ".mdx"),
    "docx": ("docx", ".docx"),
    "json": ("json_messages", ".json .arb"),
    "yaml": ("yaml_messages", ".yml .yaml"),
    "android": ("android", ".xml"),
    "strings": ("apple_strings", ".strings"),
    "stringsdict": ("stringsdict", ".stringsdict"),
    "xcstrings": ("xcstrings", ".xcstrings"),
    "qt": ("qt", ".ts"),
    "properties": ("properties", ".properties"),
    "fluent": ("fluent", ".ftl"),
}
DOCUMENTS = ("text", "srt", "vtt", "html", "markdown", "mdx", "docx")  # The others have entries with keys.
SUFFIXES = {suffix: name for name, (_, suffixes) in FORMATS.items() for suffix in suffixes.split()}
RESOURCES = {suffix for suffix, name in SUFFIXES.items() if name not in DOCUMENTS}
SUBTITLES_START = re.compile(r"(?P<vtt>WEBVTT)|(?P<srt>\d+\n\W{0,5}\d+: ?\d+: ?\d.{0,40}-.{0,10}\d: ?\d)")
MOST_UNPACKED_UPLOAD = 20_000_000
BLOCK = 2048  # Segments that are translated between two reports of progress.


def format_of(name: str, first_lines: list[str]) -> str:
    """Choose by the suffix. Subtitles are known by how they start, too."""
    first, second, *_ = *filter(None, (line.strip("\ufeff \t\r") for line in first_lines[:20])), "", ""
    by_suffix = SUFFIXES.get(suffix_of(name), "text")
    start = SUBTITLES_START.match(f"{first}\n{second}")
    return str(start.lastgroup) if start and by_suffix in ("text", "srt", "vtt") else by_suffix


def translated_name(name: str, language: str) -> str:
    """A template that has been filled in is a catalogue."""
    path = PurePath(name)
    return f"{path.stem}.{language}{'.po' if path.suffix.lower() == '.pot' else path.suffix}"


def read(
    name: str, content: bytes, options: Options, kind: str | None = None, run: Runner = call
) -> Document:
    if kind is None and is_named_by_language(name, content, options.source_lang):
        kind = "text"
    elif kind is None:
        require_reader(name)
    kind = kind or format_of(name, content[:4000].decode(options.encoding, "ignore").split("\n"))
    if kind not in FORMATS:
        raise DocumentError(f"cannot be read as {kind!r}. The formats are {', '.join(FORMATS)}.")
    return Document(FORMATS[kind][0], content, options, run)


def read_resource(name: str, content: bytes, options: Options) -> "Resource":
    """Parse a file whose suffix is one of `RESOURCES`. Its `pair` gives the entries."""
    refuse_size(content)
    with refusing_depth():
        return import_module(f".{FORMATS[SUFFIXES[suffix_of(name)]][0]}", __package__).File(content, options)


def read_upload(name: str, content: bytes, options: Options, check: Callable[[], None]) -> Document:
    """Read a stranger's file within limits. `check` raises if nobody is waiting for it any longer."""
    from .isolation import in_a_process

    options = replace(options, most_unpacked=MOST_UNPACKED_UPLOAD)
    return read(name, content, options, run=partial(in_a_process, check=check))


def translate(
    segments: Iterable[Segment],
    run: Callable[[list[Segment]], list[Result]],
    on_progress: Callable[[float], object] = float,
) -> dict[Segment, Result]:
    """Give the results that `Document.write` takes. `run` is the translator."""
    # Texts of like length make full batches. A short file has smaller blocks, to show its progress.
    ordered = sorted(segments, key=lambda segment: len(segment.text))
    size = min(BLOCK, max(128, len(ordered) // 5))
    done = list(accumulate(len(segment.text) + 1 for segment in ordered))
    results: dict[Segment, Result] = {}
    for first in range(0, len(ordered), size):
        block = ordered[first : first + size]
        results |= zip(block, run(block), strict=True)
        on_progress(done[len(results) - 1] / done[-1])
    return results
