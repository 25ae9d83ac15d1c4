"""Open a file's content, be it a corpus or a document: decode its text, unpack its zip, check its XML.

This travels to a Space, so it imports nothing from hubmt.
"""

import codecs
import math
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

SAVE_AS_UTF8 = "Save it as UTF-8."
MOST_EXPANSION, ALWAYS_ALLOWED = 200, 30_000_000  # Real text packs to about a third.
# What `zipfile` and `gzip` raise for a damaged file, besides `gzip.BadGzipFile`.
DAMAGE = BadZipFile, zlib.error, EOFError, NotImplementedError


class ContentError(ValueError):
    """The file cannot be read. The message follows its name."""


def decoded(content: bytes, encoding: str = "utf-8", advice: str = SAVE_AS_UTF8) -> str:
    """Return the text, with any byte-order mark of UTF-8 still on it."""
    return "".join(decoded_chunks([content], encoding, advice))


def decoded_chunks(
    chunks: Iterable[bytes], encoding: str = "utf-8", advice: str = SAVE_AS_UTF8
) -> Iterator[str]:
    """Yield the text as its bytes arrive. No encoding is guessed, and no character is replaced."""
    line = 1
    try:
        "".encode(encoding)  # Python has codecs such as `zlib` too, and this takes only those for text.
        for text in codecs.iterdecode(chunks, encoding):
            line += text.partition("\0")[0].count("\n")
            if "\0" in text:
                raise ContentError(f"has NUL bytes at line {line:,}, as UTF-16 does. {advice}")
            yield text
    except LookupError as error:
        raise ContentError(f"names the unknown encoding {encoding!r:.40}. {advice}") from error
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].decode(encoding, "ignore").count("\n")
        raise ContentError(f"is not {encoding.upper()} at line {line:,}. {advice}") from error


def refuse_expansion(unpacked: int, packed: int, most: float = math.inf) -> None:
    """Refuse a compressed file that holds an absurd number of bytes, or over `most`."""
    if unpacked > most:
        raise ContentError(f"unpacks to over {most // 10**6} MB. Divide it into parts.")
    if unpacked > max(ALWAYS_ALLOWED, MOST_EXPANSION * packed):
        raise ContentError(
            f"unpacks to over {MOST_EXPANSION} times its size, which no real text does. "
            "If you trust it, save it as plain text."
        )


@contextmanager
def opened_zip(file: IO[bytes], kind: str = "a zip file", most: float = math.inf) -> Iterator[ZipFile]:
    """Open a zip that unpacks to at most `most` bytes. Damage that shows while it is read is refused too."""
    try:
        with ZipFile(file) as archive:
            members = archive.infolist()
            # `zipfile` never reads past a member's declared size.
            refuse_expansion(sum(member.file_size for member in members), file.seek(0, os.SEEK_END), most)
            if any(member.flag_bits & 1 for member in members):
                raise ContentError("needs a password. Save it without one.")
            yield archive
    except DAMAGE as error:
        raise ContentError(
            f"cannot be unpacked: it is damaged, or not {kind}. Download or save it again, with no password."
        ) from error


def refuse_entities(element: Any) -> None:
    """Refuse XML that declares entities, or uses one in `element`. Parse it with `resolve_entities=False`."""
    from lxml.etree import Entity  # Plain text should not wait for this import.

    declared = element.getroottree().docinfo.internalDTD
    if (declared is not None and declared.entities()) or list(element.iter(Entity)):
        raise ContentError("has XML entities of its own, which are never expanded. Write out their text.")
