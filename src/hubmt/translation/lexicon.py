"""What a corpus shows of its words: which translate which, and how surely. It holds no sentence.

A word is known by its *stem*, which is its first few letters. `training/run/lexicon.py` learns all of this.
"""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import regex

from hubmt.text.markup import UNSPACED

VERSION = 1
WORD = regex.compile(rf"\d+|(?=\p{{L}})[{UNSPACED}]\p{{M}}*|(?:[^\P{{L}}{UNSPACED}]\p{{M}}*|\b['’]\b)+")
OPENS_A_SENTENCE = regex.compile(r"""(?r)(?:^|[.!?:…"“„«(]|\s[-–—>]|^\W*\d+\))\W*""")
STEM_LENGTHS = (7, 6, 5, 4)
USUAL_STEM = 5  # Two words that share so many letters are taken for each other's translation.
UNKNOWN, UNKNOWN_FIRST = "", "^"  # They stand for every word with no stem, within a sentence or at its start.
TAKEN = 0.3  # What a link is still worth if another word has the better claim to its partner.
MOST_WORDS = 300  # Of a text. The time to link grows with their square.


class Habits(NamedTuple):
    """Each is a share of the times that a stem occurs."""

    linked: float = 0.6  # The translation has a partner for it.
    by_chance: float = 0.05  # So has the translation of another sentence.
    copied: float = 0.0  # The translation has the same word, where it is in lower case.
    kept: float = 0.0  # The same, where it has a capital. This is high for a name.
    small: float = 0.5  # It is in lower case, where it does not open a sentence.


@dataclass(slots=True)
class Word:
    text: str
    start: int
    stems: list[str]  # Its own, and then those of a compound's later parts.
    key: str  # Under which its habits are stored.
    habits: Habits
    is_first: bool  # It has a capital, and opens a sentence.
    cover: float = 0.0  # From 0 to 1: how well a word on the other side accounts for it.
    partner: int | None = None

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass
class Side:
    habits: dict[str, Any]  # By stem, each as a list.
    negations: dict[str, list[str]] = field(default_factory=dict)  # The arguments of `Negations`.

    def __post_init__(self) -> None:
        self.look_up = lru_cache(50_000)(self._look_up)

    def words(self, prose: str) -> list[Word]:
        found = []
        for word in WORD.finditer(prose):
            stems, key, habits = self.look_up(text := word[0])
            is_first = text[0].isupper() and bool(OPENS_A_SENTENCE.match(prose, endpos=word.start()))
            if is_first and key == UNKNOWN:
                key, habits = UNKNOWN_FIRST, Habits(*self.habits.get(UNKNOWN_FIRST, ()))
            found.append(Word(text, word.start(), stems, key, habits, is_first))
        return found

    def _look_up(self, word: str) -> tuple[list[str], str, Habits]:
        """A stem of four letters says too little of a word with a capital, which may be a name."""
        stems = self.stems(word.lower())
        key = UNKNOWN if word[0].isupper() and len(stems[0]) < min(USUAL_STEM, len(word)) else stems[0]
        return stems, key, Habits(*self.habits.get(key, ()))

    def stems(self, word: str) -> list[str]:
        word = word.replace("’", "'")
        found = [next((word[:size] for size in STEM_LENGTHS if word[:size] in self.habits), UNKNOWN)]
        at = 3
        while at < len(word) - 3:
            parts = (word[at : at + size] for size in STEM_LENGTHS[:-1])
            if part := next((part for part in parts if part in self.habits), None):
                found.append(part)
                at += 3
            at += 1
        return found


@dataclass
class Lexicon:
    sides: tuple[Side, Side]  # The source's and the target's.
    links: dict[str, dict[str, int]]  # From a source's stem to a target's, each with a strength up to 100.
    detectors: dict[str, list[float]] = field(default_factory=dict)  # Weights. See `check_words.py`.
    pairs: int = 0  # How many it was learned from.

    def align(self, source: str, target: str) -> tuple[list[Word], list[Word]]:
        """Link the surest words first, each to one partner (Melamed, 2000)."""
        ours, theirs = self.sides[0].words(source), self.sides[1].words(target)
        if max(len(ours), len(theirs)) > MOST_WORDS:
            return [], []
        ranked = sorted(
            (-strength, abs(here / len(ours) - there / len(theirs)), here, there)
            for (here, there), strength in self.candidates(ours, theirs).items()
        )
        for weakness, _, here, there in ranked:
            one, other, strength = ours[here], theirs[there], -weakness / 100
            one.cover = max(one.cover, strength * (1 if other.partner is None else TAKEN))
            other.cover = max(other.cover, strength * (1 if one.partner is None else TAKEN))
            if one.partner is None and other.partner is None:
                one.partner, other.partner = there, here
        return ours, theirs

    def candidates(self, ours: list[Word], theirs: list[Word]) -> dict[tuple[int, int], int]:
        by_stem, by_letters = defaultdict(list), defaultdict(list)
        for there, word in enumerate(theirs):
            by_letters[word.text[:USUAL_STEM].lower()].append(there)
            for stem in word.stems:
                by_stem[stem].append(there)
        found: dict[tuple[int, int], int] = {}
        for here, word in enumerate(ours):
            for partners in filter(None, map(self.links.get, word.stems)):
                for stem in partners.keys() & by_stem.keys():
                    for there in by_stem[stem]:
                        found[here, there] = max(found.get((here, there), 0), partners[stem])
            if len(word.text) > 2 or not word.text.islower():
                found |= {(here, there): 100 for there in by_letters.get(word.text[:USUAL_STEM].lower(), ())}
        return found


@lru_cache(4)
def read_lexicons(record: bytes) -> dict[str, Lexicon]:
    """Give those of a model's record, by "source target". This raises ValueError if it cannot be read."""
    try:
        if (stored := json.loads(record))["version"] != VERSION:
            raise ValueError(f"it has version {stored['version']!r:.20}, which needs a later hubmt")
        return {
            languages: Lexicon(**one | {"sides": tuple(Side(**side) for side in one["sides"])})
            for languages, one in stored["lexicons"].items()
        }
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError("it is damaged") from error
