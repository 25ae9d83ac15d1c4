"""Hold validation pairs out of a corpus."""

import unicodedata

import numpy as np
from datasets import Dataset

from hubmt.corpus.reader import sentences
from hubmt.messages import HubmtError, count

MOST_HELD_OUT = 1000


def hold_out(corpus: Dataset, seed: int, share: float | None = None) -> tuple[Dataset, Dataset]:
    """Training and validation pairs with no source in common, whatever its case or spacing.

    That share of the different sources is held out, or else a tenth and at most 1,000. Each comes with its
    first translation.
    """
    first_rows: dict[str, int] = {}
    keys = (source_key(source) for block in sentences(corpus, "source") for source in block)
    groups = np.fromiter((first_rows.setdefault(key, row) for row, key in enumerate(keys)), dtype=np.int64)
    if len(first_rows) < 2:
        raise HubmtError(
            f"the corpus has only {count(len(first_rows), 'different source')}, so none can be held out "
            "for validation. Give more pairs, or --valid."
        )
    wanted = round(share * len(first_rows)) if share else min(MOST_HELD_OUT, len(first_rows) // 10)
    size = min(max(1, wanted), len(first_rows) - 1)
    held = np.sort(np.random.default_rng(seed).choice(np.unique(groups), size, replace=False))
    return corpus.select(np.flatnonzero(~np.isin(groups, held))), corpus.select(held)


def source_key(source: str) -> str:
    return " ".join(unicodedata.normalize("NFC", source).casefold().split())
