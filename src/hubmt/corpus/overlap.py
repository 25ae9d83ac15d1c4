"""Count how many validation or test sources a model was trained on. Its folder keeps a hash of each."""

from pathlib import Path

import numpy as np

from hubmt.corpus.split import is_in
from hubmt.files import staged
from hubmt.messages import HubmtError
from hubmt.modeling.formats import SOURCES_FILE


def write_sources(folder: Path, keys: np.ndarray) -> None:
    keys = np.sort(keys)
    with staged(folder) as staging:
        np.save(staging / SOURCES_FILE, keys[np.insert(keys[1:] != keys[:-1], 0, True)])


def read_sources(folder: Path) -> np.ndarray | None:
    path = folder / SOURCES_FILE
    try:
        return np.load(path) if path.is_file() else None
    except (ValueError, EOFError) as error:
        raise HubmtError(f"{path} is damaged. Copy it again, or delete it.") from error


def count_seen(keys: np.ndarray, trained: np.ndarray) -> int:
    return int(np.count_nonzero(is_in(keys, trained[is_in(trained, keys)])))
