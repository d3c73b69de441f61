from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

from interest_tasks.clicks.models import learners
from interest_tasks.clicks.models.calibration import Calibration
from interest_tasks.clicks.models.matrices import targets

FEATURES = ["term_history", "own_query"]


def searches(seed):
    """Clicks are rare, and follow the fourth of ten columns and the last of the two after them."""
    random = np.random.default_rng(seed)
    x = random.random((20_000, 12))
    clicked = random.random(len(x)) < 0.3 * x[:, 3] ** 3 * x[:, 11] ** 2
    return pa.table({"term_history": list(x[:, :10]), "own_query": list(x[:, 10:]), "clicked": clicked})


def test_boosted_trees_on_sampled_rows_and_chosen_columns_find_the_signal_and_the_rate(monkeypatch):
    monkeypatch.setattr(learners, "LEAST_UNCLICKED", 0)
    monkeypatch.setattr(learners, "BOOSTED_COLUMNS", 2)
    train, validation, test = map(searches, range(3))
    model = learners.fit_boosted(train, validation, FEATURES)
    assert model.columns.tolist() == [3, 11]
    probabilities = Calibration.fit(model.score(validation), targets(validation)).probabilities(
        model.score(test)
    )
    assert roc_auc_score(targets(test), probabilities) > 0.85
    assert probabilities.mean() == pytest.approx(targets(test).mean(), rel=0.15)


def test_a_model_of_format_1_scores_with_its_interests_unknown():
    train, test = searches(0).slice(0, 3000), searches(1).slice(0, 100)
    model = learners.fit_boosted(train, train, FEATURES)
    earlier = replace(model, features=["term_history", "query_interest"])
    unknown = test.set_column(1, "own_query", pa.array([[np.nan] * 2] * len(test)))
    assert earlier.score(test).tolist() == model.score(unknown).tolist() != model.score(test).tolist()
