"""Make training text more like real text, by adding typing noise or items that must be copied."""

import random
from collections import Counter
from collections.abc import Iterable
from itertools import chain, repeat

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

Lexicon = dict[str, set[str]]  # From a source word to its likely translations.
Place = tuple[tuple[int, int], tuple[int, int]]  # What an insertion replaces, in the source and the target.


class Augmenter:
    """It alters whole batches, each in one way, so that their pairs stay of like length."""

    def __init__(self, pairs: Pairs, family: Family, tokenizer: Tokenizer, recipe: Recipe) -> None:
        self.pairs, self.encode, self.tokenizer, self.recipe = pairs, family.encode, tokenizer, recipe
        self._lexicons: dict[int, Lexicon] = {}  # By the tag of the target language.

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
            altered = self._insert_all(rows, numbers, rng)
        else:
            items = list(STAND_INS[: rng.choice([1, 1, 1, 2, 2, 3, 4])])
            altered = self._insert_all(rows, repeat(items), rng)
        columns = zip(zip(*altered, strict=True), SIDES, strict=True)
        sources, targets = (self.encode(pa.array(texts), self.tokenizer, side) for texts, side in columns)
        for opening in self._openings(rows).T[::-1]:  # Decoding has dropped the tags.
            sources = with_tag(sources, opening > 0, opening[opening > 0])
        altered_pairs = Pairs([sources, targets], self.tokenizer.pad_token_id, self.recipe.max_tokens)
        return altered_pairs, np.arange(len(rows))

    def _text(self, rows: np.ndarray) -> list[tuple[str, str]]:
        decode, sides = self.tokenizer.backend_tokenizer.decode_batch, (self.pairs.source, self.pairs.target)
        return list(zip(*(decode(side.padded(rows).tolist()) for side in sides), strict=True))

    def _openings(self, rows: np.ndarray) -> np.ndarray:
        """Return (rows, 2): each source's first two tokens where they are tags, and else zero."""
        source = self.pairs.source
        first = source.ids.take(source.starts[rows, None] + [0, 1], mode="clip")
        tags = {*self.tokenizer.get_added_vocab().values()} - {self.tokenizer.eos_token_id}
        return np.where(np.isin(first, list(tags)), first, 0)

    def _target_tags(self, rows: np.ndarray) -> np.ndarray:
        openings = self._openings(rows)
        return np.where(openings == self.tokenizer.bos_token_id, 0, openings).max(1)

    def _lexicon(self, tag: int) -> Lexicon:
        if tag not in self._lexicons:
            rows = self.pairs.rows[self._target_tags(self.pairs.rows) == tag] if tag else self.pairs.rows
            self._lexicons[tag] = likely_translations(self._text(rows[:: max(1, len(rows) // LEXICON_PAIRS)]))
        return self._lexicons[tag]

    def _insert_all(
        self, rows: np.ndarray, items: Iterable[list[str]], rng: random.Random
    ) -> list[tuple[str, str]]:
        each = zip(self._text(rows), items, map(self._lexicon, self._target_tags(rows)), strict=False)
        return [self._insert(*pair, own, lexicon, rng) for pair, own, lexicon in each]

    def _insert(
        self, source: str, target: str, items: list[str], lexicon: Lexicon, rng: random.Random
    ) -> tuple[str, str]:
        """Put each item at matching places of the two sentences, as far as there are places."""
        places = self._word_places(source, target, lexicon, rng)
        edges: list[Place] = [((0, 0), (0, 0)), ((last_stop(source),) * 2, (last_stop(target),) * 2)]
        places += [edge for edge in edges if rng.random() < 0.5 or len(places) < len(items)]
        chosen = sorted(rng.sample(places, min(len(items), len(places))))
        source, target = (
            spliced(text, [(*place[side], item) for place, item in zip(chosen, items, strict=False)])
            for side, text in enumerate((source, target))
        )
        return source, target

    def _word_places(self, source: str, target: str, lexicon: Lexicon, rng: random.Random) -> list[Place]:
        """Find a place before, after or instead of each word whose translation is beyond doubt."""
        places: list[Place] = []
        source_words, target_words = (lone_words(text) for text in (source, target))
        for word, here in source_words.items():
            if len(matches := lexicon.get(word, set()) & target_words.keys()) == 1:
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


def likely_translations(pairs: list[tuple[str, str]]) -> Lexicon:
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
