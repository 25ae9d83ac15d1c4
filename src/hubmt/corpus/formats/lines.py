"""Decode bytes to lines of text, for every text format and for standard input."""

import codecs
import io
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from hubmt.files import open_input
from hubmt.messages import HubmtError

LONGEST_LINE = 1_000_000  # Characters.
SAVE_AS_UTF8 = "Save it as UTF-8 text."
NAME_THE_ENCODING = "Save the original as UTF-8, or name the encoding, as in --encoding cp1252 or utf-16."


def line_blocks(
    stream: IO[bytes], name: object, encoding: str | None = None, size: int = 0
) -> Iterator[list[str]]:
    """Yield the lines, as many at a time as have arrived, up to `size` bytes if that is given.

    `encoding` is None where no flag can change it.
    """
    advice, encoding = NAME_THE_ENCODING if encoding else SAVE_AS_UTF8, encoding or "utf-8"
    done, rest = 0, ""
    try:
        for chunk in codecs.iterdecode(byte_chunks(stream, name, encoding, size), encoding):
            if "\0" in chunk:
                number = done + chunk.count("\n", 0, chunk.index("\0")) + 1
                raise HubmtError(f"{name}, line {number:,}, has NUL bytes, as UTF-16 does. {advice}")
            # Only "\n" ends a line: U+2028, form feeds and lone CRs occur inside real sentences.
            lines = (text := rest + chunk).split("\n")
            if len(lines[0]) > LONGEST_LINE:
                raise too_long(name, done + 1)
            if "\ufeff" in text:  # Files that were joined have a byte-order mark each.
                lines = [line.lstrip("\ufeff") for line in lines]
            rest = lines.pop()
            done += len(lines)
            yield lines
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            done += error.object[: error.start].decode(encoding, "ignore").count("\n")
        raise HubmtError(f"{name}, line {done + 1:,}, is not {encoding.upper()}. {advice}") from error
    if done == 0 and "\r" in rest.strip():
        raise HubmtError(f"{name} ends its lines with CR alone. Save it with LF or CRLF line ends.")
    yield [rest] if rest else []


def byte_chunks(stream: IO[bytes], name: object, encoding: str, size: int = 0) -> Iterator[bytes]:
    """Yield the bytes as they arrive, and refuse UTF-8 that is to be read in another encoding.

    Most encodings read any bytes without complaint, so a flag meant for another file would garble this one.
    """
    as_utf8 = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    left, undecided = size or sys.maxsize, not codecs.lookup(encoding).name.startswith("utf-8")
    while chunk := cast(io.BufferedIOBase, stream).read1(min(left, LONGEST_LINE // 4)):
        if undecided and not (text := as_utf8.decode(chunk)).isascii():  # ASCII reads the same in both.
            if not re.search("[\0\udc80-\udcff]", text):
                raise HubmtError(
                    f"{name} is UTF-8, which --encoding {encoding} would garble. "
                    "Leave the flag out, and save any other files as UTF-8."
                )
            undecided = False
        left -= len(chunk)
        yield chunk


def too_long(name: object, line: int) -> HubmtError:
    return HubmtError(
        f"{name}, line {line:,}, is longer than {LONGEST_LINE:,} characters. Put one sentence on each line."
    )


def read_lines(path: Path) -> list[str]:
    """Read a UTF-8 file's lines, without the white space around them."""
    with open_input(path) as stream:
        return [line.strip() for block in line_blocks(stream, path) for line in block]
