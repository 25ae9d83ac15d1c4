"""Estimate how good a translation is, from the model's own score and the look of the two texts."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import regex

from hubmt.engines.backend import Hypothesis

WORD = regex.compile(r"\p{L}{2,}")
USUAL_LENGTHS = 0.25  # As a logarithm: how much shorter or longer than its source a sound translation may be.
RIVALS = 5  # So many hypotheses of a search are compared and checked.
USUAL_DISAGREEMENT, USUAL_ENTROPY = 0.15, 1.0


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
    disagreement: float  # With the search's other hypotheses. A model that has many ways to say it is unsure.
    entropy: float  # Of their probabilities.
    source_unmatched: float  # The share of the words that the other text does not account for.
    target_unmatched: float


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
    source: str,
    hypotheses: Sequence[Hypothesis],
    pieces: tuple[int, int],
    unmatched: Sequence[float],
    beams: int,
) -> Evidence:
    """It is for the first of the hypotheses."""
    target, score, finished = hypotheses[0][:3]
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
        *(rivalry(hypotheses[:RIVALS], pieces[1] + 1) if beams > 1 else (0, 0)),
        *unmatched,
    )


def rivalry(hypotheses: Sequence[Hypothesis], tokens: int) -> tuple[float, float]:
    """Give the disagreement and the entropy, less their usual values.

    A hypothesis counts by its probability, so it matters little whether an engine drops the unlikely ones.
    """
    best = hypotheses[0]
    odds = [math.exp(min(0, one.score - best.score) * tokens) for one in hypotheses]
    shares = [one / sum(odds) for one in odds]
    rivals = zip(shares[1:], hypotheses[1:], strict=True)
    disagreement = sum(share * (1 - likeness(best.text, one.text)) for share, one in rivals)
    entropy = -sum(share * math.log(share) for share in shares if share)
    return disagreement - USUAL_DISAGREEMENT, entropy - USUAL_ENTROPY


def likeness(one: str, other: str) -> float:
    """Give the share of the runs of four characters that both have."""
    ours, theirs = (
        {text[at : at + 4] for at in range(len(text) - 3)} for text in (f" {one}   ", f" {other}   ")
    )
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


def confidence(evidence: Evidence, weights: Mapping[str, float]) -> float:
    total = sum(weights.get(name, 0) * value for name, value in evidence._asdict().items())
    return (1 + math.tanh(total / 2)) / 2
