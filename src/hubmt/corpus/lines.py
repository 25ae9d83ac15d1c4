"""Bytes to lines of text, for every text format and for standard input."""

import codecs
import io
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO

from hubmt.messages import HubmtError

LONGEST_LINE = 1_000_000  # Characters.
SAVE_AS_UTF8 = "Save it as UTF-8 text."
NAME_THE_ENCODING = (
    "Save it as UTF-8 text, or name its encoding, as in --encoding cp1252 or --encoding utf-16."
)


def raw_lines(stream: IO[bytes], name: object, encoding: str | None = None) -> Iterator[str]:
    """Each line with its line end. `encoding` is None where no flag can change it from UTF-8."""
    advice, encoding = NAME_THE_ENCODING if encoding else SAVE_AS_UTF8, encoding or "utf-8"
    # Only "\n" ends a line: U+2028, form feeds and lone CRs occur inside real sentences.
    text, number = io.TextIOWrapper(stream, encoding, newline="\n"), 0
    try:
        for number, line in enumerate(iter(partial(text.readline, LONGEST_LINE + 1), ""), start=1):
            if "\0" in line:
                raise HubmtError(f"{name}, line {number:,}, has NUL bytes, as UTF-16 does. {advice}")
            if number == 1 and "\r" in line.strip() and not line.endswith("\n"):
                raise HubmtError(f"{name} ends its lines with CR alone. Save it with LF or CRLF line ends.")
            if len(line) > LONGEST_LINE:
                raise too_long(name, number)
            yield line.lstrip("\ufeff")  # Files that were joined have a byte-order mark each.
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):  # Decoding runs a chunk ahead of the lines.
            number += error.object[: error.start].decode(encoding, "ignore").count("\n")
        raise HubmtError(f"{name}, line {number + 1:,}, is not {encoding.upper()}. {advice}") from error


def too_long(name: object, line: int) -> HubmtError:
    return HubmtError(
        f"{name}, line {line:,}, is longer than {LONGEST_LINE:,} characters. Put one sentence on each line."
    )


def refuse_needless_encoding(head: bytes, name: object, encoding: str) -> None:
    """Most encodings read any bytes without complaint, so a flag meant for another file would garble this."""
    try:
        text = codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return
    if not text.isascii() and "\0" not in text:
        raise HubmtError(
            f"{name} is UTF-8, which --encoding {encoding} would garble. "
            "Leave the flag out, and save any other files as UTF-8."
        )


def decode_lines(stream: IO[bytes], name: object) -> Iterator[str]:
    """The lines without the white space around them."""
    return map(str.strip, raw_lines(stream, name))


def open_lines(path: Path) -> IO[bytes]:
    if not path.exists():
        raise HubmtError(f"{path} does not exist. Check the path.")
    return path.open("rb")


def read_lines(path: Path) -> list[str]:
    with open_lines(path) as stream:
        return list(decode_lines(stream, path))
