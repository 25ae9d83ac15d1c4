"""Open a file, plain or compressed, having made sure that it does not unpack to something absurd."""

import gzip
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, cast
from zipfile import BadZipFile, ZipFile

from hubmt.corpus.formats.lines import NAME_THE_ENCODING, byte_chunks, line_blocks
from hubmt.corpus.options import ReadOptions
from hubmt.messages import HubmtError

MOST_EXPANSION, ALWAYS_ALLOWED = 200, 30_000_000  # Real text packs to about a third.


@dataclass(frozen=True)
class File:
    """A file's content can be read more than once, whether it is on disk or in an archive."""

    name: str
    open: Callable[[], IO[bytes]]

    def lines(self, options: ReadOptions) -> Iterator[str]:
        return chain.from_iterable(self._blocks(options))

    def _blocks(self, options: ReadOptions) -> Iterator[list[str]]:
        with refusing_damage(self.name), self.open() as stream:
            yield from line_blocks(stream, self.name, options.encoding)

    def text(self, options: ReadOptions) -> str:
        with self.open() as stream:
            content = b"".join(byte_chunks(stream, self.name, options.encoding))
        try:
            return content.decode(options.encoding).lstrip("\ufeff")
        except UnicodeError as error:
            raise HubmtError(f"{self.name} is not {options.encoding.upper()}. {NAME_THE_ENCODING}") from error


def refuse_expansion(name: object, unpacked: int, packed: int) -> None:
    if unpacked > max(ALWAYS_ALLOWED, MOST_EXPANSION * packed):
        raise HubmtError(
            f"{name} unpacks to over {MOST_EXPANSION} times its size, which no real text does. "
            "If you trust it, unpack it to plain text yourself."
        )


@contextmanager
def refusing_errors(
    problem: str, advice: str, kinds: tuple[type[Exception], ...] = (Exception,)
) -> Iterator[None]:
    """Turn a library's error into a one-line refusal. Some libraries pass on errors of every kind."""
    try:
        yield
    except HubmtError:
        raise
    except kinds as error:
        cause = " ".join(str(error).split())[:300].rstrip(".") or type(error).__name__
        raise HubmtError(f"{problem} ({cause}). {advice}") from error


def refusing_damage(name: object) -> AbstractContextManager[None]:
    kinds = gzip.BadGzipFile, BadZipFile, zlib.error, EOFError, NotImplementedError
    return refusing_errors(f"{name} cannot be unpacked", "Download or save it again.", kinds)


def unpacked(path: Path) -> File:
    if path.suffix.lower() != ".gz":
        return File(str(path), lambda: path.open("rb"))
    # A gzip file does not declare its size. Unpacking it idly takes a fraction of the time of reading it.
    with refusing_damage(path), path.open("rb") as packed, gzip.open(packed) as stream:
        while stream.read(1 << 22):
            refuse_expansion(path, stream.tell(), packed.tell())
    return File(str(path), lambda: cast(IO[bytes], gzip.open(path)))


@contextmanager
def opened_zip(path: Path) -> Iterator[ZipFile]:
    with refusing_damage(path), ZipFile(path) as archive:
        members = archive.infolist()
        # `zipfile` never reads past a member's declared size.
        refuse_expansion(path, sum(member.file_size for member in members), path.stat().st_size)
        if any(member.flag_bits & 1 for member in members):
            raise HubmtError(f"{path} needs a password. Unpack it yourself.")
        yield archive
