"""Compose sentences in a corpus's domain that are not in the corpus, for a model's card and demo.

A corpus may be private, so none of its sentences is published. These are strung together from runs of
words that several of its sentences share.
"""

import math
import random
from collections import Counter, defaultdict

import numpy as np
import regex

from hubmt.corpus.store import text_keys
from hubmt.text.markup import UNSPACED, marked_in

UNIT = regex.compile(rf" ?(?:(?=[{UNSPACED}])\X|[^\s{UNSPACED}]+)")
EXAMPLE_SAMPLE = 20_000  # Sentences to learn the runs from.
EXAMPLES, WALKS, LONGEST = 4, 400, 40
LEAST_SHARED = 3  # Different sentences that must hold a run of words.


def is_private(text: str) -> bool:
    """A number or an address can be private however often it occurs."""
    return bool(marked_in(text) or regex.search(r"[\d@#%$]", text))


def compose_examples(sentences: list[str], known: np.ndarray) -> list[str]:
    """Compose up to four that are likely, long and unlike each other. None has a key among the `known`."""
    split = [UNIT.findall(f" {text}") for text in dict.fromkeys(sentences) if not is_private(text)]
    usual = float(np.median([len(units) for units in split])) if split else 0
    examples: list[str] = []
    for context in (3, 2, 1):  # A longer context gives better grammar, but needs a larger corpus.
        walks = random_walks(split, context, usual)
        unseen = [text for text, old in zip(walks, np.isin(text_keys(walks), known), strict=True) if not old]
        for text in sorted(unseen, key=walks.__getitem__, reverse=True):
            units = set(UNIT.findall(f" {text}"))
            if all(len(units & set(UNIT.findall(f" {other}"))) < len(units) / 2 for other in examples):
                examples.append(text)
        if len(examples) > 1:
            break
    return examples[:EXAMPLES]


def random_walks(sentences: list[list[str]], context: int, usual: float) -> dict[str, float]:
    """Make texts of about the `usual` length, each with the mean logarithm of how common its runs are."""
    runs: Counter[tuple[str, ...]] = Counter()
    for units in sentences:
        padded = [*[""] * context, *units, ""]
        runs.update(dict.fromkeys(zip(*(padded[at:] for at in range(context + 1)), strict=False), 1))
    following: dict[tuple[str, ...], dict[str, int]] = defaultdict(dict)
    for run, count in runs.items():
        if count >= LEAST_SHARED:
            following[run[:-1]][run[-1]] = count
    rng, walks = random.Random(0), {}
    for _ in range(WALKS):
        walk, weight = [""] * context, 0.0
        while len(walk) < LONGEST and (options := following.get(tuple(walk[-context:]))):
            walk += rng.choices(list(options), list(options.values()))
            weight += math.log(options[walk[-1]])
            if not walk[-1]:
                if 0.7 * usual <= len(words := walk[context:-1]) <= 1.3 * usual:
                    walks["".join(words).strip()] = weight / len(words)
                break
    return walks
