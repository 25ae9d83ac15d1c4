"""Learn from a corpus which words translate which, and find the phrases of a pair that match."""

from collections import Counter, defaultdict
from itertools import chain
from typing import NamedTuple

import numpy as np
import regex

from hubmt.text.markup import UNSPACED_SIGN

WORD = regex.compile(r"(?<!\S)\p{L}(?:\S*[\p{L}\p{M}])?(?=\p{P}*(?!\S))")
DIVIDED = 0.6  # A script without spaces has been split into words if it has this share of the other side's.
ROUNDS = 5
MOST_CELLS = 8_000_000  # Pairs of words to learn from. This bounds the time and the memory.
LEAST_LINK, LEAST_GROWTH = 0.02, 0.1

Text = tuple[str, str]  # A source and its target.
Span = tuple[int, int]
Place = tuple[Span, Span]  # In the source, and in the target.


class Alignment(NamedTuple):
    source: list[Span]  # Where each word is.
    target: list[Span]
    links: list[tuple[int, int]]

    def phrase(self, first: int, last: int) -> Place | None:
        """Find what matches these source words, if no link leaves the two (Och and Ney, 2004)."""
        inside = [(here, there) for here, there in self.links if first <= here <= last]
        if not {first, last} <= {here for here, _ in inside}:
            return None
        start, end = min(there for _, there in inside), max(there for _, there in inside)
        if (
            sum(start <= there <= end for _, there in self.links) > len(inside)
            or end - start > last - first + 1
        ):
            return None
        return (self.source[first][0], self.source[last][1]), (self.target[start][0], self.target[end][1])

    def phrases(self, longest: int) -> list[Place]:
        """List the matching phrases of up to that many source words."""
        linked = sorted({here for here, _ in self.links})
        ends = ((first, last) for at, first in enumerate(linked) for last in linked[at : at + longest])
        return list(
            filter(None, (self.phrase(first, last) for first, last in ends if last - first < longest))
        )


class Aligner:
    """This is IBM model 1 (Brown et al., 1993), trained in both directions."""

    def __init__(self, pairs: list[Text]) -> None:
        sentences, cells = [], 0
        for pair in pairs:
            source, target = (["", *WORD.findall(text.lower())] for text in pair)  # "" is the empty word.
            if (cells := cells + len(source) * len(target)) > MOST_CELLS:
                break
            sentences.append((source, target))
        words, ids, lengths = zip(*map(numbered, zip(*sentences, strict=True)), strict=True)
        here, there = facing_places(*lengths)
        entries, entry_of = np.unique(ids[0][here] * len(words[1]) + ids[1][there], return_inverse=True)
        sources, targets = np.divmod(entries, len(words[1]))
        forward, backward = (chances(entry_of, *way) for way in ((there, sources), (here, targets)))

        # For two words, the chance of the target given the source, and of the source given the target.
        self.table = defaultdict[str, dict[str, tuple[float, float]]](dict)
        likely = (forward * backward >= LEAST_LINK) | (np.maximum(forward, backward) >= LEAST_GROWTH)
        counts = [side.sum() - len(side) for side in lengths]
        for side, numbers in enumerate((sources, targets)):
            if counts[side] < DIVIDED * counts[1 - side]:  # What looks like a word there is a whole clause.
                likely &= np.array([not UNSPACED_SIGN.search(word) for word in words[side]])[numbers]
        for one, other, *both in zip(
            *(x[likely].tolist() for x in (sources, targets, forward, backward)), strict=True
        ):
            self.table[words[0][one]][words[1][other]] = both[0], both[1]

    def align(self, source: str, target: str) -> Alignment:
        """Link the surest words first (Melamed, 2000). A neighbour may then join, as for a compound."""
        (ours, our_spans), (theirs, their_spans) = lone_words(source), lone_words(target)
        candidates: list[tuple[float, float, int, int, float, float]] = []
        for word, here in ours.items():
            known = self.table.get(word, {}) | ({word: (1, 1)} if len(word) > 3 else {})  # A name is copied.
            for other in known.keys() & theirs.keys():
                skew = abs(here / len(our_spans) - theirs[other] / len(their_spans))
                forward, backward = known[other]
                candidates.append((-forward * backward, skew, here, theirs[other], forward, backward))
        links: list[tuple[int, int]] = []
        taken: tuple[set[int], set[int]] = set(), set()
        for growing in (False, True):
            for doubt, _, here, there, forward, backward in sorted(candidates):
                free = here not in taken[0], there not in taken[1]
                if not growing:
                    fits = all(free) and -doubt >= LEAST_LINK
                elif free[0]:
                    fits = backward >= LEAST_GROWTH and (
                        (here - 1, there) in links or (here + 1, there) in links
                    )
                else:
                    beside = (here, there - 1) in links or (here, there + 1) in links
                    fits = free[1] and forward >= LEAST_GROWTH and beside
                if fits:
                    links.append((here, there))
                    taken[0].add(here)
                    taken[1].add(there)
        return Alignment(our_spans, their_spans, links)


def numbered(sentences: tuple[list[str], ...]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Return the different words, the whole text as their numbers, and each sentence's length."""
    numbers: dict[str, int] = {}
    ids = [numbers.setdefault(word, len(numbers)) for word in chain.from_iterable(sentences)]
    return list(numbers), np.array(ids), np.array(list(map(len, sentences)))


def facing_places(sources: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A cell is a source word and a target word of one pair. From lengths, find their places in the text."""
    widths = targets.repeat(sources)
    here = np.arange(sources.sum()).repeat(widths)
    row_starts = (targets.cumsum() - targets).repeat(sources) - (widths.cumsum() - widths)
    return here, np.arange(len(here)) + row_starts[here]


def chances(entry_of: np.ndarray, explained: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Estimate by expectation-maximisation. A cell has an entry and explains a token; an entry has a word."""
    table = np.ones(len(given))
    for _ in range(ROUNDS):
        shares = table[entry_of]
        counts = np.bincount(entry_of, shares / np.bincount(explained, shares)[explained])
        table = counts / np.bincount(given, counts)[given]
    return table


def lone_words(text: str) -> tuple[dict[str, int], list[Span]]:
    """Number the words that occur once, as only those can be linked safely, and say where every word is."""
    found = list(WORD.finditer(text))
    counts = Counter(words := [match[0].lower() for match in found])
    return {word: at for at, word in enumerate(words) if counts[word] == 1}, [one.span() for one in found]


def apart(places: list[Place], most: int) -> list[Place]:
    """Take the first few that do not overlap on either side."""
    chosen: list[Place] = []
    for place in places:
        sides = (side for other in chosen for side in zip(place, other, strict=True))
        if len(chosen) < most and all(one[1] < other[0] or other[1] < one[0] for one, other in sides):
            chosen.append(place)
    return chosen


def replaced(pair: Text, changes: list[tuple[Place, Text]]) -> Text:
    """Write each text in its place, on both sides, with a space between it and any word."""
    texts = list(pair)
    for side in (0, 1):
        for start, end, new in sorted(((*place[side], new[side]) for place, new in changes), reverse=True):
            before, after = texts[side][:start], texts[side][end:]
            texts[side] = (
                f"{before.rstrip()} {new}{' ' * (start == end and after[:1].isalnum())}{after}".lstrip(" ")
            )
    return texts[0], texts[1]
