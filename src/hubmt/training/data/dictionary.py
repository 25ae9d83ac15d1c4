"""Read a word list as one pair for each sense, and teach its words inside the corpus's sentences."""

import random
from collections import Counter, defaultdict
from itertools import accumulate

import regex

from hubmt.corpus.cache import cached_corpus
from hubmt.corpus.store import Corpus
from hubmt.messages import HubmtError
from hubmt.training.data.alignment import Alignment, Text, apart, replaced

# A note in brackets, as in "bank (of a river)" and "Ufer {n}", or an optional ending, as in "Lehrer(in)".
NOTE = regex.compile(r"(?<!\S)(?:\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\})|(?<=\w)\(\w+\)")
BETWEEN_SENSES = regex.compile(r"[;；؛|]|\s/\s|(?<!\S)\d\d?[.)]\s(?<=^1[.)]\s.*)")
COMMA = regex.compile(r"(?<!\d)[,，、،]|,(?!\d)")
LEARNED = 5  # A word that the sample has this often needs no entry, and its other senses would mislead.
ENDING = 1  # Letters. An entry stands in for a word that ends alike, which most often fits the grammar.


def senses(headword: str, translations: str) -> list[Text]:
    """Divide a row such as `couch`, `Sofa; Quecke (Gras)`. A comma divides too, but not inside a phrase."""
    sides = [BETWEEN_SENSES.split(NOTE.sub("", text)) for text in (headword, translations)]
    if not COMMA.search(headword):
        longest = len(headword.split()) + 1
        divided = (COMMA.split(sense) for sense in sides[1])
        sides[1] = [
            one
            for sense, parts in zip(sides[1], divided, strict=True)
            for one in (
                parts if all(len(part.split()) <= longest for part in parts) and longest < 4 else [sense]
            )
        ]
    sources, targets = ([" ".join(one.split()) for one in side if one.strip()] for side in sides)
    return [(source, target) for source in sources for target in targets]


def in_senses(words: Corpus) -> Corpus:
    """The word list is for a single pair of languages."""
    rows = ((line, *sense) for line, *entry in words.rows() for sense in senses(*entry))
    if not (divided := cached_corpus("senses", words.fingerprint, rows, words.languages[0])):
        raise HubmtError("--dictionary has only notes in brackets on one side. Check which columns are read.")
    return divided


class Dictionary:
    """It puts entries in the place of a pair's own words (after Fadaee et al., 2017)."""

    def __init__(self, entries: list[Text], counts: list[Counter[str]], grammar: set[str]) -> None:
        """`counts` has the words of each side of the corpus's sample."""
        self.counts, self.grammar = counts, grammar
        self.by_look = defaultdict[tuple[bool, str], list[Text]](list)
        for entry in entries:
            if self.counts[0][entry[0]] < LEARNED:
                self.by_look[look(entry[1])].append(entry)
        self.chances = {key: list(accumulate(map(self._worth, alike))) for key, alike in self.by_look.items()}

    def _worth(self, entry: Text) -> float:
        """Guess how often text needs an entry. Common words are short, and some occur in the corpus."""
        met = sum(counts[word] > 0 for counts, word in zip(self.counts, entry, strict=True))
        return 5**met / max(8, len(entry[0]) + len(entry[1])) ** 3

    def substitute(self, source: str, target: str, alignment: Alignment, rng: random.Random) -> Text:
        places = [
            place for place in alignment.phrases(1) if target[slice(*place[1])].lower() not in self.grammar
        ]
        changes = []
        for here, there in apart(rng.sample(places, len(places)), rng.choice([1, 2, 3])):
            if here[0] and there[0] and (key := look(target[slice(*there)])) in self.chances:
                changes.append(
                    ((here, there), rng.choices(self.by_look[key], cum_weights=self.chances[key])[0])
                )
        return replaced((source, target), changes)


def look(word: str) -> tuple[bool, str]:
    """Where nouns have a capital, that tells them. Elsewhere the ending is a sign of a word's class."""
    return (True, "") if word[0].isupper() else (False, word[-ENDING:])
