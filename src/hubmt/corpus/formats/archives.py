"""Open a corpus's file, plain or compressed."""

import codecs
import gzip
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, cast

from hubmt.content import DAMAGE, ContentError, decoded, decoded_chunks, refuse_expansion
from hubmt.corpus.formats.lines import NAME_THE_ENCODING, byte_chunks, line_blocks
from hubmt.corpus.options import ReadOptions
from hubmt.files import reading
from hubmt.messages import HubmtError


@dataclass(frozen=True)
class File:
    """A file's content can be read more than once, whether it is on disk or in an archive."""

    name: str
    open: Callable[[], IO[bytes]]

    def lines(self, options: ReadOptions) -> Iterator[str]:
        return chain.from_iterable(self._blocks(options))

    def _blocks(self, options: ReadOptions) -> Iterator[list[str]]:
        with self._opened_as(options.encoding) as stream:
            yield from line_blocks(stream, self.name, options.encoding)

    def text(self, options: ReadOptions) -> str:
        with self._opened_as(options.encoding) as stream, reading(self.name):
            return decoded(stream.read(), options.encoding, NAME_THE_ENCODING).lstrip("\ufeff")

    def _opened_as(self, encoding: str) -> IO[bytes]:
        """One --encoding holds for all of a command's corpora, so it may have been meant for another."""
        if not codecs.lookup(encoding).name.startswith("utf-8"):
            with self.open() as stream, suppress(ContentError):
                if False in set(map(str.isascii, decoded_chunks(byte_chunks(stream)))):
                    raise HubmtError(
                        f"{self.name} is UTF-8, which --encoding {encoding} would garble. "
                        "Leave the flag out, and save any other files as UTF-8."
                    )
        return self.open()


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


def unpacked(path: Path) -> File:
    if path.suffix.lower() != ".gz":
        return File(str(path), lambda: path.open("rb"))
    # A gzip file does not declare its size. Unpacking it idly takes a fraction of the time of reading it.
    with (
        refusing_errors(f"{path} cannot be unpacked", "Download it again.", (gzip.BadGzipFile, *DAMAGE)),
        reading(path),
        path.open("rb") as packed,
        gzip.open(packed) as stream,
    ):
        while stream.read(1 << 22):
            refuse_expansion(stream.tell(), packed.tell())
    return File(str(path), lambda: cast(IO[bytes], gzip.open(path)))
