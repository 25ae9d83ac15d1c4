"""Keep the work that is done once for a corpus: its pairs in Arrow, its vocabulary and its token ids."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import xxhash
from filelock import FileLock
from huggingface_hub.constants import HF_HOME

from hubmt.files import user_path

VERSION = 5  # Raise it when the same input should give another entry, as after a fix to a reader.
MANIFEST = "manifest.json"  # The digest of each file in an entry.


def cached(kind: str, inputs: object, build: Callable[[Path], None]) -> Path:
    """Return the folder that `build` fills for these `inputs`. One that has been damaged is built again.

    One process builds it. Any others wait on a file lock which, unlike a barrier, has no time limit.
    """
    name = f"{kind}-{xxhash.xxh3_128_hexdigest(ascii((VERSION, inputs)).encode())}"
    entry = user_path(os.environ.get("HF_DATASETS_CACHE") or Path(HF_HOME, "datasets")) / "hubmt" / name
    if is_intact(entry):
        return entry
    entry.parent.mkdir(parents=True, exist_ok=True)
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
