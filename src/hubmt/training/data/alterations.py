"""Make pairs more like real text: with names, typing slips, items to copy, markup, terms, and any length."""

import random
import unicodedata
from collections import Counter
from functools import cached_property

import regex

from hubmt.text.closing import closing_kind, follow_closing_mark, last_stop
from hubmt.text.stand_ins import STAND_INS
from hubmt.training.data.alignment import WORD, Aligner, Place, Text, apart, replaced
from hubmt.training.data.dictionary import Dictionary
from hubmt.training.data.names import NameTeacher
from hubmt.training.data.swaps import Swaps
from hubmt.training.data.terms import TermTeacher

SIGNS = regex.compile(r"\p{P}+(?!\S)|(?<!\S)\p{P}+")
COMMA = regex.compile(r"[,،、，] ?")
SHORTEST_SLIP = 4  # Letters. A slip in a shorter word often makes another word.
NAMED_PAIRS_BOOST = 5  # Pairs that have a name are drawn this many times as often as they occur.
LISTED_EVERY = 25  # Characters of a source, which take about as many tokens as a name does.
SET_PHRASE = 3  # Words, at most.


class Alterations:
    """They go by what a sample of the pairs with one target language shows, and by a dictionary's entries."""

    def __init__(self, sample: list[Text], entries: list[Text]) -> None:
        self.sample, self.entries = sample, entries

    @cached_property
    def aligner(self) -> Aligner:
        return Aligner(self.sample)

    @cached_property
    def terms(self) -> TermTeacher:
        return TermTeacher(target for _, target in self.sample)

    @cached_property
    def names(self) -> NameTeacher:
        return NameTeacher(self.sample)

    @cached_property
    def dictionary(self) -> Dictionary:
        return Dictionary(self.entries, self.names.counts, self.terms.grammar)

    @cached_property
    def swaps(self) -> Swaps:
        return Swaps(self.sample, self.aligner)

    @cached_property
    def set_phrases(self) -> list[Text]:
        return [pair for pair in self.sample if max(len(text.split()) for text in pair) <= SET_PHRASE]

    @cached_property
    def commas(self) -> list[str]:
        counts = (Counter(COMMA.findall("".join(side))) for side in zip(*self.sample, strict=True))
        return [max(count, key=count.__getitem__, default=", ") for count in counts]

    def add_noise(self, source: str, target: str, rng: random.Random) -> Text:
        """Put the source in lower case, or drop its full stop or all its punctuation, or do both.

        The target closes as the source does. A model that is taught both ways pads a heading's last word.
        """
        unstopped = rng.choice([source[: last_stop(source)], SIGNS.sub("", source)])
        noisy = rng.choice([source.lower(), unstopped, unstopped.lower()]) or source
        closes_alike = closing_kind(noisy) == closing_kind(source)
        return noisy, target if closes_alike else follow_closing_mark(target, noisy, free_marks="")

    def add_slips(self, source: str, target: str, rng: random.Random) -> Text:
        """Mistype a few words of the source. One that the target copies is spared, as a name must be."""
        copied = target.lower()
        words = [
            word
            for word in WORD.finditer(source)
            if len(word[0]) >= SHORTEST_SLIP and word[0].lower() not in copied
        ]
        chosen = rng.sample(words, min(len(words), rng.randint(1, 1 + len(words) // 4)))
        for word in sorted(chosen, key=lambda word: -word.start()):
            source = source[: word.start()] + mistyped(word[0], source, rng) + source[word.end() :]
        return source, target

    def add_names(self, source: str, target: str, rng: random.Random) -> Text:
        """Most pairs have no name. One is put in, or else a pair that has one takes their place."""
        names = self.names
        if not names.keeps or any(names.shared_names(source, target)):
            return names.swap(source, target, rng)
        if rng.random() > min(0.5, NAMED_PAIRS_BOOST * len(names.named) / len(self.sample)):
            return names.insert(source, target, self.aligner.align(source, target), rng)
        return names.swap(*names.pair_like(source, target, rng), rng)

    def list_names(self, source: str, target: str, rng: random.Random) -> Text:
        """Give names alone in the pair's place. In sentences they are too few to teach a short run."""
        if not self.names.keeps:
            return source, target
        names = [self.names.invent_name(rng) for _ in range(rng.randint(1, 1 + len(source) // LISTED_EVERY))]
        return self.commas[0].join(names), self.commas[1].join(names)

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
        return self.terms.annotate(source, target, self.aligner.align(source, target), rng)

    def add_entries(self, source: str, target: str, rng: random.Random) -> Text:
        return self.dictionary.substitute(source, target, self.aligner.align(source, target), rng)

    def swap_phrases(self, source: str, target: str, rng: random.Random) -> Text:
        return self.swaps.swap((source, target), rng)

    def take_phrases(self, source: str, target: str, rng: random.Random) -> list[Text]:
        """Give what people ask for by itself: the pair's words and phrases, a set phrase, and a name."""
        places = self.aligner.align(source, target).phrases(rng.choice([1, 1, 2, SET_PHRASE]))
        phrases = [
            (source[slice(*here)], target[slice(*there)])
            for here, there in apart(rng.sample(places, len(places)), len(places))
        ]
        phrases = [pair for pair in phrases if pair[1].split()[-1].lower() not in self.terms.grammar]
        if self.names.keeps and rng.random() < 0.3:
            phrases.append((self.names.invent_name(rng),) * 2)
        if rng.random() < 0.5:  # As a heading or a sentence.
            marks = [text[last_stop(text) :] for text in (source, target)] if rng.random() < 0.6 else ["", ""]
            phrases = [
                (capitalised(ours) + marks[0], capitalised(theirs) + marks[1]) for ours, theirs in phrases
            ]
        return phrases + rng.sample(self.set_phrases, min(len(self.set_phrases), rng.randint(0, 1)))

    def join(self, pairs: list[Text], rng: random.Random) -> Text:
        """Make one long pair: of sentences in a row, or of clauses with commas between them."""
        sides = list(zip(*pairs, strict=True))
        if rng.random() < 0.3 and all(last_stop(text) < len(text) for side in sides for text in side):
            source, target = (comma[1:].join(side) for side, comma in zip(sides, self.commas, strict=True))
            return source, target
        source, target = (
            comma.join(as_clauses(side, counts))
            for side, comma, counts in zip(sides, self.commas, self.names.counts, strict=True)
        )
        return source, target


def as_clauses(sentences: tuple[str, ...], counts: Counter[str]) -> list[str]:
    """Only the first keeps its capital, unless that is a name's, and only the last its closing mark."""

    def continued(text: str) -> str:
        word = WORD.match(text)
        return text[0].lower() + text[1:] if word and counts[word[0].lower()] else text

    clauses = [sentences[0], *map(continued, sentences[1:])]
    return [*(text[: last_stop(text)] for text in clauses[:-1]), clauses[-1]]


def capitalised(text: str) -> str:
    return text[:1].title() + text[1:]


def mistyped(word: str, sentence: str, rng: random.Random) -> str:
    """Drop, double, swap or change a letter after the first, or leave out the accents."""
    at, other = rng.randrange(1, len(word) - 1), rng.choice([*filter(str.isalpha, sentence)]).lower()
    start, letter, following, end = word[:at], word[at], word[at + 1], word[at + 2 :]
    middles = [following, letter * 2 + following, following + letter, other + following]
    slips = [start + middle + end for middle in middles]
    plain = regex.sub(r"(?<=\p{LC})\p{Mn}+", "", unicodedata.normalize("NFD", word))
    return rng.choice([*slips, *[plain] * 2 * (unicodedata.normalize("NFC", plain) != word)])


def borders(place: Place) -> list[Place]:
    """Give the empty places before and after it."""
    return [((place[0][end],) * 2, (place[1][end],) * 2) for end in (0, 1)]


def spliced(pair: Text, places: list[Place], items: list[str]) -> Text:
    """Put the items into the places, in the order of the source."""
    return replaced(pair, [(place, (item, item)) for place, item in zip(sorted(places), items, strict=False)])
