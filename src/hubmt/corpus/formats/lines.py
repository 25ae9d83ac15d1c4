"""Divide text into lines, for every text format and for standard input."""

import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from hubmt.content import SAVE_AS_UTF8, decoded_chunks
from hubmt.files import open_input, reading
from hubmt.messages import HubmtError

LONGEST_LINE = 1_000_000  # Characters.
NAME_THE_ENCODING = "Save the original as UTF-8, or name the encoding, as in --encoding cp1252 or utf-16."


def line_blocks(
    stream: IO[bytes], name: object, encoding: str | None = None, size: int = 0
) -> Iterator[list[str]]:
    """Yield the lines, as many at a time as have arrived, up to `size` bytes if that is given.

    `encoding` is None where no flag can change it.
    """
    advice = NAME_THE_ENCODING if encoding else SAVE_AS_UTF8
    done, rest = 0, ""
    with reading(name):
        for chunk in decoded_chunks(byte_chunks(stream, size), encoding or "utf-8", advice):
            # Only "\n" ends a line: U+2028, form feeds and lone CRs occur inside real sentences.
            lines = (text := rest + chunk).split("\n")
            if len(lines[0]) > LONGEST_LINE:
                raise too_long(name, done + 1)
            if "\ufeff" in text:  # Files that were joined have a byte-order mark each.
                lines = [line.lstrip("\ufeff") for line in lines]
            rest = lines.pop()
            done += len(lines)
            yield lines
    if done == 0 and "\r" in rest.strip():
        raise HubmtError(f"{name} ends its lines with CR alone. Save it with LF or CRLF line ends.")
    yield [rest] if rest else []


def byte_chunks(stream: IO[bytes], size: int = 0) -> Iterator[bytes]:
    """Yield the bytes as they arrive, up to `size` if that is given."""
    left = size or sys.maxsize
    while chunk := cast(io.BufferedIOBase, stream).read1(min(left, LONGEST_LINE // 4)):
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
