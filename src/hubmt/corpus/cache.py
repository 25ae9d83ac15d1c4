"""Work that is done once for a corpus and kept: its pairs in Arrow, its vocabulary and its token ids."""

import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import xxhash
from filelock import FileLock
from huggingface_hub.constants import HF_HOME

from hubmt.files import user_path

VERSION = 1  # Raise it when the same input should give another entry, as after a fix to a reader.


def cached(kind: str, inputs: object, build: Callable[[Path], None]) -> Path:
    """The folder that `build` fills for these `inputs`. It appears whole or not at all.

    One process builds it. Any others wait on a file lock which, unlike a barrier, has no time limit.
    """
    name = f"{kind}-{xxhash.xxh3_128_hexdigest(ascii((VERSION, inputs)).encode())}"
    entry = user_path(os.environ.get("HF_DATASETS_CACHE") or Path(HF_HOME, "datasets")) / "hubmt" / name
    if entry.is_dir():
        return entry
    entry.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(entry.with_suffix(".lock")):
        if not entry.is_dir():
            partial = entry.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)  # What a killed process left.
            partial.mkdir()
            try:
                build(partial)
                partial.rename(entry)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return entry


def file_digest(path: Path) -> str:
    algorithm: Any = xxhash.xxh3_128
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()
