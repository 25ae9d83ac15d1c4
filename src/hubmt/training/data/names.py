"""Teach a model to copy names and unknown words, by putting invented ones on both sides of a pair."""

import random
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import takewhile
from statistics import fmean
from typing import NamedTuple

import regex

from hubmt.text.orthography import script_of
from hubmt.training.data.alignment import WORD, Alignment, Place, Text, apart, replaced

CAPITALISED = regex.compile(r"(?<![\p{L}\p{M}])\p{Lu}[\p{Ll}\p{M}]{2,}+(?!\p{L})")
SHORTEST_STEM = 3  # Letters.
RARE = 2  # Times in the sample. A commoner word with a capital is often no name, such as "Monday".
FEWEST_NAMES = 10  # With fewer, a corpus does not show what it does with names.
LEAST_KEPT = 0.3  # Of the rare names. Many are translated in any corpus, as those of countries are.
MOST_VARIED = 0.08  # Of a name's translations, that differ from its usual one.
REAL, TWO_PARTS, FOREIGN_LETTER = 0.15, 0.25, 0.25  # Shares of the invented names.
UNKNOWN_WORD = 0.25  # Of the insertions.
INSERTED_EVERY = 50  # Characters of a source. It gets up to one more name for so many.
ALPHABETS = range(0x80, 0x2000)  # Code points.
NEIGHBOURS = 20  # Pairs of like length, on each side of a pair.


class SharedName(NamedTuple):
    source: str
    target: str
    stem: str


class NameTeacher:
    """It teaches only what a sample of the corpus does: to keep names, to inflect them, or neither."""

    def __init__(self, sample: list[Text]) -> None:
        sides = zip(*sample, strict=True)
        self.counts = [Counter(word for text in side for word in WORD.findall(text)) for side in sides]
        script, target_script = map(main_script, self.counts)
        self.known = {word.lower() for counts in self.counts for word in counts}
        self.words = sorted(word for word in self.known if word.isalpha() and script_of(word[0]) == script)
        letters = [one for one in map(chr, ALPHABETS) if one.isalpha() and script_of(one) == script]
        self.letters = [letter for letter in letters if letter.title() != letter] or letters  # Small ones.

        found = [(pair, names) for pair in sample if (names := list(self.shared_names(*pair)))]
        shared = [name for _, names in found for name in names]
        self.named = sorted((pair for pair, _ in found), key=lambda pair: len(pair[0]))
        self.names = sorted({name.source for name in shared if name.source == name.target})
        self.keeps = bool(self.words) and script == target_script and self._keeps_stems(sample)
        self.copies = self.keeps and not inflects(shared)

    def _keeps_stems(self, sample: list[Text]) -> bool:
        """Tell whether the rare names of one side are found on the other, and so are not respelt."""
        kept = [
            [
                word[:-1].lower() in pair[1 - side].lower()
                for pair in sample
                for word in CAPITALISED.findall(pair[side], pos=2)
                if self.counts[side][word] <= RARE and self._is_name(word, side)
            ]
            for side in (0, 1)
        ]
        # The side with fewer capitals shows the names, since German gives one to every noun.
        telling = min((side for side in kept if len(side) >= FEWEST_NAMES), key=len, default=None)
        return telling is None or fmean(telling) >= LEAST_KEPT

    def _is_name(self, word: str, side: int) -> bool:
        return word.lower() not in self.counts[side]

    def shared_names(self, source: str, target: str) -> Iterator[SharedName]:
        """Find the names that both sides have, perhaps with different endings."""
        ours, theirs = (
            [word for word in dict.fromkeys(CAPITALISED.findall(text)) if self._is_name(word, side)]
            for side, text in enumerate((source, target))
        )
        for word in ours:
            for other in [word] if word in theirs else theirs:
                stem = common_start(word, other)
                short, long = sorted([len(word) - len(stem), len(other) - len(stem)])
                # Where both have a long ending, they are more likely two words of one origin.
                if len(stem) >= SHORTEST_STEM and short <= 1 and long <= len(stem) - short:
                    yield SharedName(word, other, stem)

    def pair_like(self, source: str, target: str, rng: random.Random) -> Text:
        """Draw a pair that has a name, and is about as long as this one."""
        at = bisect(self.named, len(source), key=lambda pair: len(pair[0]))
        return rng.choice(self.named[max(0, at - NEIGHBOURS) : at + NEIGHBOURS] or [(source, target)])

    def swap(self, source: str, target: str, rng: random.Random) -> Text:
        """Give the names that both sides have another stem. Each keeps its ending, to teach inflection."""
        ours: dict[str, str] = {}
        theirs: dict[str, str] = {}
        for name in self.shared_names(source, target) if self.keeps else ():
            if name.source in ours or name.target in theirs:  # It is unclear which faces which.
                return source, target
            is_copy = self.copies and name.source == name.target
            # The last letters of a stem decide which endings it takes.
            stem = self.invent_name(rng) + ("" if is_copy else name.stem[-2:])
            ours[name.source] = stem + name.source.removeprefix(name.stem)
            theirs[name.target] = stem + name.target.removeprefix(name.stem)
        return (
            CAPITALISED.sub(lambda word: ours.get(word[0], word[0]), source),
            CAPITALISED.sub(lambda word: theirs.get(word[0], word[0]), target),
        )

    def insert(self, source: str, target: str, alignment: Alignment, rng: random.Random) -> Text:
        """Put names or unknown words in the place of rare words and their translations.

        Where names are inflected, that place might call for an ending. So there a name follows the word, as
        in "the village Fenwick".
        """
        places = [place for place in alignment.phrases(1) if place[0][1] - place[0][0] > SHORTEST_STEM]
        places.sort(key=lambda place: self.counts[0][source[slice(*place[0])]] * rng.random())
        changes: list[tuple[Place, Text]] = []
        for here, there in apart(places, rng.randint(1, 1 + len(source) // INSERTED_EVERY)):
            if not self.copies:
                name = self.invent_name(rng)
                ours, theirs = f"{source[slice(*here)]} {name}", f"{target[slice(*there)]} {name}"
            elif rng.random() < UNKNOWN_WORD:
                word, initials = self.invent_word(rng), (source[here[0]], target[there[0]])
                ours, theirs = (word.capitalize() if initial.isupper() else word for initial in initials)
            else:
                ours = theirs = self.invent_name(rng)
            changes.append(((here, there), (ours, theirs)))
        return replaced((source, target), changes)

    def invent_name(self, rng: random.Random) -> str:
        parts = (
            rng.choice(self.names)
            if self.names and rng.random() < REAL
            else self.invent_word(rng).capitalize()
            for _ in range(2 if rng.random() < TWO_PARTS else 1)
        )
        return rng.choice("   -").join(parts)

    def invent_word(self, rng: random.Random) -> str:
        """Join bits of the corpus's words, at times with a letter of their script that it may never use."""
        first, middle, last = rng.choices(self.words, k=3)
        word = first[: rng.randint(1, 5)] + middle[1 : rng.choice([1, 1, 3, 4])] + last[-rng.randint(2, 5) :]
        while self.letters and rng.random() < FOREIGN_LETTER:
            # Unicode has a script's usual letters first.
            at, letter = rng.randrange(len(word)), self.letters[int(len(self.letters) * rng.random() ** 4)]
            word = word[:at] + letter + word[at + 1 :]
        return word + first if word in self.known else word


def inflects(shared: list[SharedName]) -> bool:
    """Tell whether a name of either side usually faces several forms on the other."""
    forms = defaultdict[tuple[int, str], Counter[str]](Counter)
    for source, target, _ in shared:
        forms[0, source][target] += 1
        forms[1, target][source] += 1
    varied = [1 - max(one.values()) / one.total() for one in forms.values() if one.total() > 1]
    return bool(varied) and fmean(varied) > MOST_VARIED


def common_start(one: str, other: str) -> str:
    return "".join(ours for ours, _ in takewhile(lambda two: two[0] == two[1], zip(one, other, strict=False)))


def main_script(words: Counter[str]) -> str:
    scripts = Counter(script_of(word[0]) for word in words)
    return max(scripts, key=scripts.__getitem__, default="")
