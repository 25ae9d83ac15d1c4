"""Make training text more like real text: with typing noise, items to copy, markup or terms."""

import random
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import regex
from transformers import PreTrainedTokenizerFast as Tokenizer

from hubmt.corpus.encode.pairs import Pairs
from hubmt.corpus.store import SIDES
from hubmt.families import Family
from hubmt.text.closing import last_stop
from hubmt.text.stand_ins import STAND_INS
from hubmt.training.data.alignment import Aligner, Place, apart
from hubmt.training.data.mixture import with_tag
from hubmt.training.data.terms import TermTeacher
from hubmt.training.recipe.settings import Recipe

SIGNS = regex.compile(r"\p{P}+(?!\S)|(?<!\S)\p{P}+")
SAMPLE, SAMPLE_FOR_HINTS = 10_000, 150_000  # Pairs. Terms are often rare words.

Text = tuple[str, str]


class Alterations:
    """Each alters one pair, by what a sample of pairs with its target language shows."""

    def __init__(self, sample: list[Text]) -> None:
        self.sample = sample

    @cached_property
    def aligner(self) -> Aligner:
        return Aligner(self.sample)

    @cached_property
    def teacher(self) -> TermTeacher:
        return TermTeacher(target for _, target in self.sample)

    def add_noise(self, source: str, target: str, rng: random.Random) -> Text:
        """Put the source in lower case, or drop its full stop or all its punctuation, or do both."""
        unstopped = rng.choice([source[: last_stop(source)], SIGNS.sub("", source)])
        return rng.choice([source.lower(), unstopped, unstopped.lower()]) or source, target

    def add_number(self, source: str, target: str, rng: random.Random, digits: int) -> Text:
        return self.add_items(source, target, rng, [str(rng.randrange(10 ** (digits - 1), 10**digits))])

    def add_items(self, source: str, target: str, rng: random.Random, items: list[str]) -> Text:
        """Put each item before, after or instead of a word and its translation, or at an end of both."""
        places = []
        for word in self.aligner.align(source, target).phrases(1):
            # A short word is most often grammar, which nothing can stand in for.
            places.append(rng.choice([*borders(word), *[word] * (word[0][1] - word[0][0] > 3)]))
        edges: list[Place] = [((0, 0), (0, 0)), ((last_stop(source),) * 2, (last_stop(target),) * 2)]
        places += [edge for edge in edges if rng.random() < 0.5 or len(places) < len(items)]
        return spliced((source, target), rng.sample(places, min(len(items), len(places))), items)

    def add_markup(self, source: str, target: str, rng: random.Random) -> Text:
        """Put two stand-ins around a phrase and its translation, as a pair of tags is."""
        places = self.aligner.align(source, target).phrases(rng.choice([1, 2, 3, 6]))
        for at, ((start, end), (first, last)) in enumerate(places):  # A tag may close after a colon.
            if source[end : end + 1] == target[last : last + 1] in tuple(":.!?") and rng.random() < 0.4:
                places[at] = (start, end + 1), (first, last + 1)
        chosen = apart(rng.sample(places, len(places)), rng.choice([1, 1, 2]))
        return spliced((source, target), [end for place in chosen for end in borders(place)], list(STAND_INS))

    def add_terms(self, source: str, target: str, rng: random.Random) -> Text:
        return self.teacher.annotate(source, target, self.aligner.align(source, target), rng)


class Augmenter:
    """It alters whole batches, each in one way, so that their pairs stay of like length."""

    def __init__(self, pairs: Pairs, family: Family, tokenizer: Tokenizer, recipe: Recipe) -> None:
        self.pairs, self.encode, self.tokenizer, self.recipe = pairs, family.encode, tokenizer, recipe
        self._by_tag: dict[int, Alterations] = {}  # That of the target language.

    def __call__(self, rows: np.ndarray, step: int) -> tuple[Pairs, np.ndarray]:
        """Return what to train on at this step. It follows from the seed and the step alone."""
        rng = random.Random(f"{self.recipe.seed} {step}")
        if (alter := self._choose(rng)) is None:
            return self.pairs, rows
        each = zip(map(self._alterations, self._target_tags(rows)), self._text(rows), strict=True)
        columns = zip(*(alter(alterations, *pair, rng) for alterations, pair in each), strict=True)
        sources, targets = (
            self.encode(pa.array(texts), self.tokenizer, side)
            for texts, side in zip(columns, SIDES, strict=True)
        )
        for opening in self._openings(rows).T[::-1]:  # Decoding has dropped the tags.
            sources = with_tag(sources, opening > 0, opening[opening > 0])
        altered = Pairs([sources, targets], self.tokenizer.pad_token_id, self.recipe.max_tokens)
        return (altered, altered.rows) if len(altered.rows) else (self.pairs, rows)

    def _choose(self, rng: random.Random) -> Callable[..., Text] | None:
        draw, kind = rng.random(), rng.random()
        if draw >= self.recipe.augment + self.recipe.hints:
            return None
        if draw >= self.recipe.augment:
            return Alterations.add_terms
        if kind < 0.3:
            return Alterations.add_noise
        if kind < 0.42:
            return partial(Alterations.add_number, digits=rng.randint(1, 4))
        if kind < 0.75:
            return partial(Alterations.add_items, items=list(STAND_INS[: rng.choice([1, 1, 1, 2, 2, 3, 4])]))
        return Alterations.add_markup

    def _text(self, rows: np.ndarray) -> list[Text]:
        decode, sides = self.tokenizer.backend_tokenizer.decode_batch, (self.pairs.source, self.pairs.target)
        ids = (np.split(side.joined(rows), side.lengths[rows].cumsum()[:-1]) for side in sides)
        return list(zip(*(decode([row.tolist() for row in side]) for side in ids), strict=True))

    def _openings(self, rows: np.ndarray) -> np.ndarray:
        """Return (rows, 2): each source's first two tokens where they are tags, and else zero."""
        source = self.pairs.source
        first = source.ids.take(source.starts[rows, None] + [0, 1], mode="clip")
        tags = {*self.tokenizer.get_added_vocab().values()} - {self.tokenizer.eos_token_id}
        return np.where(np.isin(first, list(tags)), first, 0)

    def _target_tags(self, rows: np.ndarray) -> np.ndarray:
        openings = self._openings(rows)
        return np.where(openings == self.tokenizer.bos_token_id, 0, openings).max(1)

    def _alterations(self, tag: int) -> Alterations:
        if tag not in self._by_tag:
            rows = self.pairs.rows[self._target_tags(self.pairs.rows) == tag] if tag else self.pairs.rows
            size = min(len(rows), SAMPLE_FOR_HINTS if self.recipe.hints else SAMPLE)
            self._by_tag[tag] = Alterations(
                self._text(np.random.default_rng(0).choice(rows, size, replace=False))
            )
        return self._by_tag[tag]


def borders(place: Place) -> list[Place]:
    """Give the empty places before and after it."""
    return [((place[0][end],) * 2, (place[1][end],) * 2) for end in (0, 1)]


def spliced(pair: Text, places: list[Place], items: list[str]) -> Text:
    """Put the items into the places, in the order of the source."""
    texts = list(pair)
    for side in (0, 1):
        changes = [(*place[side], item) for place, item in zip(sorted(places), items, strict=False)]
        for start, end, item in sorted(changes, reverse=True):
            before, after = texts[side][:start], texts[side][end:]
            texts[side] = f"{before} {item}{' ' * (start == end and after[:1].isalnum())}{after}"
    return texts[0], texts[1]
