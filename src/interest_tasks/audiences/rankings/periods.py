"""The three periods by which traffic is summed. A day's *lead* counts from the day of the rankings, which is 0."""

from collections.abc import Sequence
from datetime import date

import numpy as np

WEEKS = 4
RECENT_DAYS = 7 * WEEKS


def leads(days: Sequence[date], as_of: date) -> np.ndarray:
    return np.array([(day - as_of).days for day in days], np.int32)


def recent(lead: np.ndarray) -> np.ndarray:
    """8 for the last week's days, and half as much for each week before. Whole weeks cancel weekdays out."""
    weeks_ago = np.clip(-lead // 7, 0, WEEKS)
    return np.where(lead <= 0, (1 << (WEEKS - 1)) >> weeks_ago, 0)


def weights(lead: np.ndarray) -> np.ndarray:
    """Three rows: what each day counts for in `recent`, and in the `early` and `late` half of those after."""
    after = np.cumsum(lead > 0)
    early = (after > 0) & (2 * after <= after.max(initial=0) + 1)
    return np.array([recent(lead), early, (after > 0) & ~early], np.int32)
