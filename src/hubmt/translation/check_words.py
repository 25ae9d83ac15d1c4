"""Check, by a lexicon's links between a source's words and a translation's, what was lost or added."""

import math
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby
from operator import mul
from typing import NamedTuple

import regex

from hubmt.text.segment import Problem, ProblemKind
from hubmt.translation.lexicon import UNKNOWN, UNKNOWN_FIRST, Habits, Lexicon, Word

PAUSE = regex.compile(r"\p{Terminal_Punctuation}\s*\w")
COVERED = 0.35
NEVER_COPIED, FEWEST_COPIED = 0.03, 6  # Fewer letters may be a word of both languages, as "will" is.
RARE = UNKNOWN, UNKNOWN_FIRST
MOSTLY_KEPT, SOMETIMES_KEPT, SELDOM_SMALL, NEVER_SMALL = 0.6, 0.3, 0.3, 0.03


class Text(NamedTuple):
    prose: str
    words: list[Word]

    def quoted(self, words: list[Word]) -> str:
        return " ".join(self.prose[words[0].start : words[-1].end].split())


def aligned(lexicon: Lexicon, source: str, target: str) -> tuple[Text, Text]:
    ours, theirs = lexicon.align(source, target)
    return Text(source, ours), Text(target, theirs)


def surprise(word: Word) -> float:
    """Give the log-odds that its translation is absent. A match counts half, as matches come in phrases."""
    linked = min(0.99, max(0.02, word.habits.linked))
    chance = min(linked, max(0.005, word.habits.by_chance))
    return (1 - word.cover) * math.log((1 - chance) / (1 - linked)) + word.cover * math.log(
        chance / linked
    ) / 2


def worst_stretch(surprises: Iterable[float]) -> tuple[float, slice]:
    """Find the run of words whose surprise has the greatest sum (Kadane's algorithm)."""
    best, total, first, stretch = 0.0, 0.0, 0, (0, 0)
    for at, value in enumerate(surprises):
        if (total := total + value) <= 0:
            total, first = 0.0, at + 1
        elif total > best:
            best, stretch = total, (first, at + 1)
    return best, slice(*stretch)


def unmatched_weight(words: list[Word]) -> float:
    return sum(word.habits.linked * (1 - word.cover) for word in words)


def unmatched_share(words: list[Word]) -> float:
    return unmatched_weight(words) / (sum(word.habits.linked for word in words) + 1)


def side_features(words: list[Word]) -> list[float]:
    surprises = list(map(surprise, words))
    sums = list(accumulate(surprises, initial=0.0))
    return [
        math.sqrt(worst_stretch(surprises)[0]),
        math.sqrt(max(*sums, sums[-1] - min(sums))),  # The worst stretch that reaches either end.
        max([0, *surprises]),
        unmatched_share(words),
        math.sqrt(unmatched_weight(words)),
        math.log1p(sum(word.habits.linked for word in words)),
    ]


def features(source: Text, target: Text) -> list[float]:
    """A detector is a weight for each of these, and fires where their sum is positive."""
    ratio = math.log((len(source.prose) + 5) / (len(target.prose) + 5))
    pauses = len(PAUSE.findall(source.prose)) - len(PAUSE.findall(target.prose))
    return [
        1.0,
        *side_features(source.words),
        *side_features(target.words),
        ratio,
        ratio * math.log(len(source.prose) + len(target.prose) + 5) / 4,
        math.log((len(source.words) + 1) / (len(target.words) + 1)),
        max(-2, min(2, pauses)),
    ]


def detections(lexicon: Lexicon, source: Text, target: Text) -> dict[str, float]:
    found = features(source, target)
    return {name: sum(map(mul, weights, found)) for name, weights in lexicon.detectors.items()}


def content_problems(lexicon: Lexicon, source: Text, target: Text, trust: float) -> Iterator[Problem]:
    fired = {name for name, score in detections(lexicon, source, target).items() if score > trust}
    for kind, text in ((ProblemKind.MISSING, source), (ProblemKind.ADDED, target)):
        if (kind in fired or fired == {"changed"}) and (
            words := text.words[worst_stretch(map(surprise, text.words))[1]]
        ):
            yield Problem(kind, text.quoted(words))


def name_problems(lexicon: Lexicon, source: Text, target: Text) -> Iterator[Problem]:
    """A name has a capital wherever it stands, and the corpus's translations mostly keep it."""
    lost, new = list(unmatched_capitals(source, target)), list(unmatched_capitals(target, source))
    # German gives every noun a capital, so a name of the translation must also be one to the source's side.
    foreign = [
        word
        for word in new
        if word.key not in source.prose.lower()
        and word.key not in RARE
        and is_name(word.habits)
        and is_name(lexicon.sides[0].look_up(word.text)[2])
    ]
    has_rival = foreign or any(word.key in RARE and word.stems[1:] == [] for word in new)
    in_title = all(word.text[0].isupper() for word in source.words if word.text[3:].isalpha())
    names = [
        word
        for word in lost
        if (word.habits.kept >= MOSTLY_KEPT and not in_title if word.key in RARE else is_name(word.habits))
        or (has_rival and (word.habits.kept >= SOMETIMES_KEPT or word.habits.small <= NEVER_SMALL))
    ]
    yield from (Problem(ProblemKind.NAME, word.text) for word in names or foreign)


def is_name(habits: Habits) -> bool:
    return habits.kept >= MOSTLY_KEPT and habits.small <= SELDOM_SMALL


def unmatched_capitals(text: Text, other: Text) -> Iterator[Word]:
    letters = other.prose.lower()
    for word in text.words:
        if word.text[1:2].isalpha() and word.text[0].isupper() and not is_copied(word, letters):
            partner = "" if word.partner is None else other.words[word.partner].text
            is_covered = word.cover >= COVERED and not (is_name(word.habits) and partner.islower())
            # A model that meets a rare name often gets its start right.
            is_garbled = word.key == UNKNOWN and word.text[:5].lower() == partner[:5].lower()
            if not is_covered or (is_garbled and word.text[:-2].lower() not in letters):
                yield word


def is_copied(word: Word, letters: str) -> bool:
    """It may lose the ending of a possessive or a plural, gain any ending, or join a compound."""
    bare = word.text.lower().replace("’", "'").partition("'")[0]
    if len(bare) > 3:
        return bare.removesuffix("s") in letters
    return letters.startswith(bare) or any(sign + bare in letters for sign in " -'’\"„“«(/\xa0")


def untranslated_problems(source: Text, target: Text) -> Iterator[Problem]:
    """Find runs of copied words, if the corpus's translations all but never copy such words."""

    def is_same(word: Word) -> bool:
        return word.partner is not None and source.words[word.partner].text == word.text

    for same, run in groupby(target.words, is_same):
        words = list(run)
        given = [source.words[word.partner or 0] for word in words] if same else []
        plain = "".join(
            word.text for word in given if word.text.islower() and word.habits.copied < NEVER_COPIED
        )
        if len(plain) >= FEWEST_COPIED or (plain and len(words) == len(target.words)):
            yield Problem(ProblemKind.UNTRANSLATED, target.quoted(words))
