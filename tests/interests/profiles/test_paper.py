import math

import numpy as np
import pytest
from scipy import sparse

from interest_tasks.interests.profiles import paper
from interest_tasks.interests.profiles.paper import Classifier


def equation_1(z, weights, bias):
    above = [math.exp(b + np.dot(z, w)) for w, b in zip(weights.T, bias, strict=True)]
    return np.array([one / (1 + sum(above)) for one in above])


def test_a_prediction_is_equation_1_on_whether_each_feature_is_present():
    weights, bias = np.array([[2.0, -1.0], [0.5, 3.0]]), np.array([-1.0, 0.25])
    model = Classifier(np.array([0, 2]), weights, bias)
    counts = sparse.csr_array([[7, 1, 0], [1, 0, 4], [0, 9, 0]])
    expected = [equation_1(z, weights, bias) for z in ([1, 0], [1, 1], [0, 0])]
    assert paper.predict(model, counts) == pytest.approx(np.array(expected))


def test_huge_weights_do_not_overflow():
    model = Classifier(np.array([0]), np.array([[900.0, 900.0, -900.0]]), np.zeros(3))
    assert paper.predict(model, sparse.csr_array([[1]])) == pytest.approx(np.array([[0.5, 0.5, 0]]))


@pytest.mark.parametrize("at_once", [3, 100])
def test_the_fit_makes_equation_1_give_each_labels_share_of_the_examples(monkeypatch, at_once):
    """Only there is the likelihood at its highest. A penalty would pull the shares together, and a fit
    without the `1 +` would leave them short of their sum."""
    monkeypatch.setattr(paper, "EXAMPLES_AT_ONCE", at_once)
    examples = sparse.csr_array([[1, 0]] * 5 + [[0, 1]] * 4)
    weights, bias = paper.most_likely(examples, np.array([0, 0, 0, 1, 2, 0, 1, 2, 2]))
    assert equation_1([1, 0], weights, bias) == pytest.approx([0.6, 0.2, 0.2], abs=1e-3)
    assert equation_1([0, 1], weights, bias) == pytest.approx([0.25, 0.25, 0.5], abs=1e-3)
