"""Remember which part each source has been in, so that no later `prepare` moves it to another.

A model may have been trained on any earlier version of the folder, and be scored on any later one.
"""

from pathlib import Path

import numpy as np

from hubmt.corpus.formats.archives import refusing_errors, unpacked
from hubmt.corpus.options import ReadOptions
from hubmt.corpus.split import distinct
from hubmt.corpus.store import text_keys

HISTORY = "split.npz"
VERSION = 1
SPLIT = ("train", "valid", "test")

History = dict[str, np.ndarray]  # For each part of the split, the keys of its sources.


def read_history(folder: Path, languages: tuple[str, str]) -> History:
    """The files count too: a folder of an earlier release has only those, and the sides may have swapped."""
    history = {part: np.zeros(0, np.uint64) for part in SPLIT}
    if (path := folder / HISTORY).exists():
        advice = "Upgrade hubmt if a later release wrote it, or else delete it."
        with refusing_errors(f"{path} cannot be read", advice), np.load(path) as stored:
            if stored["version"] != VERSION:
                raise ValueError(f"it has version {stored['version']}")
            history = {part: stored[part] for part in SPLIT}
    for part in SPLIT:
        if (path := folder / f"{part}.{languages[0]}").exists():
            history[part] = distinct(history[part], text_keys(unpacked(path).lines(ReadOptions(*languages))))
    return history


def write_history(folder: Path, history: History) -> None:
    np.savez(
        folder / HISTORY,
        version=VERSION,
        train=history["train"],
        valid=history["valid"],
        test=history["test"],
    )
