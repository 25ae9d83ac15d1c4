"""Text files with one sentence a line."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from hubmt.messages import HubmtError, count, say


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


def read_aligned(paths: list[Path], output: Path | None = None) -> list[list[str]]:
    """The lines of files that go together line for line, then those of a system's `output` if one is given.

    Blank lines at a file's end do not count, or one of them could hide a missing line. Only a system's last
    lines may really be blank.
    """
    files = [read_lines(path) for path in [*paths, *filter(None, [output])]]
    ends = [next((end for end in range(len(lines), 0, -1) if lines[end - 1]), 0) for lines in files]
    length = max(ends)
    if length == 0:
        raise HubmtError(f"{paths[0]} is empty. It needs one sentence a line.")
    if output and ends[-1] < length <= len(files[-1]):
        say(f"warning: {output} is blank after line {ends[-1]:,} of {length:,}. Check that it lacks no line.")
        ends[-1] = length
    if min(ends) < length:
        longest, shortest = ([*paths, output][ends.index(end)] for end in (length, min(ends)))
        raise HubmtError(
            f"{longest} has {count(length, 'line')} but {shortest} has {min(ends):,}. "
            "Both sides need one sentence a line."
        )
    return [lines[:length] for lines in files]


def warn_of_half_pairs(name: object, sources: list[str], targets: list[str], fate: str) -> None:
    rows = [row for row, pair in enumerate(zip(sources, targets, strict=True)) if any(pair) and not all(pair)]
    if rows:
        say(
            f"warning: {name}: {fate} {count(len(rows), 'pair')} blank on one side, the first at "
            f"line {rows[0] + 1:,}. Check that the two files line up."
        )
