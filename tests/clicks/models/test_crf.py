from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import logsumexp

from benchmarks.click_crf import fit_crfsuite, sessions
from interest_tasks.clicks.models.crf import Chain, loss


def example(seed, lengths):
    random = np.random.default_rng(seed)
    starts = np.concatenate([np.arange(length) == 0 for length in lengths])
    x = sparse.csr_array(random.normal(size=(len(starts), 3)))
    return random.normal(size=7), x, random.random(len(starts)) < 0.4, starts


def score(parameters, x, states):
    steps = sum(parameters[3 + 2 * a + b] for a, b in pairwise(map(int, states)))
    return (x @ parameters[:3]) @ np.array(states) + steps


def brute_force(parameters, x, y, starts):
    total = 0
    for first, end in pairwise([*np.flatnonzero(starts), len(y)]):
        every = [score(parameters, x[first:end], states) for states in product((0, 1), repeat=end - first)]
        total += logsumexp(every) - score(parameters, x[first:end], y[first:end])
    return total + 0.7 * (parameters[:3] @ parameters[:3] / 2 + parameters[3:] @ parameters[3:])


@given(st.integers(0, 1000), st.lists(st.integers(1, 4), min_size=1, max_size=3))
def test_likelihood_and_gradient_match_brute_force(seed, lengths):
    parameters, *data = example(seed, lengths)
    value, gradient = loss(parameters, *data, 0.7)
    assert value == pytest.approx(brute_force(parameters, *data))
    slopes = [
        (brute_force(parameters + step, *data) - brute_force(parameters - step, *data)) / 2e-5
        for step in 1e-5 * np.eye(7)
    ]
    assert gradient == pytest.approx(slopes, abs=1e-6)


def test_a_search_is_scored_as_if_the_session_ended_there():
    parameters, x, _, starts = example(1, [5])
    found = Chain(parameters[:3], parameters[3:].reshape(2, 2)).click_probabilities(x, starts)
    for end in range(1, 6):
        weights = {
            states: np.exp(score(parameters, x[:end], states)) for states in product((0, 1), repeat=end)
        }
        clicked = sum(weight for states, weight in weights.items() if states[-1])
        assert found[end - 1] == pytest.approx(clicked / sum(weights.values()))


def test_a_long_session_with_huge_scores_loses_just_the_scores_that_were_wrong():
    parameters, x, y, starts = example(2, [5000])
    scores = 1e6 * x @ parameters[:3]
    value, gradient = loss(parameters, 1e6 * x, y, starts, 1.0)
    assert value == pytest.approx(np.abs(scores[(scores > 0) != y]).sum(), rel=1e-4)
    assert np.isfinite(gradient).all()


def test_the_fit_matches_crfsuite():
    data = sessions(2000, terms=200)
    theirs, their_loss, _ = fit_crfsuite(*data, penalty=1.0, tolerance=1e-9)
    ours = Chain.fit(*data, penalty=1.0, tolerance=1e-12)
    assert loss(np.r_[ours.weights, ours.transitions.ravel()], *data, 1.0)[0] == pytest.approx(
        their_loss, rel=1e-5
    )
    assert ours.weights == pytest.approx(theirs.weights, abs=0.01)
    assert ours.transitions == pytest.approx(theirs.transitions, abs=0.01)
