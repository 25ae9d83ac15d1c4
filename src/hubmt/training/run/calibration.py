"""Fit a finished model's confidence to the chrF of its translations of the validation pairs."""

import random
from itertools import filterfalse
from typing import Any

import numpy as np
import regex

from hubmt.corpus.store import SIDES
from hubmt.scoring.metrics import composed
from hubmt.training.run.validation import Validator
from hubmt.translation.confidence import UNCALIBRATED, Evidence
from hubmt.translation.request import Request
from hubmt.translation.translator import Translator

FEWEST_PAIRS, QUICK_PAIRS, MOST_PAIRS = 100, 300, 2000
FOREIGN_SHARE = 0.1  # For each of two kinds of text that the model cannot read.
PRIOR = 0.05  # How hard the weights are drawn toward the uncalibrated ones, in sentences.
NEWTON_STEPS = 25


def calibration_cost(validator: Validator) -> float:
    """It is counted in validations, and is zero where there are too few pairs."""
    size = len(validator.corpus)
    return 0 if size < FEWEST_PAIRS else 1.5 * min(1, sample_size(validator) / size)


def sample_size(validator: Validator) -> int:
    return MOST_PAIRS if validator.recipe.length_penalty == "tuned" else QUICK_PAIRS


def calibrate(validator: Validator, model: Any) -> dict[str, dict[str, float]]:
    """Return the weights by "source target". The search is greedy, which is far quicker and ranks alike."""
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
    found = [result[0] for result in translator.run([*sources, *foreign], Request(1, split_sentences=False))]
    chrf = scorer.metrics["chrf"].sentence_score
    quality = [
        chrf(one.text, [target]).score / 100 for one, target in zip(found, composed(targets), strict=False)
    ]
    rows = [
        (one.hypothesis.evidence, aim)
        for one, aim in zip(found, quality + [0] * len(foreign), strict=True)
        if one.hypothesis and one.hypothesis.evidence
    ]
    evidence = np.array([row for row, _ in rows]).reshape(-1, len(Evidence._fields))
    weights = logistic_regression(evidence, np.array([aim for _, aim in rows]))
    return dict(zip(Evidence._fields, weights.round(4).tolist(), strict=True))


def jumbled(text: str, rng: random.Random) -> str:
    return regex.sub(r"\p{Ll}{2,}|\p{Lo}{2,}", lambda word: "".join(rng.sample(word[0], len(word[0]))), text)


def logistic_regression(evidence: np.ndarray, aims: np.ndarray) -> np.ndarray:
    """Take damped Newton steps. The aims may lie anywhere from 0 to 1."""
    prior = np.array([UNCALIBRATED.get(name, 0) for name in Evidence._fields])
    weights = np.zeros_like(prior)
    for _ in range(NEWTON_STEPS):
        chances = (1 + np.tanh(evidence @ weights / 2)) / 2
        gradient = evidence.T @ (chances - aims) + PRIOR * (weights - prior)
        curvature = evidence.T * (chances * (1 - chances)) @ evidence + PRIOR * np.eye(len(prior))
        weights -= np.linalg.solve(curvature, gradient) / 2
    return weights
