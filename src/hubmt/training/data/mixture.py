"""Add other pairs to the user's own: back-translated, distilled or mixed in from another corpus.

Each epoch takes all of the user's own pairs and a fresh sample of the others, so those cannot swamp them.
"""

import math

import numpy as np

from hubmt.corpus.split import is_in
from hubmt.corpus.store import Corpus, text_keys
from hubmt.families import Encoded
from hubmt.messages import HubmtError, count, say
from hubmt.training.recipe.settings import Recipe

# By the argument that gives one: what its pairs are called.
KINDS = {"back_translated": "back-translated", "mix": "mixed-in"}
DISTILLED = "distilled"  # A teacher's translations. Each epoch has all of them.
NAMES = KINDS | {DISTILLED: "distilled"}
POOL_EPOCHS = 50  # Of a corpus that could fill more epochs than this, the rest is never tokenized.


class Mixture:
    def __init__(self, own: Corpus, others: dict[str, Corpus], recipe: Recipe, valid: Corpus | None) -> None:
        self.corpora, self.an_epoch = {"train": own}, {"train": len(own)}  # Both by kind.
        for kind, corpus in others.items():
            most = math.ceil(getattr(recipe, f"{kind}_ratio") * len(own)) if kind in KINDS else len(corpus)
            pool = corpus.sample(most * POOL_EPOCHS)
            pool = pool if valid is None else without_validation(pool, valid, kind)
            self.corpora[kind], self.an_epoch[kind] = pool, min(most, len(pool))
        self.corpus = Corpus.joined(list(self.corpora.values()))

    def typical_epoch(self) -> Corpus:
        return Corpus.joined([corpus.sample(self.an_epoch[kind]) for kind, corpus in self.corpora.items()])

    def is_of(self, kind: str) -> np.ndarray:
        """Tell for each row of the joined corpus whether it is of this kind."""
        return np.repeat([name == kind for name in self.corpora], list(map(len, self.corpora.values())))

    def draw(self, shuffled: np.ndarray) -> np.ndarray:
        """Return one epoch's rows: the first that each kind has in `shuffled`, still shuffled together."""
        drawn = np.zeros(len(shuffled), bool)
        for kind, size in self.an_epoch.items():
            drawn[np.flatnonzero(self.is_of(kind)[shuffled])[:size]] = True
        return shuffled[drawn]


def without_validation(corpus: Corpus, valid: Corpus, kind: str) -> Corpus:
    """Targets count too: a back-translated reference has another source, and would still leak."""
    sources, targets = corpus.measure("key"), corpus.measure("target", lambda one: text_keys(one.to_pylist()))
    leaks = is_in(sources, valid.measure("key")) | is_in(targets, text_keys(valid.column("target")))
    if leaks.all():
        raise HubmtError(
            f"every {NAMES[kind]} pair shares a sentence with the validation pairs. Give other text."
        )
    if number := int(leaks.sum()):
        say(f"note: {count(number, f'{NAMES[kind]} pair')} left out for a sentence of the validation pairs.")
    return corpus.where(~leaks)


def with_tag(sources: Encoded, tagged: np.ndarray, tag: int) -> Encoded:
    """The tag lets a model tell a model's wording from a person's (Caswell et al., 2019)."""
    ids, lengths = sources
    if not tagged.any():  # Then a large corpus stays on disk.
        return sources
    return np.insert(ids, (lengths.cumsum(dtype=np.int64) - lengths)[tagged], tag), lengths + tagged
