"""Check, by a lexicon's links between a source's words and a translation's, what was lost or added."""

import math
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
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
SELDOM_KEPT = 0.1
FEWEST_WORDS, LABEL_TRUST = 4, 1.0  # The detectors never learned from fewer, and a label is often reworded.
NEAR = 3  # Words.
SAME_SOUNDS, FEWEST_SOUNDS = str.maketrans("wyjcqz", "viikks"), 4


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
    trust += LABEL_TRUST * (len(source.words) < FEWEST_WORDS)
    fired = {name for name, score in detections(lexicon, source, target).items() if score > trust}
    for kind, text in ((ProblemKind.MISSING, source), (ProblemKind.ADDED, target)):
        if (kind in fired or fired == {"changed"}) and (
            words := text.words[worst_stretch(map(surprise, text.words))[1]]
        ):
            yield Problem(kind, text.quoted(words))


def name_problems(lexicon: Lexicon, source: Text, target: Text) -> Iterator[Problem]:
    """A name has a capital wherever it stands, and the corpus's translations mostly keep it.

    A word that may be one counts only if a stranger has taken its place.
    """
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
    strangers = [word for word in new if word in foreign or is_strange(word)]
    in_title = all(word.text[0].isupper() for word in source.words if word.text[3:].isalpha())

    def is_replaced(word: Word) -> bool:
        rivals = [one for one in strangers if distance(word, one, source, target) <= NEAR]
        if word.habits.kept >= SOMETIMES_KEPT or word.habits.small <= NEVER_SMALL:
            return bool(rivals and word.text[2:])
        is_plain = word.is_first or word.key in RARE or word.habits.kept < SELDOM_KEPT
        return not is_plain and any(one.habits.kept >= SELDOM_KEPT and not one.is_first for one in rivals)

    names = [
        word
        for word in lost
        if (word.habits.kept >= MOSTLY_KEPT and not in_title if word.key in RARE else is_name(word.habits))
        or is_replaced(word)
    ]
    names += filter(is_replaced, spare_copies(source, target))
    yield from (Problem(ProblemKind.NAME, word.text) for word in names or foreign)


def is_name(habits: Habits) -> bool:
    return habits.kept >= MOSTLY_KEPT and habits.small <= SELDOM_SMALL


def is_strange(word: Word) -> bool:
    """It is no compound, and the corpus has never shown a translation of it."""
    return not word.stems[1:] and not word.cover and (word.key in RARE or word.habits.small == Habits().small)


def distance(word: Word, other: Word, source: Text, target: Text) -> int:
    """Count the words from `other` to where a neighbour of the source's `word` says that it belongs."""
    here, there = source.words.index(word), target.words.index(other)
    links = [(at, one.partner) for at, one in enumerate(source.words) if one.partner is not None]
    before = [(-1, -1), *(link for link in links if link[0] < here)][-2:]
    after = [*(link for link in links if link[0] > here), (len(source.words), len(target.words))][:2]
    return min(abs(partner + here - at - there) for at, partner in before + after)


def spare_copies(source: Text, target: Text) -> Iterator[Word]:
    """Find each capitalised word that the translation has, but less often than the source does."""
    for word in source.words:
        if word.text.istitle() and 0 < target.prose.count(word.text) < source.prose.count(word.text):
            yield word


def unmatched_capitals(text: Text, other: Text) -> Iterator[Word]:
    letters = other.prose.lower()
    for word in text.words:
        if word.text[1:2].isalpha() and word.text[0].isupper() and not is_copied(word, letters):
            partner = "" if word.partner is None else other.words[word.partner].text
            is_covered = word.cover >= COVERED and not (is_name(word.habits) and partner.islower())
            # A model that meets a rare name often gets its start right.
            is_garbled = word.key == UNKNOWN and word.text[:5].lower() == partner[:5].lower()
            is_lost = not is_covered or (is_garbled and word.text[:-2].lower() not in letters)
            if is_lost and not is_respelt(word, other):
                yield word


def is_respelt(word: Word, other: Text) -> bool:
    """Languages spell one sound differently: "Tereshkova" is "Tereschkowa". An ending may differ too."""
    start = sounds(word.text)[: max(FEWEST_SOUNDS, len(sounds(word.text)) - 2)]
    return len(start) >= FEWEST_SOUNDS and any(
        one.text[0].isupper() and sounds(one.text).startswith(start) for one in other.words
    )


@lru_cache(10_000)
def sounds(word: str) -> str:
    plain = regex.sub(r"\p{M}", "", unicodedata.normalize("NFD", word.lower()))
    return regex.sub(r"(.)\1+", r"\1", regex.sub(r"t?s?ch|[sz]h", "s", plain).translate(SAME_SOUNDS))


def is_copied(word: Word, letters: str) -> bool:
    """It may lose the ending of a possessive or a plural, gain any ending, or join a compound."""
    bare = word.text.lower().replace("’", "'").partition("'")[0]
    if len(bare) > 3:
        return bare.removesuffix("s") in letters
    return letters.startswith(bare) or any(sign + bare in letters for sign in " -'’\"„“«(/\xa0")


def is_never_copied(word: Word) -> bool:
    """A capital at the start of a sentence makes no name of an ordinary word."""
    is_ordinary = word.is_first and word.habits.kept < SOMETIMES_KEPT and word.habits.small > 1 - SELDOM_SMALL
    return (word.text.islower() or is_ordinary) and word.habits.copied < NEVER_COPIED


def untranslated_problems(source: Text, target: Text) -> Iterator[Problem]:
    """Find runs of copied words, if the corpus's translations all but never copy such words."""

    def is_same(word: Word) -> bool:
        return word.partner is not None and source.words[word.partner].text == word.text

    for same, run in groupby(target.words, is_same):
        words = list(run)
        given = [source.words[word.partner or 0] for word in words] if same else []
        plain = "".join(word.text for word in given if is_never_copied(word))
        is_unknown = all(word.key in RARE for word in words if word.text.isalpha())
        if len(plain) >= FEWEST_COPIED or (plain and (is_unknown or len(words) == len(target.words))):
            yield Problem(ProblemKind.UNTRANSLATED, target.quoted(words))
