"""Text files with one sentence a line."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from hubmt.messages import HubmtError, count


def decode_lines(stream: Iterable[bytes], name: str) -> Iterator[str]:
    """The lines of a binary stream, without byte-order marks or the white space around them."""
    # Bytes split on "\n" only, as they must: U+2028, form feeds and lone CRs occur inside real sentences.
    for number, raw in enumerate(stream, start=1):
        try:
            line = raw.decode("utf-8-sig").strip()
        except UnicodeDecodeError as error:
            raise HubmtError(f"{name}, line {number:,}, is not UTF-8. Save it as UTF-8 text.") from error
        if "\0" in line:
            raise HubmtError(
                f"{name}, line {number:,}, has NUL bytes, as UTF-16 does. Save it as UTF-8 text."
            )
        if number == 1 and "\r" in line and not raw.endswith(b"\n"):
            raise HubmtError(f"{name} ends its lines with CR alone. Save it with LF or CRLF line ends.")
        yield line


def open_lines(path: Path) -> BinaryIO:
    if not path.exists():
        raise HubmtError(f"{path} does not exist. Check the path.")
    return path.open("rb")


def read_lines(path: Path) -> list[str]:
    with open_lines(path) as stream:
        return list(decode_lines(stream, str(path)))


def read_aligned(paths: list[Path]) -> list[list[str]]:
    """The lines of files that go together line for line. Spare blank lines at a file's end do not count."""
    files = [read_lines(path) for path in paths]
    ends = [next((end for end in range(len(lines), 0, -1) if lines[end - 1]), 0) for lines in files]
    length = max(ends)
    if length == 0:
        raise HubmtError(f"{paths[0]} is empty. It needs one sentence a line.")
    for path, lines in zip(paths, files, strict=True):
        if len(lines) < length:
            raise HubmtError(
                f"{paths[ends.index(length)]} has {count(length, 'line')} but {path} has {len(lines):,}. "
                "Both sides need one sentence a line."
            )
    return [lines[:length] for lines in files]
