"""Pairs beside the user's own: back-translated ones, and those of a corpus that is mixed in.

Each epoch takes all of the user's own pairs and a fresh sample of the others, so those cannot swamp them.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hubmt.corpus.split import is_in
from hubmt.corpus.store import Corpus, text_keys
from hubmt.families import Encoded
from hubmt.messages import HubmtError, count, say
from hubmt.training.recipe.settings import Recipe

# By the argument that gives one: what its pairs are called.
KINDS = {"back_translated": "back-translated", "mix": "mixed-in"}
POOL_EPOCHS = 50  # Of a corpus that could fill more epochs than this, the rest is never tokenized.


@dataclass(frozen=True)
class Part:
    kind: str
    corpus: Corpus
    start: int  # Its first row in the joined corpus.
    an_epoch: int

    def holds(self, rows: np.ndarray) -> np.ndarray:
        return (self.start <= rows) & (rows < self.start + len(self.corpus))

    def count(self, rows: np.ndarray) -> int:
        return int(np.count_nonzero(self.holds(rows)))


class Mixture:
    def __init__(
        self, own: Corpus, others: Mapping[str, Corpus], recipe: Recipe, valid: Corpus | None
    ) -> None:
        self.parts = [Part("train", own, 0, len(own))]
        for kind, corpus in others.items():
            most, last = math.ceil(getattr(recipe, f"{kind}_ratio") * len(own)), self.parts[-1]
            pool = corpus.sample(most * POOL_EPOCHS)
            pool = pool if valid is None else without_validation(pool, valid, kind)
            self.parts.append(Part(kind, pool, last.start + len(last.corpus), min(most, len(pool))))
        self.corpus = Corpus.joined([part.corpus for part in self.parts])

    def typical_epoch(self) -> Corpus:
        return Corpus.joined([part.corpus.sample(part.an_epoch) for part in self.parts])

    def back_translated(self) -> np.ndarray:
        """For each row of the joined corpus, whether a model wrote its source."""
        kinds, sizes = zip(*((part.kind, len(part.corpus)) for part in self.parts), strict=True)
        return np.repeat(np.array(kinds) == "back_translated", sizes)

    def draw(self, shuffled: np.ndarray) -> np.ndarray:
        """One epoch's rows: the first that each part has among `shuffled`, still shuffled together."""
        drawn = np.zeros(len(shuffled), bool)
        for part in self.parts:
            drawn[np.flatnonzero(part.holds(shuffled))[: part.an_epoch]] = True
        return shuffled[drawn]


def without_validation(corpus: Corpus, valid: Corpus, kind: str) -> Corpus:
    """Targets count too: a back-translated reference has another source, and would still leak."""
    sources, targets = corpus.measure("key"), corpus.measure("target", lambda one: text_keys(one.to_pylist()))
    leaks = is_in(sources, valid.measure("key")) | is_in(targets, text_keys(valid.column("target")))
    if leaks.all():
        raise HubmtError(
            f"every {KINDS[kind]} pair shares a sentence with the validation pairs. Give other text."
        )
    if number := int(leaks.sum()):
        say(f"note: {count(number, f'{KINDS[kind]} pair')} left out for a sentence of the validation pairs.")
    return corpus.where(~leaks)


def with_tag(sources: Encoded, tagged: np.ndarray, tag: int) -> Encoded:
    """The tag lets a model tell a model's wording from a person's (Caswell et al., 2019)."""
    ids, lengths = sources
    if not tagged.any():  # Then a large corpus stays on disk.
        return sources
    return np.insert(ids, (lengths.cumsum(dtype=np.int64) - lengths)[tagged], tag), lengths + tagged
