import numpy as np
import pytest
from scipy import sparse

from interest_tasks.clicks.topics.intents import Intents


def test_terms_of_the_same_sessions_share_their_intents():
    random = np.random.default_rng(0)
    sessions = np.zeros((2000, 101), np.float32)
    for row in range(2000):
        sessions[row, row % 20 * 5 + random.choice(5, 3, replace=False)] = 1
    found = Intents.fit(sparse.csr_array(sessions)).of(sparse.eye_array(101, format="csr", dtype=np.float32))
    types = found[:100].argmax(axis=1).reshape(20, 5)
    assert (types == types[:, :1]).all()
    assert len(np.unique(types)) > 10
    assert found.sum(axis=1) == pytest.approx([1] * 100 + [0])


def test_too_few_sessions_give_no_intent():
    texts = sparse.eye_array(3, format="csr", dtype=np.float32)
    assert not Intents.fit(texts).of(texts).any()
