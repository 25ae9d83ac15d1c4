"""Make new pairs from a small corpus, by putting one pair's phrase in the place of another's."""

import random
from collections import defaultdict
from collections.abc import Iterator

from hubmt.training.data.alignment import WORD, Aligner, Place, Text, apart, replaced

LONGEST, MOST_SWAPS = 3, 3  # Words in a phrase, and phrases in a pair.
GRAMMAR = 3  # Letters. A word this short is most often grammar, which fits nowhere else.


class Swaps:
    """A model that sees each pair dozens of times would otherwise learn it whole, and not its words."""

    def __init__(self, sample: list[Text], aligner: Aligner) -> None:
        self.aligner, found = aligner, defaultdict(set)
        for pair in sample:
            for _, phrase in self._phrases(pair, LONGEST):
                found[look(phrase)].add(phrase)
        # Each is listed once, so a rare word is drawn as often as a common one.
        self.by_look = {key: sorted(alike) for key, alike in found.items()}

    def _phrases(self, pair: Text, longest: int) -> Iterator[tuple[Place, Text]]:
        for here, there in self.aligner.align(*pair).phrases(longest):
            phrase = pair[0][slice(*here)], pair[1][slice(*there)]
            # A number, a placeholder or a bracket between the words may lie outside the other side's phrase.
            if all(len(text) > GRAMMAR and all(map(WORD.fullmatch, text.split())) for text in phrase):
                yield (here, there), phrase

    def swap(self, pair: Text, rng: random.Random) -> Text:
        phrases = dict(self._phrases(pair, rng.randint(1, LONGEST)))
        places = apart(rng.sample([*phrases], len(phrases)), rng.randint(1, MOST_SWAPS))
        choices = {place: self.by_look.get(look(phrases[place])) for place in places}
        return replaced(pair, [(place, rng.choice(alike)) for place, alike in choices.items() if alike])


def look(phrase: Text) -> tuple[bool, bool, str]:
    """A phrase with the same capitals and the same last letter most often fits the grammar."""
    source, target = phrase
    return source[0].isupper(), target[0].isupper(), target[-1]
