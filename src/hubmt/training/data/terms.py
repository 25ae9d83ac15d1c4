"""Teach a model to use a glossary, with aligned words in the place of one."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable

from hubmt.text.stand_ins import with_terms
from hubmt.training.data.alignment import WORD, Alignment, apart
from hubmt.translation.glossary import LONGEST_ENDING, SHORTEST_STEM

GRAMMAR_WORDS = 60  # A language's commonest words are no terms.
SWAPPED, UNINFLECTED = 0.25, 0.4  # Shares of the terms.


class TermTeacher:
    def __init__(self, targets: Iterable[str]) -> None:
        self.counts = Counter(word for text in targets for word in WORD.findall(text))
        self.grammar = {word.lower() for word, _ in self.counts.most_common(GRAMMAR_WORDS) if len(word) < 6}
        self.by_stem: dict[str, str] = {}  # The commonest form.
        self.by_look = defaultdict[tuple[bool, str], list[str]](list)
        for word, _ in self.counts.most_common():
            self.by_look[look(word)].append(word)
            for stem in stems(word):
                self.by_stem.setdefault(stem, word)

    def annotate(self, source: str, target: str, alignment: Alignment, rng: random.Random) -> tuple[str, str]:
        places = [
            (here, there)
            for here, there in alignment.phrases(rng.choice([1, 1, 2, 3]))
            if self.grammar.isdisjoint(
                edges := [target[slice(*there)].lower().split()[end] for end in (0, -1)]
            )
            and len(edges[1]) > 2
        ]
        terms, chosen = [], apart(rng.sample(places, len(places)), rng.choice([1, 1, 2, 2, 3, 5]))
        for here, (start, end) in sorted(chosen, key=lambda place: place[1], reverse=True):
            *words, last = target[start:end].split()
            if (kind := rng.random()) < SWAPPED:
                # A user's term is often not the usual one. A word that ends alike mostly fits the grammar.
                last = rng.choice(self.by_look.get(look(last), [last]))
                target = target[:start] + " ".join([*words, last]) + target[end:]
            elif kind < SWAPPED + UNINFLECTED:
                *words, last = map(self.base_form, [*words, last])
            first, *others = *words, last
            first = max(first, first.lower(), key=self.counts.__getitem__) if start == 0 else first
            terms.append((*here, " ".join([first, *others])))
        return with_terms(source, terms), target

    def base_form(self, word: str) -> str:
        """Guess the form that a glossary lists, for the model to inflect (Bergmanis and Pinnis, 2021)."""
        forms = [form for stem in stems(word) if len(form := self.by_stem.get(stem, word)) <= len(word)]
        return max(forms, key=self.counts.__getitem__, default=word)


def look(word: str) -> tuple[bool, str]:
    return word[0].isupper(), word[-LONGEST_ENDING:]


def stems(word: str) -> list[str]:
    return [word[:end] for end in range(max(SHORTEST_STEM, len(word) - LONGEST_ENDING), len(word) + 1)]
