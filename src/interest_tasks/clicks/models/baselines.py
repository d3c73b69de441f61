"""The paper's two baselines."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.special import logit

from interest_tasks.clicks.models.matrices import targets

PRIOR_SEARCHES = 3
KEYS = ("query_key", "transition_key")
"""The only columns that they read: the hashes of the query, and of the step from the query before it."""


@dataclass(frozen=True)
class Guess:
    """Every search is alike, so the majority class always wins."""

    def score(self, searches: pa.Table) -> np.ndarray:
        return np.zeros(len(searches))


@dataclass(frozen=True)
class Markov:
    """The click rate after this step from query to query, backed off to the query's, then to the log's."""

    rate: float
    counts: dict[str, tuple[np.ndarray, np.ndarray]]
    """For each key column, the hashes that two people or more typed, and their searches and clicks."""

    @classmethod
    def fit(cls, train: pa.Table) -> Self:
        counts = {}
        for key in KEYS:
            totals = [("clicked", "count"), ("clicked", "sum"), ("user_id", "count_distinct")]
            seen = train.group_by(key).aggregate(totals).to_pandas().sort_values(key)
            seen = seen[seen["user_id_count_distinct"] > 1]
            counts[key] = seen[key].to_numpy(), seen[["clicked_count", "clicked_sum"]].to_numpy(float)
        return cls(float(targets(train).mean()), counts)

    def score(self, searches: pa.Table) -> np.ndarray:
        rate = np.full(len(searches), self.rate)
        for key, (hashes, counts) in self.counts.items():
            found = pd.Index(hashes).get_indexer(searches[key].to_numpy())
            seen, clicks = np.vstack([counts, [0, 0]])[found].T
            rate = (clicks + PRIOR_SEARCHES * rate) / (seen + PRIOR_SEARCHES)
        return logit(rate.clip(1e-9, 1 - 1e-9))
