"""Estimate how good a translation is, from the model's own score and the look of the two texts."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import regex

WORD = regex.compile(r"\p{L}{2,}")
USUAL_LENGTHS = 0.25  # As a logarithm: how much shorter or longer than its source a sound translation may be.


class Evidence(NamedTuple):
    """The confidence is a logistic function of these. A run fits their weights on its validation pairs."""

    bias: float
    score: float  # The mean log-probability of a token.
    probability: float
    surprise: float  # It grows with the whole translation's improbability.
    length: float
    source_pieces: float  # For each character. Text in another language, or from another domain, needs more.
    target_pieces: float  # So does an invented word.
    too_short: float  # Content may have been dropped.
    too_long: float
    copied: float  # The share of the words, but for names, that came out unchanged. Twice that if all did.
    unfinished: float


# For a model that has no weights of its own. Pieces are left out, as each vocabulary has its own scale.
UNCALIBRATED = {
    "bias": 1.6,
    "score": 1.8,
    "too_short": -1.5,
    "too_long": -1.0,
    "copied": -1.5,
    "unfinished": -2.0,
}


def gather_evidence(
    source: str, target: str, pieces: tuple[int, int], score: float, finished: bool
) -> Evidence:
    words, written = WORD.findall(source), set(WORD.findall(target))
    ratio, score = math.log((len(target) + 5) / (len(source) + 5)), max(-5.0, score)
    return Evidence(
        1.0,
        score,
        math.exp(score),
        math.log1p(-min(0, score) * (pieces[1] + 1)),
        math.log1p(pieces[0]),
        math.log((pieces[0] + 1) / (len(source) + 4)),
        math.log((pieces[1] + 1) / (len(target) + 4)),
        max(0, -ratio - USUAL_LENGTHS / 2),
        max(0, ratio - USUAL_LENGTHS),
        (
            2 * len(words)
            if source == target
            else sum(word in written and not word.istitle() for word in words)
        )
        / (len(words) + 1),
        float(not finished),
    )


def confidence(evidence: Evidence, weights: Mapping[str, float]) -> float:
    total = sum(weights.get(name, 0) * value for name, value in evidence._asdict().items())
    return (1 + math.tanh(total / 2)) / 2
