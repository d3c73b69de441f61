import io

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from interest_tasks.clicks.ads import fit as fitting
from interest_tasks.clicks.ads.features import NAMES
from interest_tasks.clicks.ads.fit import SLOT, Sample, fit
from interest_tasks.clicks.ads.model import AdModel, probabilities

RATE = NAMES.index("ad_rate")
UNUSED = [name for name in NAMES if name not in ("slot", "ad_rate")]


def sample(seed, appeal=2.0, position=-1.0):
    """Better ads tend to be shown higher, so a position's click rate overstates its effect."""
    rng = np.random.default_rng(seed)
    x = np.zeros((15_000, len(NAMES)), np.float32)
    x[:, RATE] = rng.random(len(x))
    lower = rng.random(len(x)) > 0.2 + 0.6 * x[:, RATE]
    x[:, SLOT] = 2 + lower
    return Sample(x, rng.random(len(x)) < expit(-2 + appeal * x[:, RATE] + position * lower))


@pytest.fixture(scope="module")
def model():
    return fit(sample(0), sample(1), 2, UNUSED)


def test_the_effect_of_a_position_is_told_from_the_appeal_of_the_ads_shown_there(model):
    test = sample(2)
    assert model.slot_effects[2:4] == pytest.approx([0, -1], abs=0.15)
    log_odds = model.log_odds(test.x)
    assert np.abs(probabilities(log_odds) - expit(-2 + 2 * test.x[:, RATE])).mean() < 0.02
    assert model.placed(log_odds, test.slots).sum() == pytest.approx(test.clicked.sum(), rel=0.05)


def test_clicks_that_are_coin_flips_cannot_be_predicted():
    train, validation, test = (sample(seed, 0, 0) for seed in range(3))
    model = fit(train, validation, 2, UNUSED)
    assert roc_auc_score(test.clicked, model.log_odds(test.x)) == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(("field", "value"), [("left", 0), ("right", 10**6), ("feature", len(NAMES))])
def test_a_stored_model_that_points_outside_itself_is_refused(model, field, value):
    nodes, stored = model.nodes.copy(), io.BytesIO()
    nodes[field][np.flatnonzero(nodes["feature"] >= 0)[-1]] = value
    AdModel(nodes, model.roots, model.slot_effects).save(stored)
    with pytest.raises(ValueError, match="a tree"):
        AdModel.load(stored.getvalue())


def test_a_position_that_the_trees_never_read_still_gets_its_effect(monkeypatch):
    fit_trees = fitting._fit_trees

    def blind(train, validation, columns):
        return fit_trees(
            *(Sample(0 * one.x, one.clicked) for one in (train, validation)),
            columns,
        )

    monkeypatch.setattr(fitting, "_fit_trees", blind)
    effects = fit(sample(0, appeal=0), sample(1, appeal=0), 2, UNUSED).slot_effects
    assert effects[2:5] == pytest.approx([0, -1, -1], abs=0.15)
