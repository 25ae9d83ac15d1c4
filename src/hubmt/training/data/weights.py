"""Share an epoch among extra corpora, by how large each is and how much it is worth."""

from collections import Counter

import numpy as np
import regex

from hubmt.corpus.store import SIDES, Corpus

SAMPLE, ROUNDS = 3000, 30
UNIT = regex.compile(r"\w{1,4}")  # A bit of a word, so that scripts without spaces and rich inflection work.
UNSEEN = 1e-6  # The chance of a unit that a corpus's sample lacks.
LEAST_LIKENESS = 0.02  # A corpus of another domain still teaches the languages.
SOUND = 0.6  # Translations' lengths correlate with their sources' at least this well.
MOST_PASSES = 2  # In one epoch.


def weighted_sizes(corpora: list[Corpus], wanted: Corpus, most: int, temperature: float) -> list[int]:
    """Say how many pairs each corpus gives an epoch, `most` in all, to a model for text like the `wanted`."""
    pairs = np.array(list(map(len, corpora)))
    if len(corpora) == 1:
        return [min(most, int(pairs[0]))]
    samples = [corpus.sample(SAMPLE) for corpus in corpora]
    widths = np.array([sum(side.mean() for side in sample.lengths()) for sample in samples])
    worth = np.maximum(likeness(samples, wanted.sample(SAMPLE)), LEAST_LIKENESS)
    weights = (pairs * widths * worth) ** (1 / temperature) * list(map(soundness, samples)) / widths
    sizes = weights / weights.sum() * min(most, pairs.sum())
    return np.clip(sizes, 1, MOST_PASSES * pairs).astype(int).tolist()


def likeness(samples: list[Corpus], wanted: Corpus) -> np.ndarray:
    """Find the mixture of the corpora's words that best explains the wanted text (Sennrich, 2012)."""
    needed, *found = map(count_units, [wanted, *samples])
    counts = np.array(list(needed.values()))
    chances = np.array([[own[unit] for unit in needed] for own in found]) / [
        [own.total() + 1] for own in found
    ]
    shares = np.ones(len(samples))
    for _ in range(ROUNDS):
        explained = shares[:, None] * (chances + UNSEEN)
        shares = explained / explained.sum(0) @ counts / max(1, counts.sum())
    return shares


def count_units(sample: Corpus) -> Counter[tuple[str, str]]:
    return Counter(
        (side, unit) for side in SIDES for text in sample.column(side) for unit in UNIT.findall(text.lower())
    )


def soundness(sample: Corpus) -> float:
    """It is 1 for translations, and near 0 for pairs that are out of step or left untranslated."""
    sources, targets = (np.log(side) for side in sample.lengths())
    in_step = np.corrcoef(sources, targets)[0, 1] / SOUND if sources.std() * targets.std() > 0.01 else 1
    translated = np.mean([source != target for _, source, target in sample.rows()])
    return float(np.clip(in_step, 0.1, 1) ** 2 * max(translated, 0.01))
