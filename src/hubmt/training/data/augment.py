"""Make training text more like real text, by adding typing noise or items that must be copied."""

import random
from collections import Counter
from functools import cached_property
from itertools import chain

import numpy as np
import pyarrow as pa
import regex
from transformers import PreTrainedTokenizerFast as Tokenizer

from hubmt.corpus.encode.pairs import Pairs
from hubmt.corpus.store import SIDES
from hubmt.families import Family
from hubmt.modeling.text_closing import last_stop
from hubmt.modeling.text_placeholders import STAND_INS
from hubmt.training.data.mixture import with_tag
from hubmt.training.recipe.settings import Recipe

WORD = regex.compile(r"(?<!\S)[\p{L}\p{M}]+(?=\p{P}*(?!\S))")
SIGNS = regex.compile(r"\p{P}+(?!\S)|(?<!\S)\p{P}+")
LEXICON_PAIRS, LEXICON_WORDS, LEAST_DICE = 10_000, 1000, 0.4

Place = tuple[tuple[int, int], tuple[int, int]]  # What an insertion replaces, in the source and the target.


class Augmenter:
    """It alters whole batches, each in one way, so that their pairs stay of like length."""

    def __init__(self, pairs: Pairs, family: Family, tokenizer: Tokenizer, recipe: Recipe) -> None:
        self.pairs, self.encode, self.tokenizer, self.recipe = pairs, family.encode, tokenizer, recipe

    def __call__(self, rows: np.ndarray, step: int) -> tuple[Pairs, np.ndarray]:
        """Return what to train on at this step. It follows from the seed and the step alone."""
        rng = random.Random(f"{self.recipe.seed} {step}")
        if rng.random() >= self.recipe.augment:
            return self.pairs, rows
        if (kind := rng.random()) < 0.3:
            altered = [(add_noise(source, rng), target) for source, target in self._text(rows)]
        elif kind < 0.45:
            digits = rng.randint(1, 4)
            numbers = ([str(rng.randrange(10 ** (digits - 1), 10**digits))] for _ in rows)
            altered = [self._insert(*pair, next(numbers), rng) for pair in self._text(rows)]
        else:
            items = list(STAND_INS[: rng.choice([1, 1, 1, 2, 2, 3, 4])])
            altered = [self._insert(*pair, items, rng) for pair in self._text(rows)]
        columns = zip(zip(*altered, strict=True), SIDES, strict=True)
        sources, targets = (self.encode(pa.array(texts), self.tokenizer, side) for texts, side in columns)
        tag, source = self.tokenizer.bos_token_id, self.pairs.source
        sources = with_tag(sources, source.ids[source.starts[rows]] == tag, tag)  # Decoding has dropped it.
        altered_pairs = Pairs([sources, targets], self.tokenizer.pad_token_id, self.recipe.max_tokens)
        return altered_pairs, np.arange(len(rows))

    def _text(self, rows: np.ndarray) -> list[tuple[str, str]]:
        decode, sides = self.tokenizer.backend_tokenizer.decode_batch, (self.pairs.source, self.pairs.target)
        return list(zip(*(decode(side.padded(rows).tolist()) for side in sides), strict=True))

    @cached_property
    def _lexicon(self) -> dict[str, set[str]]:
        rows = self.pairs.rows
        return likely_translations(self._text(rows[:: max(1, len(rows) // LEXICON_PAIRS)]))

    def _insert(self, source: str, target: str, items: list[str], rng: random.Random) -> tuple[str, str]:
        """Put each item at matching places of the two sentences, as far as there are places."""
        places = self._word_places(source, target, rng)
        edges: list[Place] = [((0, 0), (0, 0)), ((last_stop(source),) * 2, (last_stop(target),) * 2)]
        places += [edge for edge in edges if rng.random() < 0.5 or len(places) < len(items)]
        chosen = sorted(rng.sample(places, min(len(items), len(places))))
        source, target = (
            spliced(text, [(*place[side], item) for place, item in zip(chosen, items, strict=False)])
            for side, text in enumerate((source, target))
        )
        return source, target

    def _word_places(self, source: str, target: str, rng: random.Random) -> list[Place]:
        """Find a place before, after or instead of each word whose translation is beyond doubt."""
        places: list[Place] = []
        source_words, target_words = (lone_words(text) for text in (source, target))
        for word, here in source_words.items():
            if len(matches := self._lexicon.get(word, set()) & target_words.keys()) == 1:
                there = target_words.pop(matches.pop())
                before, after = (((here[end],) * 2, (there[end],) * 2) for end in (0, 1))
                # A short word is most often grammar, which nothing can stand in for.
                places.append(rng.choice([before, after, *[(here, there)] * (len(word) > 3)]))
        return places


def add_noise(source: str, rng: random.Random) -> str:
    """Put the source in lower case, or drop its full stop or all its punctuation, or do both."""
    unstopped = rng.choice([source[: last_stop(source)], SIGNS.sub("", source)])
    return rng.choice([source.lower(), unstopped, unstopped.lower()]) or source


def lone_words(text: str) -> dict[str, tuple[int, int]]:
    """Find the place of each word that occurs once."""
    found = [(match[0].lower(), match.span()) for match in WORD.finditer(text)]
    counts = Counter(word for word, _ in found)
    return {word: span for word, span in found if counts[word] == 1}


def spliced(text: str, changes: list[tuple[int, int, str]]) -> str:
    for start, end, item in sorted(changes, reverse=True):
        text = f"{text[:start]} {item}{' ' * (start == end and text[end : end + 1].isalnum())}{text[end:]}"
    return text


def likely_translations(pairs: list[tuple[str, str]]) -> dict[str, set[str]]:
    """Map each common source word to the target words that mostly occur in the same pairs (Dice, 1945)."""
    common, occurs = [], []
    for side in zip(*pairs, strict=True):
        sentences = [dict.fromkeys(WORD.findall(text.lower())) for text in side]
        words = [word for word, count in Counter(chain(*sentences)).most_common(LEXICON_WORDS) if count > 2]
        columns = {word: column for column, word in enumerate(words)}
        matrix = np.zeros((len(pairs), len(words)), np.float32)
        for row, sentence in enumerate(sentences):
            matrix[row, [columns[word] for word in sentence if word in columns]] = 1
        common.append(words)
        occurs.append(matrix)
    dice = 2 * (occurs[0].T @ occurs[1]) / (occurs[0].sum(0)[:, None] + occurs[1].sum(0))
    return {
        word: {common[1][column] for column in np.flatnonzero(row >= LEAST_DICE)}
        for word, row in zip(common[0], dice, strict=True)
    }
