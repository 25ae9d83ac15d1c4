"""Add other pairs to the user's own: back-translated, distilled, mixed in, or a dictionary's.

Each epoch takes all of the user's own pairs and a fresh sample of the others, so those cannot swamp them.
With several pairs of languages, a small one is repeated and a large one is sampled.
"""

import math
from typing import NamedTuple

import numpy as np

from hubmt.corpus.split import is_in
from hubmt.corpus.store import Corpus, text_keys
from hubmt.families import Encoded
from hubmt.messages import HubmtError, count, say
from hubmt.text.languages import Pair
from hubmt.training.data.weights import weighted_sizes
from hubmt.training.recipe.settings import Recipe

# By the argument that gives one: what its pairs are called.
KINDS = {"back_translated": "back-translated", "mix": "mixed-in", "dictionary": "dictionary"}
DISTILLED = "distilled"  # A teacher's translations. Each epoch has all of them.
NAMES = KINDS | {DISTILLED: "distilled"}
POOL_EPOCHS = 50  # Of a corpus that could fill more epochs than this, the rest is never tokenized.


class Part(NamedTuple):
    """These are the user's own pairs between two languages, or those of one extra corpus."""

    kind: str
    corpus: Corpus
    an_epoch: int


class Mixture:
    def __init__(self, own: Corpus, others: dict[str, Corpus], recipe: Recipe, valid: Corpus | None) -> None:
        shares = balanced_sizes(own, recipe.sampling_temperature)
        self.parts = [Part("train", corpus, shares[pair]) for pair, corpus in own.by_languages().items()]
        for kind, corpora in others.items():
            for pair, corpus in corpora.by_languages().items():
                if kind not in KINDS:
                    parts = [Part(kind, corpus, len(corpus))]
                else:
                    size = shares.get(pair, len(own) / len(shares))
                    most = math.ceil(getattr(recipe, f"{kind}_ratio") * size)
                    parts = shared_out(
                        kind, corpus, (valid or own).by_languages().get(pair, own), most, recipe
                    )
                self.parts += parts if valid is None else without_validation(parts, valid)
        self.corpus = Corpus.joined([part.corpus for part in self.parts])
        self.corpora = {  # By kind.
            kind: Corpus.joined([part.corpus for part in self.parts if part.kind == kind])
            for kind in ("train", *others)
        }
        self._part_of = np.arange(len(self.parts), dtype=np.int16).repeat([len(p.corpus) for p in self.parts])

    def by_people(self) -> Corpus:
        """Give the pairs that no model made."""
        return Corpus.joined(
            [part.corpus for part in self.parts if part.kind not in ("back_translated", DISTILLED)]
        )

    def an_epoch(self, kind: str) -> list[int]:
        return [part.an_epoch for part in self.parts if part.kind == kind]

    def typical_epoch(self) -> Corpus:
        passes = ((part, done) for part in self.parts for done in range(0, part.an_epoch, len(part.corpus)))
        return Corpus.joined([part.corpus.sample(part.an_epoch - done) for part, done in passes])

    def is_of(self, kind: str) -> np.ndarray:
        """Tell for each row of the joined corpus whether it is of this kind."""
        return np.array([part.kind == kind for part in self.parts])[self._part_of]

    def draw(self, shuffled: np.ndarray) -> np.ndarray:
        """Return one epoch's rows: the first that each part has in `shuffled`, still shuffled together."""
        times, part_of = np.zeros(len(shuffled), np.int32), self._part_of[shuffled]
        for number, (_, corpus, size) in enumerate(self.parts):
            places = np.flatnonzero(part_of == number)
            times[places] = size // len(corpus)
            times[places[: size % len(corpus)]] += 1
        return np.concatenate([shuffled[times > done] for done in range(times.max())])


def balanced_sizes(corpus: Corpus, temperature: float) -> dict[Pair, int]:
    """Share an epoch's text among the languages, by a root of each one's (Arivazhagan et al., 2019)."""
    if len(parts := corpus.by_languages()) == 1:
        return dict.fromkeys(parts, len(corpus))
    characters = np.array([sum(side.sum() for side in part.lengths()) for part in parts.values()], float)
    weights = characters ** (1 / temperature)
    passes = weights / weights.sum() * characters.sum() / characters
    return {pair: max(1, round(len(parts[pair]) * times)) for pair, times in zip(parts, passes, strict=True)}


def shared_out(kind: str, corpus: Corpus, wanted: Corpus, most: int, recipe: Recipe) -> list[Part]:
    corpora = corpus.by_origin()
    sizes = weighted_sizes(corpora, wanted, most, recipe.sampling_temperature)
    return [
        Part(kind, one.sample(size * POOL_EPOCHS), size) for one, size in zip(corpora, sizes, strict=True)
    ]


def without_validation(parts: list[Part], valid: Corpus) -> list[Part]:
    """Targets count too: a back-translated reference has another source, and would still leak."""
    kept, name = [], NAMES[parts[0].kind]
    for kind, corpus, size in parts:
        targets = corpus.measure("target", lambda one: text_keys(one.to_pylist()))
        leaks = is_in(corpus.measure("key"), valid.measure("key"))
        leaks |= is_in(targets, text_keys(valid.column("target")))
        if rest := corpus.where(~leaks):
            kept.append(Part(kind, rest, min(size, math.ceil(size / len(corpus)) * len(rest))))
    if not kept:
        raise HubmtError(f"every {name} pair shares a sentence with the validation pairs. Give other text.")
    if number := sum(len(part.corpus) for part in parts) - sum(len(part.corpus) for part in kept):
        say(f"note: {count(number, f'{name} pair')} left out for a sentence of the validation pairs.")
    return kept


def with_tag(sources: Encoded, tagged: np.ndarray, tag: int | np.ndarray) -> Encoded:
    """The tag lets a model tell a model's wording from a person's (Caswell et al., 2019)."""
    ids, lengths = sources
    if not tagged.any():  # Then a large corpus stays on disk.
        return sources
    return np.insert(ids, (lengths.cumsum(dtype=np.int64) - lengths)[tagged], tag), lengths + tagged
