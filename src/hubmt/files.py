"""Handle the user's files so that none is lost, and a reader or a crash never sees a part of one."""

import os
import shutil
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any

from hubmt.content import ContentError, decoded
from hubmt.messages import HubmtError, say

Location = str | os.PathLike[str]
STAGING_PREFIX = ".staging-hubmt-"
# The files that the command under way will replace, each after the flag that names it.
OUTPUTS: ContextVar[tuple[tuple[str, Path], ...]] = ContextVar("outputs", default=())


@contextmanager
def will_write(flag: str, *paths: Path | None) -> Iterator[None]:
    """Declare outputs before any input is read. Within the block, `protect_inputs` refuses to read them."""
    replaced = [(flag, path) for path in paths if path and path.exists()]
    token = OUTPUTS.set((*OUTPUTS.get(), *replaced))
    try:
        yield
    finally:
        OUTPUTS.reset(token)


def protect_inputs(paths: Iterable[Path]) -> None:
    """Refuse if one of these is an output under any name. Whatever reads a user's file calls this first."""
    for path in filter(Path.exists, paths if OUTPUTS.get() else ()):
        for flag, output in OUTPUTS.get():
            if output.samefile(path):
                raise HubmtError(f"{flag} would overwrite {output}, which is an input. Write elsewhere.")


def output_file(flag: str, path: Path | None) -> AbstractContextManager[None]:
    """Check a file that the user has named as an output, if any, and declare it with `will_write`."""
    target = path and link_target(path)
    if target and (not target.parent.is_dir() or (os.path.lexists(target) and not target.is_file())):
        raise HubmtError(f"{flag} cannot write {path}. Name a file in a folder that exists.")
    return will_write(flag, path)


def link_target(path: Path) -> Path:
    return Path(os.path.realpath(path)) if path.is_symlink() else path


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder`, each by one rename, if the block succeeds."""
    from filelock import FileLock  # `hubmt --help` answers sooner without it.

    for leftover in folder.glob(f"{STAGING_PREFIX}*/files"):  # `files` is made only once its lock is held.
        remove_unless_locked(leftover.parent, leftover.with_name("lock"))
    with (
        TemporaryDirectory(prefix=STAGING_PREFIX, dir=folder) as scratch,
        removed_on_signal(scratch),
        FileLock(Path(scratch, "lock")),
    ):
        (staging := Path(scratch, "files")).mkdir()
        yield staging
        (new_file := Path(scratch, "new")).touch()  # safetensors makes its files private, whatever the umask.
        moves = {file: folder / file.name for file in sorted(staging.iterdir())}
        for file, destination in moves.items():
            with file.open("rb+") as handle:
                os.fsync(handle.fileno())
            copy_permissions(destination if destination.exists() else new_file, file)
        for file, destination in moves.items():
            if destination.is_symlink():  # It may lead to another disk, where no rename reaches.
                with file.open("rb") as content, whole_file(destination) as stream:
                    shutil.copyfileobj(content, stream)
            else:
                file.replace(destination)


def copy_permissions(old: Path, new: Path) -> None:
    shutil.copystat(old, new)  # With its access control list.
    os.utime(new)
    with suppress(OSError, AttributeError):  # Only root gives a file away, and Windows has no such owners.
        os.chown(new, -1, old.stat().st_gid)
        os.chown(new, old.stat().st_uid, -1)


def removed_on_signal(scratch: str) -> AbstractContextManager[None]:
    """Python unwinds on Ctrl-C, but not on `kill` or when its terminal closes."""

    def stop(number: int, _: object) -> None:
        shutil.rmtree(scratch, ignore_errors=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    stops = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
    return handling([number for number in stops if signal.getsignal(number) == signal.SIG_DFL], stop)


@contextmanager
def handling(signals: list[signal.Signals], handler: Callable[[int, Any], None]) -> Iterator[None]:
    """Handle these signals within the block. Only the main thread may."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    usual = {number: signal.signal(number, handler) for number in signals if on_main_thread}
    try:
        yield
    finally:
        for number, earlier in usual.items():
            signal.signal(number, earlier)


def remove_unless_locked(folder: Path, lock: Path) -> None:
    """Remove what a killed command left. The system drops a lock when its process ends, however it ends."""
    from filelock import FileLock

    with suppress(OSError), FileLock(lock).acquire(blocking=False):  # It is in use, or another user's.
        shutil.rmtree(folder)


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """Yield a stream that becomes `path` if the block succeeds. Until then it has no name to leave behind."""
    target = link_target(path)
    with TemporaryFile(dir=target.parent) as stream:
        yield stream
        stream.seek(0)
        with staged(target.parent) as staging, (staging / target.name).open("wb") as file:
            shutil.copyfileobj(stream, file)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_bytes(path: Path, content: bytes) -> None:
    with whole_file(path) as stream:
        stream.write(content)


def open_input(path: Path) -> IO[bytes]:
    if not path.exists():
        raise HubmtError(f"{path} does not exist. Check the path.")
    protect_inputs([path])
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


def user_path(name: Location) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111 (`Path`'s own raises for a mistyped ~name)


def listed(names: Location | Sequence[Location] | None) -> list[Location]:
    return [names] if isinstance(names, str | os.PathLike) else list(names or [])


def output_folder(name: Location, flag: str = "--output-dir") -> Path:
    if name == "":
        raise HubmtError(f"{flag} is empty. Name a folder.")
    if (folder := user_path(name)).exists() and not folder.is_dir():
        raise HubmtError(f"{flag} {folder} is a file. Name a folder.")
    return folder
