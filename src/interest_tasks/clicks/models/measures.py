"""How good a model's held-out predictions are."""

import numpy as np
from scipy import stats
from sklearn import metrics

from interest_tasks.clicks.artifacts import Comparison, Measures, Tuning

CALIBRATION_BINS = 10
CURVE_POINTS = 100


def measure(
    model: str, tuning: Tuning, probability: np.ndarray, clicked: np.ndarray, searches: np.ndarray
) -> Measures:
    """From the number of searches with each probability and outcome, in order of probability."""
    decided = probability >= tuning.threshold
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        clicked, decided, labels=[True, False], sample_weight=searches, zero_division=0
    )
    return Measures(
        model=model,
        auc=metrics.roc_auc_score(clicked, probability, sample_weight=searches),
        log_loss=metrics.log_loss(clicked, probability, sample_weight=searches),
        precision=precision[0],
        recall=recall[0],
        f1=f1[0],
        accuracy=np.average(clicked == decided, weights=searches),
        no_click_precision=precision[1],
        no_click_recall=recall[1],
        no_click_f1=f1[1],
        predicted_clicks=float(probability @ searches),
        actual_clicks=int(searches[clicked].sum()),
        searches=int(searches.sum()),
        **dict(tuning),
    )


def calibration_curve(probability: np.ndarray, clicked: np.ndarray, searches: np.ndarray) -> np.ndarray:
    """Mean predicted and actual click rates, in bins that each hold about as many predicted clicks."""
    _, first, same = np.unique(probability, return_index=True, return_inverse=True)
    expected = probability * searches
    before = (np.cumsum(expected) - expected)[first][same]
    _, bins = np.unique((CALIBRATION_BINS * before / expected.sum()).astype(int), return_inverse=True)
    totals = np.array([np.bincount(bins, expected), np.bincount(bins, clicked * searches)])
    return totals / np.bincount(bins, searches)


def precision_recall_curve(probability: np.ndarray, clicked: np.ndarray, searches: np.ndarray) -> np.ndarray:
    """Recall and precision, thinned to even steps of recall."""
    precision, recall, _ = metrics.precision_recall_curve(clicked, probability, sample_weight=searches)
    precision, recall = precision[-2::-1], recall[-2::-1]
    steps = np.linspace(0, 1, CURVE_POINTS + 1)[1:]
    kept = np.unique(np.searchsorted(recall, steps).clip(max=len(recall) - 1))
    return np.array([recall[kept], precision[kept]])


def compare(model: str, over: str, searches: np.ndarray, gains: np.ndarray) -> Comparison:
    """The mean gain per search, and a two-sided paired t-test. The arrays have one entry per user."""
    users, gain = len(gains), gains.sum() / searches.sum()
    spread = np.sum((gains - gain * searches) ** 2)
    if users < 2 or spread == 0:
        return Comparison(model=model, over=over, gain=gain, margin=None, p_value=None)
    error = np.sqrt(spread * users / (users - 1)) / searches.sum()
    margin, p_value = stats.t.ppf(0.975, users - 1) * error, 2 * stats.t.sf(abs(gain) / error, users - 1)
    return Comparison(model=model, over=over, gain=gain, margin=margin, p_value=p_value)
