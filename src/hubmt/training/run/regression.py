"""Logistic regression, which fits the confidence and the detectors."""

import numpy as np

NEWTON_STEPS = 25


def logistic_regression(evidence: np.ndarray, aims: np.ndarray, prior: np.ndarray, pull: float) -> np.ndarray:
    """Take damped Newton steps. The aims run from 0 to 1. The weights are pulled toward the prior."""
    weights = np.zeros_like(prior)
    for _ in range(NEWTON_STEPS):
        chances = (1 + np.tanh(evidence @ weights / 2)) / 2
        gradient = evidence.T @ (chances - aims) + pull * (weights - prior)
        curvature = evidence.T * (chances * (1 - chances)) @ evidence + pull * np.eye(len(prior))
        weights -= np.linalg.solve(curvature, gradient) / 2
    return weights
