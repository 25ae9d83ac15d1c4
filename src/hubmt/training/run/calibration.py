"""Fit a finished model's confidence to the chrF of its translations of the validation pairs."""

import random
from itertools import filterfalse
from typing import Any

import numpy as np
import regex

from hubmt.corpus.store import SIDES
from hubmt.scoring.metrics import composed
from hubmt.text.segment import DOUBTFUL
from hubmt.training.run.regression import logistic_regression
from hubmt.training.run.validation import Validator
from hubmt.translation.confidence import UNCALIBRATED, Evidence
from hubmt.translation.request import Request
from hubmt.translation.translator import Translator

FEWEST_PAIRS, QUICK_PAIRS, MOST_PAIRS = 100, 300, 2000
FOREIGN_SHARE = 0.1  # For each of two kinds of text that the model cannot read.
BEAM_COST = 3  # Of the pairs and the foreign text with beams, in greedy validations.
FALSE_DOUBTS = 0.125  # Of the better half of the translations.
# Whatever the model, a translation with less estimated chrF than the first is doubted, and with more than
# the second is not.
DOUBT_LIMITS = 0.25, 0.65
PRIOR = 0.05  # How hard the weights are drawn toward the uncalibrated ones, in sentences.


def calibration_cost(validator: Validator) -> float:
    """It is counted in validations, and is zero where there are too few pairs."""
    size = len(validator.corpus)
    return 0 if size < FEWEST_PAIRS else BEAM_COST * min(1, sample_size(validator) / size)


def sample_size(validator: Validator) -> int:
    return MOST_PAIRS if validator.recipe.length_penalty == "tuned" else QUICK_PAIRS


def calibrate(validator: Validator, model: Any) -> dict[str, dict[str, float]]:
    """Return the weights by "source target"."""
    translator = validator.translator(model)
    size = max(FEWEST_PAIRS, sample_size(validator) // len(validator.sets))
    weights = {}
    for pair, valid in validator.sets.items():
        if len(valid.corpus) >= FEWEST_PAIRS:
            own, (sources, targets) = translator.between(*pair), map(valid.corpus.sample(size).column, SIDES)
            weights[" ".join(own.pair)] = fit(own, sources, targets, valid.scorer)
    return weights


def fit(translator: Translator, sources: list[str], targets: list[str], scorer: Any) -> dict[str, float]:
    """Beside the real pairs go some that deserve 0: the target's own text, and sources with jumbled words."""
    rng, number = random.Random(0), round(FOREIGN_SHARE * len(sources))
    foreign = [*rng.sample(targets, number), *(jumbled(text, rng) for text in rng.sample(sources, number))]
    foreign = list(filterfalse(set(sources).__contains__, foreign))
    found = [result[0] for result in translator.run([*sources, *foreign], Request(split_sentences=False))]
    chrf = scorer.metrics["chrf"].sentence_score
    quality = [
        chrf(one.text, [target]).score / 100 for one, target in zip(found, composed(targets), strict=False)
    ]
    rows = [
        (one.hypothesis.evidence, aim, bool(one.problems))
        for one, aim in zip(found, quality + [0] * len(foreign), strict=True)
        if one.hypothesis and one.hypothesis.evidence
    ]
    if not rows:
        return UNCALIBRATED
    evidence, aims, flawed = map(np.array, zip(*rows, strict=True))
    weights = fitted_weights(evidence, aims, flawed, np.quantile(quality, [0.2, 0.5]))
    return dict(zip(Evidence._fields, weights.round(4).tolist(), strict=True))


def fitted_weights(
    evidence: np.ndarray, chrf: np.ndarray, flawed: np.ndarray, borders: np.ndarray
) -> np.ndarray:
    """`borders` has the chrF under which the worst fifth lie, and that from which the better half do."""
    worst, better = borders
    prior = np.array([UNCALIBRATED.get(name, 0) for name in Evidence._fields])
    # First tell those two apart, then bring that to the scale of chrF, and last move the line of doubt.
    ranks = np.interp(chrf, [min(worst, better * 0.8), better + 1e-6], [0, 1])
    weights = logistic_regression(evidence, ranks, prior, PRIOR)
    odds = np.column_stack([evidence[:, 0], evidence @ weights])
    bias, scale = logistic_regression(odds, chrf, np.array([0.0, 1.0]), PRIOR)
    weights *= scale
    weights[0] += bias
    sound = np.where(flawed, -99, evidence @ weights)[chrf >= min(better, chrf.max())]
    lowest, highest = map(log_odds, DOUBT_LIMITS)
    line = np.clip(np.quantile(sound, FALSE_DOUBTS), lowest, highest)
    weights[0] += log_odds(DOUBTFUL) - line
    return weights


def log_odds(chance: float) -> float:
    return float(np.log(chance / (1 - chance)))


def jumbled(text: str, rng: random.Random) -> str:
    return regex.sub(r"\p{Ll}{2,}|\p{Lo}{2,}", lambda word: "".join(rng.sample(word[0], len(word[0]))), text)
