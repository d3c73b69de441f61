"""Scores as probabilities and decisions, both set on the validation window."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, precision_recall_curve

DECIMALS = 6
"""A million distinct probabilities at most, so a window of any size is measured exactly from counts."""


@dataclass(frozen=True)
class Calibration:
    """Platt scaling."""

    slope: float
    intercept: float

    @classmethod
    def fit(cls, scores: np.ndarray, y: np.ndarray) -> Self:
        fitted = LogisticRegression(C=10, solver="newton-cholesky", tol=1e-8).fit(scores[:, None], y)
        return cls(float(fitted.coef_[0, 0]), float(fitted.intercept_[0]))

    def drawn_towards(self, rate: float, y: np.ndarray) -> Self:
        """Move the click rate of `y`, which this was fitted on, to `rate`: but only by one standard error.

        So a small window passes less of its luck on, and a real change in the rate is still followed.
        """
        error = y.std() / np.sqrt(len(y))
        target = np.clip(rate, y.mean() - error, y.mean() + error)
        return replace(self, intercept=float(self.intercept + logit(target) - logit(y.mean())))

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        least = 10.0**-DECIMALS
        return expit(self.slope * scores + self.intercept).clip(least, 1 - least).round(DECIMALS)


def calibrated_loss(scores: np.ndarray, y: np.ndarray) -> float:
    """The log loss after calibration. Every choice between settings goes by it."""
    return log_loss(y, Calibration.fit(scores, y).probabilities(scores))


def best_threshold(probabilities: np.ndarray, y: np.ndarray) -> float:
    """The probability from which predicting a click gives the best F1. With nothing to go on, a half."""
    precision, recall, thresholds = precision_recall_curve(y, probabilities)
    if len(thresholds) == 1:
        return 0.5
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    return float(thresholds[f1[:-1].argmax()])
