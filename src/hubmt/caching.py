"""Keep the work that is done once: a corpus's pairs, vocabulary and token ids, and a converted model."""

import getpass
import hashlib
import json
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import xxhash
from huggingface_hub.constants import HF_HOME

from hubmt.files import remove_unless_locked, user_path
from hubmt.messages import FileError

VERSION = 6  # Raise it when the same input should give another entry, as after a fix to a reader.
DIGEST = "[0-9a-f]" * 32
MANIFEST = "manifest.json"  # The digest of each file in an entry.


def cache_folder() -> Path:
    """Return the cache, closed to other users: it holds copies of corpora, and may have been made open."""
    parent = user_path(os.environ.get("HF_DATASETS_CACHE") or Path(HF_HOME, "datasets"))
    with suppress(PermissionError):  # Where people share a parent, the usual name is the first one's.
        return private_folder(parent / "hubmt")
    with suppress(PermissionError):
        return private_folder(parent / f"hubmt-{getpass.getuser()}")
    raise FileError(f"no private cache can be made in {parent}. Set HF_DATASETS_CACHE to a folder of yours.")


def private_folder(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)
    return folder


def cache_entries() -> list[Path]:
    """List what hubmt has put in the cache, with its locks and whatever is half built."""
    return list(cache_folder().glob(f"*-{DIGEST}*"))


def cache(*, clear: bool = False) -> dict[str, Any]:
    """Return the cache's `folder` and its size in `megabytes`. With `clear`, that much is deleted."""
    entries = cache_entries()
    megabytes = sum(file.stat().st_size for entry in entries for file in entry.glob("*")) / 1e6
    for entry in entries if clear else ():
        if entry.is_dir():
            shutil.rmtree(entry)
        else:
            entry.unlink()
    return {"folder": cache_folder(), "megabytes": megabytes}


def cached(kind: str, inputs: object, build: Callable[[Path], None]) -> Path:
    """Return the folder that `build` fills for these `inputs`. One that has been damaged is built again.

    One process builds it. Any others wait on a file lock which, unlike a barrier, has no time limit.
    """
    name = f"{kind}-{xxhash.xxh3_128_hexdigest(ascii((VERSION, inputs)).encode())}"
    entry = cache_folder() / name
    if is_intact(entry):
        return entry
    from filelock import FileLock  # A translation starts sooner without it.

    for leftover in entry.parent.glob("*.partial"):
        remove_unless_locked(leftover, leftover.with_suffix(".lock"))
    with FileLock(entry.with_suffix(".lock")):
        if not is_intact(entry):
            partial = entry.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)  # What a killed process left.
            partial.mkdir()
            try:
                build(partial)
                (partial / MANIFEST).write_text(json.dumps(digests(partial)))
                shutil.rmtree(entry, ignore_errors=True)
                partial.rename(entry)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return entry


def keep_latest(entry: Path, count: int) -> None:
    """Note that this entry was used, and delete all of its kind but those that were used last."""
    entry.touch()
    with suppress(FileNotFoundError):  # Another process is deleting them too.
        entries = entry.parent.glob(f"{entry.name.partition('-')[0]}-{DIGEST}")
        for old in sorted(entries, key=os.path.getmtime)[:-count]:
            shutil.rmtree(old, ignore_errors=True)


def is_intact(entry: Path) -> bool:
    try:
        manifest = json.loads((entry / MANIFEST).read_bytes())
        return bool(manifest) and all(file_digest(entry / name) == manifest[name] for name in manifest)
    except (OSError, ValueError, TypeError):
        return False


def digests(folder: Path) -> dict[str, str]:
    return {path.name: file_digest(path) for path in sorted(folder.iterdir())}


def file_digest(path: Path) -> str:
    algorithm: Any = xxhash.xxh3_128
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()
