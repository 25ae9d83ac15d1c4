"""Hold pairs out of a corpus, so that no held-out source is also trained on, whatever its case or spacing."""

import numpy as np

from hubmt.corpus.store import Corpus, text_keys
from hubmt.messages import HubmtError, count
from hubmt.text.languages import Pair

MOST_HELD_OUT = 1000


def first_occurrences(keys: np.ndarray) -> np.ndarray:
    """Mark each row that is the first with its key."""
    first = np.zeros(len(keys), bool)
    first[np.unique(keys, return_index=True)[1]] = True
    return first


def distinct(*keys: np.ndarray) -> np.ndarray:
    """Return each key once, in order. `np.unique` is several times slower on hashes."""
    ordered = np.sort(np.concatenate(keys, axis=None))
    return np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]])


def is_in(keys: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Do what `np.isin` does, without its copies of both arrays."""
    others = np.sort(others)
    if len(others) == 0:
        return np.zeros(keys.shape, bool)
    return others.take(others.searchsorted(keys), mode="clip") == keys


def hold_out(corpus: Corpus, seed: int, share: float | None = None) -> tuple[Corpus, Corpus]:
    """Split the corpus into training and validation pairs. A held-out source keeps its first translation.

    `share` of the different sources is held out, or else a tenth and at most 1,000.
    """
    keys = corpus.measure("key")
    sources = np.flatnonzero(first_occurrences(keys))
    if len(sources) < 2:
        raise HubmtError(
            f"the corpus has only {count(len(sources), 'different source')}, so none can be held out "
            "for validation. Give more pairs, or --valid."
        )
    wanted = round(share * len(sources)) if share else min(MOST_HELD_OUT, len(sources) // 10)
    held = np.random.default_rng(seed).choice(sources, min(max(1, wanted), len(sources) - 1), replace=False)
    return corpus.where(~is_in(keys, keys[held])), corpus.take(held)


def hold_out_each(
    corpora: dict[Pair, Corpus], wanted: list[Pair], seed: int, share: float | None
) -> tuple[dict[Pair, Corpus], dict[Pair, Corpus]]:
    """Hold pairs out of the `wanted` corpora. The other direction loses the same, or it would leak."""
    own, held = dict(corpora), {}
    for pair in wanted:
        if pair in held:
            continue
        own[pair], held[pair] = hold_out(own[pair], seed, share)
        if (back := pair[::-1]) in own:
            keys = own[back].measure("target", lambda texts: text_keys(texts.to_pylist()))
            mirrored = is_in(keys, held[pair].measure("key"))
            if back in wanted and back not in held and 0 < mirrored.sum() < len(mirrored):
                held[back] = own[back].where(mirrored & first_occurrences(keys))
            if not mirrored.all():
                own[back] = own[back].where(~mirrored)
    return own, held


def draw_held_out(keys: np.ndarray, allowed: np.ndarray, size: int, seed: int) -> np.ndarray:
    """Draw `allowed` rows with `size` different sources, in random order.

    Sources that occur once come first, because any other takes its further translations out of training.
    """
    _, rows, repeats = np.unique(keys, return_index=True, return_counts=True)
    random = np.random.default_rng(seed)
    once, several = rows[allowed[rows] & (repeats == 1)], rows[allowed[rows] & (repeats > 1)]
    single = random.choice(once, min(size, len(once)), replace=False)
    repeated = random.choice(several, size - len(single), replace=False)
    return random.permutation(np.concatenate([single, repeated]))
