"""A label's time signature: whether people who search for it are still searching weeks later."""

import numpy as np
from scipy import sparse

from interest_tasks import ragged
from interest_tasks.interests.histories import Histories

LASTING = 0.5
"""A label is lasting when at least this share of its pull is left after FAR periods."""
FAR = 3
PRIOR_RETURNS = 5


def persistence(histories: Histories, evidence: sparse.csr_array) -> np.ndarray:
    """How often users come back to a label three or more weeks later, against the week after.

    `evidence` marks the searches about each label. Returns are counted against each user's own activity, so
    that people who leave the log do not make an interest look passing. Logs under four weeks use shorter
    periods, and logs over twelve use their last twelve.
    """
    age = histories.day.max() - histories.day
    period = age // min(7, max(1, (age.max() + 1) // (FAR + 1)))
    periods = min(int(period.max()) + 1, 12)
    counts, activity = [], []
    for one in range(periods):
        rows = np.flatnonzero(period == one)
        users = ragged.incidence(histories.user[rows], rows, (histories.users, len(period)))
        counts.append(users @ evidence)
        activity.append(users.sum(axis=1))
    base = evidence.sum(axis=0) / len(period)

    returns, chances = np.zeros((2, 2, evidence.shape[1]))
    for one in range(periods):
        seen = counts[one].sign()
        for other in range(periods):
            if (lag := abs(one - other)) == 1 or lag >= FAR:
                # A share of each user's searches, so that the heaviest users do not decide.
                weighted = sparse.diags_array(1 / np.maximum(activity[other], 1)) @ seen
                returns[int(lag > 1)] += weighted.multiply(counts[other]).sum(axis=0)
                chances[int(lag > 1)] += weighted.T @ activity[other]
    near = np.maximum(returns[0] / np.maximum(chances[0], 1) - base, 1e-6)
    far = returns[1] - base * chances[1]
    doubt = PRIOR_RETURNS * len(np.unique(histories.user * np.int64(periods) + period)) / len(period)
    return np.clip((far + doubt * (1 + LASTING) / 2) / (near * chances[1] + doubt), 0, 1)
