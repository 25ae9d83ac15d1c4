"""Fit the detectors of missing, added and changed words, on held-out pairs and on damaged copies of them."""

import random

import numpy as np

from hubmt.training.run.regression import logistic_regression
from hubmt.translation.check_words import FEWEST_WORDS, aligned, features
from hubmt.translation.lexicon import WORD, Lexicon

Pair = tuple[str, str]
FALSE_ALARMS = {"missing": 0.015, "added": 0.02, "changed": 0.005}  # The most, as a share of sound pairs.
MISSES = 0.015  # A detector that would miss less of the damage is made less eager.
MOST_UNLINKED = 0.45  # Of the words of a pair that stands for unfamiliar text.
FEWEST_PAIRS, PRIOR = 50, 0.3


def fit_detectors(lexicon: Lexicon, held_out: list[Pair], valid: list[Pair]) -> dict[str, list[float]]:
    """The `valid` pairs may be unlike the training pairs, so false alarms are limited on both."""
    held_out, valid = (
        [pair for pair in pairs if min(len(WORD.findall(text)) for text in pair) >= FEWEST_WORDS]
        for pairs in (held_out, valid)
    )
    if len(pairs := held_out + valid) < FEWEST_PAIRS:  # As in a word list.
        return {}
    rng, detectors = random.Random(0), {}
    sound = np.array([features(*aligned(lexicon, *pair)) for pair in pairs])
    parts = [part for part in np.split(sound, [len(held_out)]) if len(part) >= FEWEST_PAIRS] or [sound]
    long = [joined(rng.choice(pairs), rng.choice(pairs)) for _ in range(len(pairs) // 2)]
    sound_long = [unfamiliar(lexicon, pair, rng) for pair in long]
    for name, false_alarms in FALSE_ALARMS.items():
        copies = (damaged(name, pair, rng.choice(pairs), rng) for pair in pairs)
        harmed = np.array([features(*aligned(lexicon, *pair)) for pair in copies])
        copies = (damaged(name, pair, rng.choice(pairs), rng) for pair in long)
        # One changed word looks like an unfamiliar one.
        harmed_long = [unfamiliar(lexicon, pair, rng) for pair in copies if name != "changed"]
        rows = np.array([*sound, *sound_long, *harmed, *harmed_long])
        aims = np.arange(len(rows)) >= len(pairs) + len(long)
        weights = logistic_regression(rows, aims, np.zeros(rows.shape[1]), PRIOR)
        limits = [np.quantile(part @ weights, 1 - false_alarms) for part in parts]
        weights[0] -= max(*limits, np.quantile(harmed @ weights, MISSES))
        detectors[name] = weights.round(3).tolist()
    return detectors


def joined(one: Pair, other: Pair) -> Pair:
    return f"{one[0].rstrip('.')}, {other[0]}", f"{one[1].rstrip('.')}, {other[1]}"


def unfamiliar(lexicon: Lexicon, pair: Pair, rng: random.Random) -> list[float]:
    """Give its features with some links cut. Text unlike the corpus has fewer, all along both sides."""
    (source, target), share = aligned(lexicon, *pair), rng.uniform(0, MOST_UNLINKED)
    for word in source.words:
        if word.partner is not None and rng.random() < share:
            word.cover = target.words[word.partner].cover = 0
    return features(source, target)


def damaged(name: str, pair: Pair, other: Pair, rng: random.Random) -> Pair:
    """Words are missing if the target loses some or the source gains some, and added the other way round."""
    source, target = pair
    if name == "changed":
        return source, replaced(target, other[1], rng)
    if name == "missing":
        return (source, cut(target, rng)) if rng.random() < 0.6 else (extended(source, other[0], rng), target)
    return (cut(source, rng), target) if rng.random() < 0.3 else (source, extended(target, other[1], rng))


def stretch(text: str, size: int, rng: random.Random) -> tuple[int, int]:
    """Choose so many words in a row, most often at either end."""
    words = list(WORD.finditer(text))
    last = max(0, len(words) - size)
    chosen = words[rng.choice([0, last, rng.randint(0, last)]) :][:size]
    return chosen[0].start(), chosen[-1].end()


def cut(text: str, rng: random.Random) -> str:
    start, end = stretch(text, round(len(WORD.findall(text)) * rng.uniform(0.3, 0.6)), rng)
    return " ".join((text[:start] + text[end:]).split())


def extended(text: str, other: str, rng: random.Random) -> str:
    """The new words may repeat the text's own."""
    other = text if rng.random() < 0.15 else other
    words, joint = other[slice(*stretch(other, rng.randint(3, 9), rng))], rng.choice([" ", ", ", ". "])
    start, end = stretch(text, 1, rng)
    return text[:end] + joint + words + text[end:] if start else words + joint + text


def replaced(text: str, other: str, rng: random.Random) -> str:
    start, end = stretch(text, size := rng.choice([1, 2, 3, 99]), rng)
    return text[:start] + other[slice(*stretch(other, size, rng))] + text[end:]
