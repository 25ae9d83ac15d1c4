"""Find the corrections that share most with a sentence, and tell which words go together in them."""

import heapq
import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice, pairwise

import regex

from hubmt.text.markup import UNSPACED

WORD = regex.compile(rf"[{UNSPACED}]|[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+", regex.V1)
ACCELERATOR = regex.compile(r"[&_~](?=\p{Ll})")
STEM = 5  # Source words that open with these many letters in common count as one.
NEWEST = 100  # Of the corrections that have a term, only these are looked at.
DECAY = 0.5  # What is left of a term's worth each time that a chosen correction has it.

TextPair = tuple[str, str]


def words_of(text: str) -> list[str]:
    return WORD.findall(ACCELERATOR.sub("", unicodedata.normalize("NFC", text).casefold()))


def stems_of(text: str) -> list[str]:
    return [word[:STEM] for word in words_of(text)]


def terms_of(stems: list[str]) -> dict[str, None]:
    """Give each stem, and each two in a row, once and in order."""
    return dict.fromkeys([*stems, *map(" ".join, pairwise(stems))])


class Index:
    """A correction's number says how new it is. A later one for a source replaces the earlier."""

    def __init__(self) -> None:
        self.pairs: dict[int, TextPair] = {}
        self.numbers: dict[str, int] = {}  # By source.
        self.added = 0
        # The numbers of the corrections that have a source term or a target word, oldest first.
        self.by_term = defaultdict[str, dict[int, None]](dict)
        self.by_word = defaultdict[str, dict[int, None]](dict)

    def add(self, source: str, target: str) -> None:
        if (earlier := self.numbers.get(source)) is not None:
            for numbers in self._entries(*self.pairs.pop(earlier)):
                del numbers[earlier]
        self.pairs[self.added], self.numbers[source] = (source, target), self.added
        for numbers in self._entries(source, target):
            numbers[self.added] = None
        self.added += 1

    def _entries(self, source: str, target: str) -> list[dict[int, None]]:
        terms, words = terms_of(stems_of(source)), set(words_of(target))
        return [*(self.by_term[term] for term in terms), *(self.by_word[word] for word in words)]

    def worth(self, term: str) -> float:
        """A rare term says more. So does a long one, which tells while there is still little to count."""
        rarity = math.log((len(self.pairs) + 10) / (len(self.by_term.get(term, ())) + 1))
        return rarity * (0.4 if " " in term else min(len(term.encode()), STEM) / STEM)

    def total_worth(self, terms: Iterable[str]) -> float:
        return math.fsum(map(self.worth, terms))

    def similar(self, text: str, most: int, room: float = math.inf) -> list[int]:
        """Choose corrections that cover the text's terms between them (Biçici and Yuret, 2011).

        After the first, each has to fit in the `room`, in characters.
        """
        worth = {term: self.worth(term) for term in terms_of(stems_of(text)) if self.by_term.get(term)}
        shared = defaultdict[int, list[str]](list)
        for term in worth:
            for number in islice(reversed(self.by_term[term]), NEWEST):
                shared[number].append(term)

        def score(number: int) -> tuple[float, int]:
            surplus = max(1.0, len(self.pairs[number][0]) / len(text))
            age = math.log(self.added - number)
            return sum(map(worth.__getitem__, shared[number])) / surplus**0.3 / (1 + 0.05 * age), number

        # A score can only fall, so one that is still the best when taken anew is the best of all.
        heap = [(-score(number)[0], -number) for number in shared]
        heapq.heapify(heap)
        chosen: list[int] = []
        while heap and len(chosen) < most:
            number = -heapq.heappop(heap)[1]
            if (size := sum(map(len, self.pairs[number]))) > room and chosen:
                continue
            if heap and (entry := (-score(number)[0], -number)) > heap[0]:
                heapq.heappush(heap, entry)
                continue
            chosen.append(number)
            room -= size
            for term in shared[number]:
                worth[term] *= DECAY
        return chosen

    def together(self, stem: str, word: str) -> tuple[int, int, int]:
        """Count the corrections that have both the source's stem and the target's word, and each of them."""
        one, other = self.by_term.get(stem, {}), self.by_word.get(word, {})
        return len(one.keys() & other.keys()), len(one), len(other)
