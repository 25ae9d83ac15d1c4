"""Open a file, plain or compressed, having made sure that it does not unpack to something absurd."""

import gzip
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from hubmt.corpus.formats.lines import NAME_THE_ENCODING, line_blocks, refuse_needless_encoding
from hubmt.corpus.options import ReadOptions, is_utf8
from hubmt.messages import HubmtError

MOST_EXPANSION, ALWAYS_ALLOWED = 200, 30_000_000  # Real text packs to about a third.


@dataclass(frozen=True)
class File:
    """A file's content, which can be read more than once."""

    name: str
    open: Callable[[], IO[bytes]]

    def lines(self, options: ReadOptions) -> Iterator[str]:
        return chain.from_iterable(self._blocks(options))

    def text(self, options: ReadOptions) -> str:
        with self._opened(options) as stream:
            try:
                return stream.read().decode(options.encoding).lstrip("\ufeff")
            except UnicodeError as error:
                raise HubmtError(
                    f"{self.name} is not {options.encoding.upper()}. {NAME_THE_ENCODING}"
                ) from error

    def _blocks(self, options: ReadOptions) -> Iterator[list[str]]:
        with self._opened(options) as stream:
            yield from line_blocks(stream, self.name, options.encoding)

    @contextmanager
    def _opened(self, options: ReadOptions) -> Iterator[IO[bytes]]:
        with refusing_damage(self.name):
            if not is_utf8(options.encoding):
                with self.open() as stream:
                    refuse_needless_encoding(stream.read(1 << 20), self.name, options.encoding)
            with self.open() as stream:
                yield stream


def refuse_expansion(name: object, unpacked: int, packed: int) -> None:
    if unpacked > max(ALWAYS_ALLOWED, MOST_EXPANSION * packed):
        raise HubmtError(
            f"{name} unpacks to over {MOST_EXPANSION} times its size, which no real text does. "
            "If you trust it, unpack it to plain text yourself."
        )


@contextmanager
def refusing_damage(name: object) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise HubmtError(f"{name} cannot be unpacked ({error}). Download or save it again.") from error


def first_line(error: Exception) -> str:
    return " ".join(str(error).split())[:300].rstrip(".") or type(error).__name__


def unpacked(path: Path) -> File:
    if path.suffix.lower() != ".gz":
        return File(str(path), lambda: path.open("rb"))
    # A gzip file does not declare its size. Unpacking it idly takes a fraction of the time of reading it.
    with refusing_damage(path), path.open("rb") as packed, gzip.open(packed) as stream:
        while stream.read(1 << 22):
            refuse_expansion(path, stream.tell(), packed.tell())
    opener: Any = partial(gzip.open, path)
    return File(str(path), opener)


@contextmanager
def opened_zip(path: Path) -> Iterator[ZipFile]:
    with refusing_damage(path), ZipFile(path) as archive:
        members = archive.infolist()
        # `zipfile` never reads past a member's declared size.
        refuse_expansion(path, sum(member.file_size for member in members), path.stat().st_size)
        if any(member.flag_bits & 1 for member in members):
            raise HubmtError(f"{path} needs a password. Unpack it yourself.")
        yield archive
