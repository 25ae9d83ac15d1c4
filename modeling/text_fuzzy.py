"""Find the stored sentence that is most like a new one: its fuzzy match."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

LEAST_SIMILARITY = 0.4
MOST_VOTES, CANDIDATES = 1000, 8  # They bound the work for a sentence, however many are stored.


def features(text: str) -> list[str]:
    """List its different words, and pairs of neighbouring words."""
    words = re.findall(r"\w+", text.casefold())
    return list(dict.fromkeys([*words, *map(" ".join, pairwise(words))]))


class FuzzyIndex:
    def __init__(self, sentences: Sequence[str]) -> None:
        self.sentences, self.rows = sentences, defaultdict[str, list[int]](list)
        for row, sentence in enumerate(sentences):
            for feature in features(sentence):
                self.rows[feature].append(row)

    def nearest(self, text: str) -> int | None:
        """Return the row of another sentence that is alike enough. The rarest features choose candidates."""
        own, votes, room = features(text), Counter[int](), MOST_VOTES
        for rows in sorted(filter(None, map(self.rows.get, own)), key=len):
            votes.update(rows[:room])
            if (room := room - len(rows)) <= 0:
                break
        scores, wanted = {}, set(own)
        for row, _ in votes.most_common(CANDIDATES):
            if self.sentences[row] != text:
                other = features(self.sentences[row])
                scores[row] = 2 * len(wanted.intersection(other)) / (len(own) + len(other))  # Dice (1945).
        best = max(scores, key=scores.__getitem__, default=None)
        return best if best is not None and scores[best] >= LEAST_SIMILARITY else None
