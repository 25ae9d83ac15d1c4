"""Handle the user's files so that none is lost, and a reader or a crash never sees a part of one."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from hubmt.content import ContentError, decoded
from hubmt.messages import HubmtError, say

STAGING_PREFIX = ".staging-"


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder`, each by one rename, if the block succeeds."""
    with TemporaryDirectory(prefix=STAGING_PREFIX, dir=folder) as name:
        yield Path(name)
        files = sorted(Path(name).iterdir())
        usual = Path(name) / STAGING_PREFIX
        usual.touch()
        for file in files:
            with file.open("rb+") as handle:
                os.fsync(handle.fileno())
            # safetensors makes its files private, whatever the umask.
            shutil.copymode(usual, file)
        for file in files:
            file.replace(folder / file.name)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_bytes(path: Path, content: bytes) -> None:
    with staged(path.parent) as staging:
        (staging / path.name).write_bytes(content)


def open_input(path: Path) -> IO[bytes]:
    if not path.exists():
        raise HubmtError(f"{path} does not exist. Check the path.")
    return path.open("rb")


def check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)
    except (LookupError, ValueError) as error:
        raise HubmtError(
            f"no text encoding is named {encoding!r}. Use one such as utf-8, utf-16 or cp1252."
        ) from error


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Put the file's name in front of any complaint about its content."""
    try:
        yield
    except ContentError as error:
        raise HubmtError(f"{name} {error}") from error


def read_text(path: Path, name: str | None = None) -> str:
    """Read a UTF-8 file, with LF line ends. A missing one is empty."""
    with reading(name or path):
        return decoded(path.read_bytes()).replace("\r\n", "\n") if path.exists() else ""


def set_aside(path: Path, reason: str, *, copy: bool = False) -> None:
    """Give a file that is in the way a name that nothing else uses, and say so."""
    names = (path.with_name(f"{path.name}.kept-{number}") for number in count(1))
    kept = next(name for name in names if not name.exists())
    (shutil.copyfile if copy else shutil.move)(path, kept)
    say(f"note: {path} {reason}, so it is kept as {kept.name}.")


def user_path(name: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111 (`Path`'s own raises for a mistyped ~name)


def output_folder(name: str | os.PathLike[str]) -> Path:
    if name == "":
        raise HubmtError("--output-dir is empty. Name a folder.")
    if (folder := user_path(name)).exists() and not folder.is_dir():
        raise HubmtError(f"--output-dir {folder} is a file. Name a folder.")
    return folder


def check_destination(flag: str, path: Path, inputs: Iterable[Path] = ()) -> None:
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise HubmtError(f"{flag} cannot write {path}. Name a file in a folder that exists.")
    if path.exists() and any(map(path.samefile, inputs)):
        raise HubmtError(f"{flag} would overwrite {path}, which is an input. Name another file.")
