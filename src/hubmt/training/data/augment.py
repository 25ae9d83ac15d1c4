"""Choose which batches are altered and how, and turn them from ids into text and back."""

import random
from collections.abc import Callable
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa
from transformers import PreTrainedTokenizerFast as Tokenizer

from hubmt.corpus.encode.pairs import Pairs
from hubmt.corpus.store import SIDES
from hubmt.families import Family
from hubmt.text.stand_ins import STAND_INS
from hubmt.training.data.alignment import Text
from hubmt.training.data.alterations import Alterations
from hubmt.training.data.mixture import with_tag
from hubmt.training.recipe.settings import Recipe

SAMPLE, SAMPLE_FOR_HINTS = 10_000, 150_000  # Pairs. Terms are often rare words.
# How the altered batches are shared out.
WEIGHTS = {
    "names": 20,
    "name lists": 12,
    "items": 18,
    "markup": 12,
    "noise": 10,
    "joined": 10,
    "number": 7,
    "slips": 7,
    "phrases": 4,
}
WITH_ENTRIES = 0.5  # Of the other batches, if the dictionary is far larger than the corpus.
MOST_JOINED = 6
SWAPPED = 0.75  # Of the recombined batches. The rest are joined.

Change = Callable[[Alterations, list[Text], random.Random], list[Text]]


class Augmenter:
    """It alters whole batches, each in one way, so that their pairs stay of like length."""

    def __init__(
        self, pairs: Pairs, family: Family, tokenizer: Tokenizer, recipe: Recipe, is_entry: np.ndarray
    ) -> None:
        """`is_entry` tells for each pair whether it is from a dictionary."""
        self.pairs, self.encode, self.tokenizer, self.recipe = pairs, family.encode, tokenizer, recipe
        self.is_entry = is_entry
        self.with_entries = WITH_ENTRIES * is_entry.mean() if recipe.tokenizer == "bpe" else 0
        # For each target language, and apart for the sources that a model wrote.
        self._by_opening: dict[tuple[int, ...], Alterations] = {}

    def __call__(self, rows: np.ndarray, step: int) -> tuple[Pairs, np.ndarray]:
        """Return what to train on at this step. It follows from the seed and the step alone."""
        rng = random.Random(f"{self.recipe.seed} {step}")
        if (change := self._choose(rng, int(self.pairs.lengths[rows].max()))) is None:
            return self.pairs, rows
        openings, group_of = np.unique(self._openings(rows), axis=0, return_inverse=True)
        groups = [
            change(self._alterations(tuple(opening)), self._text(rows[group_of == number]), rng)
            for number, opening in enumerate(openings)
        ]
        if not any(groups):
            return self.pairs, rows
        sources, targets = (
            self.encode(pa.array(texts), self.tokenizer, side)
            for texts, side in zip(zip(*chain(*groups), strict=True), SIDES, strict=True)
        )
        for tags in openings.repeat(list(map(len, groups)), axis=0).T[::-1]:  # Decoding has dropped them.
            sources = with_tag(sources, tags > 0, tags[tags > 0])
        altered = Pairs([sources, targets], self.tokenizer.pad_token_id, self.recipe.max_tokens)
        return (altered, altered.by_length(altered.rows)) if len(altered.rows) else (self.pairs, rows)

    def _choose(self, rng: random.Random, longest: int) -> Change | None:
        altered = self.recipe.augment + self.recipe.hints
        if (draw := rng.random()) >= altered + self.recipe.recombine:
            return each(Alterations.add_entries) if rng.random() < self.with_entries else None
        join = partial(joined, most=min(MOST_JOINED, self.recipe.max_tokens // (longest + 1)))
        if draw >= altered:
            return each(Alterations.swap_phrases) if rng.random() < SWAPPED else join
        if draw >= self.recipe.augment:
            return each(Alterations.add_terms)
        stand_ins = list(STAND_INS[: rng.choice([1, 1, 1, 2, 2, 3, 4])])
        changes: dict[str, Change] = {
            "names": each(Alterations.add_names),
            "name lists": each(Alterations.list_names),
            "items": each(partial(Alterations.add_items, items=stand_ins)),
            "markup": each(Alterations.add_markup),
            "noise": each(Alterations.add_noise),
            "joined": join,
            "number": each(partial(Alterations.add_number, digits=rng.randint(1, 4))),
            "slips": each(Alterations.add_slips),
            "phrases": phrases,
        }
        return changes[rng.choices(list(WEIGHTS), list(WEIGHTS.values()))[0]]

    def _text(self, rows: np.ndarray) -> list[Text]:
        decode, sides = self.tokenizer.backend_tokenizer.decode_batch, (self.pairs.source, self.pairs.target)
        ids = (np.split(side.joined(rows), side.lengths[rows].cumsum())[:-1] for side in sides)
        return list(zip(*(decode([row.tolist() for row in side]) for side in ids), strict=True))

    def _openings(self, rows: np.ndarray) -> np.ndarray:
        """Return (rows, 2): each source's first two tokens where they are tags, and else zero."""
        source = self.pairs.source
        first = source.ids.take(source.starts[rows, None] + [0, 1], mode="clip")
        tags = {*self.tokenizer.get_added_vocab().values()} - {self.tokenizer.eos_token_id}
        return np.where(np.isin(first, list(tags)), first, 0)

    def _alterations(self, opening: tuple[int, ...]) -> Alterations:
        if opening not in self._by_opening:
            rows = self.pairs.rows[(self._openings(self.pairs.rows) == opening).all(1)]
            rows, entries = rows[~self.is_entry[rows]], rows[self.is_entry[rows]]
            size = min(len(rows), SAMPLE_FOR_HINTS if self.recipe.hints else SAMPLE)
            sample = np.random.default_rng(0).choice(rows, size, replace=False)
            self._by_opening[opening] = Alterations(self._text(sample), self._text(entries))
        return self._by_opening[opening]


def each(alter: Callable[..., Text]) -> Change:
    return lambda alterations, pairs, rng: [alter(alterations, *pair, rng) for pair in pairs]


def phrases(alterations: Alterations, pairs: list[Text], rng: random.Random) -> list[Text]:
    return [phrase for pair in pairs for phrase in alterations.take_phrases(*pair, rng)]


def joined(alterations: Alterations, pairs: list[Text], rng: random.Random, most: int) -> list[Text]:
    size = rng.randint(2, most) if most > 1 else 1
    return [alterations.join(pairs[at : at + size], rng) for at in range(0, len(pairs), size)]
