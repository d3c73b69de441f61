import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

from interest_tasks.clicks.models import learners
from interest_tasks.clicks.models.calibration import Calibration
from interest_tasks.clicks.models.matrices import targets

FEATURES = ["term_history", "query_interest"]


def searches(seed):
    """Clicks are rare, and follow the fourth of ten columns and the last of the two after them."""
    random = np.random.default_rng(seed)
    x = random.random((20_000, 12))
    clicked = random.random(len(x)) < 0.3 * x[:, 3] ** 3 * x[:, 11] ** 2
    return pa.table({"term_history": list(x[:, :10]), "query_interest": list(x[:, 10:]), "clicked": clicked})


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
