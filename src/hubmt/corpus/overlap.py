"""Count how many validation or test sources a model was trained on. Its folder keeps a hash of each."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from hubmt.corpus.split import distinct
from hubmt.corpus.store import text_keys
from hubmt.files import staged
from hubmt.messages import HubmtError
from hubmt.modeling.formats import SOURCES_FILE
from hubmt.text.accelerators import LABEL, SENTENCE

LONGEST_LABEL = 100  # Characters.


def write_sources(folder: Path, keys: np.ndarray) -> None:
    with staged(folder) as staging:
        np.save(staging / SOURCES_FILE, distinct(keys))


def read_sources(folder: Path) -> np.ndarray | None:
    path = folder / SOURCES_FILE
    try:
        return np.load(path) if path.is_file() else None
    except (ValueError, EOFError) as error:
        raise HubmtError(f"{path} is damaged. Copy it again, or delete it.") from error


def count_seen(sources: Iterable[str], trained: np.ndarray) -> int:
    """Count the sources that have one of the `trained` keys, with any accelerator or with none."""
    trained = np.sort(trained)
    keys = (text_keys(spellings(source)) for source in sources)
    return sum(bool((trained.take(trained.searchsorted(own), mode="clip") == own).any()) for own in keys)


def spellings(source: str) -> set[str]:
    """Training takes a label's accelerator out only if its translation has one too, so try every place."""
    label = LABEL.fullmatch(source)
    bare = label["before"] + label["after"] if label else source
    if not label and (len(source) > LONGEST_LABEL or SENTENCE.search(source)):
        return {source}
    places = [place for place, letter in enumerate(bare) if letter.isalpha()]
    return {source, bare, *(bare[:place] + sign + bare[place:] for place in places for sign in "_~&")}
