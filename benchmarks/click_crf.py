"""The CRF's training time against python-crfsuite's, on the same rows and the same objective.

    python -m benchmarks.click_crf [WORKSPACE]

With a workspace that has a click model, the rows are its training features. Otherwise they are random.
crfsuite is timed, without loading its data, until its loss is as low as ours or it stops by itself.
"""

import sys
import tempfile
import time
from itertools import pairwise

import numpy as np
import pycrfsuite
from scipy import sparse
from scipy.special import expit
from threadpoolctl import threadpool_limits

from interest_tasks.clicks import feature_list, views
from interest_tasks.clicks.features import features
from interest_tasks.clicks.models.crf import Chain, loss
from interest_tasks.clicks.models.matrices import Encoder, session_starts, targets
from interest_tasks.clicks.plan import Plan
from interest_tasks.storage.workspace import Workspace

Rows = tuple[sparse.csr_array, np.ndarray, np.ndarray]
PENALTY = 1.0


def sessions(searches: int, terms: int = 20_000) -> Rows:
    """A bias, 20 numbers and three Zipf terms a search, with clicks that tend to follow one another."""
    random = np.random.default_rng(0)
    typed = (np.repeat(np.arange(searches), 3), random.zipf(1.2, 3 * searches) % terms)
    words = sparse.coo_array((np.ones(3 * searches), typed), shape=(searches, terms))
    x = sparse.hstack([np.ones((searches, 1)), random.random((searches, 20)), words], format="csr")
    scores, starts = x @ random.normal(0, 0.5, x.shape[1]), random.random(searches) < 0.4
    starts[0] = True
    y = np.zeros(searches, bool)
    for t, score in enumerate(scores - scores.mean() - 2):
        y[t] = random.random() < expit(score + (y[t - 1] and not starts[t]))
    return sparse.csr_array(x), y, starts


def training_rows(location: str) -> Rows:
    ws = Workspace.open(location)
    evaluation = views.latest(ws) or sys.exit("Run `interest-tasks clicks train` there first.")
    train = features.read(ws, Plan.open(ws, evaluation.facts.plan), "train")
    _, x = Encoder.fit(train, feature_list.names(feature_list.PAPER))
    return x, targets(train), session_starts(train)


class _Trainer(pycrfsuite.Trainer):
    """Notes the loss and the CPU time after each iteration."""

    progress: list[tuple[float, float]]

    def message(self, message: str) -> None:
        if message.startswith("Loss:"):
            self.progress.append((float(message.removeprefix("Loss:")), time.process_time()))


def fit_crfsuite(
    x: sparse.csr_array, y: np.ndarray, starts: np.ndarray, penalty: float, tolerance: float, goal: float = 0
) -> tuple[Chain, float, float]:
    """Its fit, and its loss and seconds on first reaching the loss `goal`, or else on stopping."""
    every = {"feature.possible_states": True, "feature.possible_transitions": True}
    trainer = _Trainer(params={"c2": penalty, "delta": tolerance, "epsilon": 1e-9, **every})
    rows = [dict(zip(map(str, x.indices[a:b]), x.data[a:b], strict=True)) for a, b in pairwise(x.indptr)]
    for first, end in pairwise([*np.flatnonzero(starts), len(y)]):
        trainer.append(rows[first:end], [str(int(label)) for label in y[first:end]])
    trainer.progress, tagger = [], pycrfsuite.Tagger()
    with tempfile.NamedTemporaryFile() as file:
        began = time.process_time()
        trainer.train(file.name)
        tagger.open(file.name)
        fitted = tagger.info()
    weights = np.zeros(x.shape[1])
    for (column, state), weight in fitted.state_features.items():
        weights[int(column)] += weight if state == "1" else -weight
    transitions = np.array([[fitted.transitions[a, b] for b in "01"] for a in "01"])
    value, ended = next((step for step in trainer.progress if step[0] <= goal), trainer.progress[-1])
    return Chain(weights, transitions), value, ended - began


def main() -> None:
    rows = training_rows(sys.argv[1]) if len(sys.argv) > 1 else sessions(200_000)
    Chain.fit(*sessions(100), PENALTY)  # Loads numba's compiled code.
    with threadpool_limits(1):
        began = time.process_time()
        chain = Chain.fit(*rows, PENALTY)
        seconds = time.process_time() - began
    ours = loss(np.r_[chain.weights, chain.transitions.ravel()], *rows, PENALTY)[0]
    _, theirs, their_seconds = fit_crfsuite(*rows, PENALTY, tolerance=1e-5, goal=ours)
    print(f"{rows[0].shape[0]:,} searches, {rows[0].shape[1]:,} columns, {rows[0].nnz:,} values")
    print(f"ours             {seconds:7.2f} CPU s   loss {ours:,.2f}")
    print(f"python-crfsuite  {their_seconds:7.2f} CPU s   loss {theirs:,.2f}")
    print(f"{their_seconds / seconds:.1f} times as fast (target: 5)")


if __name__ == "__main__":
    main()
