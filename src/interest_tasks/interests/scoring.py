"""Fitting and applying all that turns a user's themes into label scores."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from interest_tasks import ragged, threads
from interest_tasks.interests import affinity, classifier, tastes
from interest_tasks.interests.affinity import Affinity
from interest_tasks.interests.candidates import Synopses
from interest_tasks.interests.classifier import Classifier
from interest_tasks.interests.evidence import Evidence
from interest_tasks.interests.histories import Histories
from interest_tasks.interests.keywords import Groups, match
from interest_tasks.interests.tastes import Tastes

HORIZON_DAYS = 14
MAX_LEARNERS = 4000
"""Users whose own past and future teach the affinity."""
MAX_ROWS = 300_000
MAX_RANKED = 20_000
"""Users whose scores set the thresholds."""


class Parts(NamedTuple):
    """`--method paper` has only the classifier."""

    classifier: Classifier
    tastes: Tastes | None = None
    affinity: Affinity | None = None


@dataclass(frozen=True)
class Scorer:
    groups: Groups
    parts: Parts

    def score(self, histories: Histories, today: int) -> tuple[np.ndarray, Evidence]:
        """Users x labels. Memory grows with themes x labels, so pass a few users at a time."""
        model, taste, weights = self.parts
        themes = histories.by_theme(histories.search_terms).sorted_indices()
        typed = match(histories.offsets, histories.terms, self.groups)
        if taste is not None and weights is not None:
            evidence = Evidence.of(histories, typed, classifier.predict(model, themes), today)
            return affinity.score(evidence, tastes.predict(taste, histories), weights), evidence
        chances = classifier.predict_softmax(model, themes)
        best = np.maximum.reduceat(chances, ragged.runs(histories.theme_user)[:-1])
        return best, Evidence.of(histories, typed, sparse.csr_array(chances * (chances >= 0.1)), today)

    def thresholds(self, histories: Histories, today: int, active_days: int) -> np.ndarray:
        active = np.unique(histories.user[histories.day > today - active_days])
        some = histories.of_users(
            _shuffled(active if len(active) else np.arange(histories.users), MAX_RANKED)
        )
        scores = threads.each(lambda block: self.score(block, today)[0], some.blocks(len(self.groups)))
        return affinity.thresholds(np.concatenate(scores))


def fit(
    histories: Histories,
    groups: Groups,
    persistence: np.ndarray,
    barred: np.ndarray,
    min_feature_queries: int,
) -> Parts:
    """Go back up to two weeks, and learn which evidence then foretold who searched for a label since."""
    today = int(histories.day.max())
    cut = today - min(HORIZON_DAYS, (today - int(histories.day.min()) + 1) // 3)
    late = histories.day > cut
    both = np.intersect1d(histories.user[~late], histories.user[late])
    learners = _shuffled(both, MAX_LEARNERS)

    # Nothing that makes a learner's features may have seen what they went on to search for.
    unspoilt = histories.select(~(late & np.isin(histories.user, learners)))
    synopses = Synopses.of(unspoilt)
    features = classifier.choose_features(synopses, min_feature_queries, barred)
    jobs = (
        lambda: classifier.fit(synopses, groups, features),
        lambda: (tastes.fit(unspoilt, groups, barred), tastes.fit(histories, groups, barred)),
    )
    model, (early_taste, taste) = threads.each(lambda job: job(), jobs)

    start = np.array(list(affinity.START.values()), np.float32)
    pace = np.log1p(np.float32(histories.session.max() + 1) / histories.users / 3)
    weights = Affinity(start, pace, *_label_statistics(histories, groups, today), persistence)
    if len(learners):
        then = Affinity(start, pace, *_label_statistics(histories.select(~late), groups, cut), persistence)
        blocks = histories.of_users(learners).blocks(len(groups))
        share = min(1.0, MAX_ROWS / (len(learners) * len(groups)))
        found = threads.each(
            lambda b: _examples(b, groups, Parts(model, early_taste, then), cut, share), blocks
        )
        rows, target, weight, paces = (np.concatenate(column) for column in zip(*found, strict=True))
        weights = weights._replace(weights=affinity.fit(rows, target, weight), typical_pace=paces.mean())
    return Parts(model, taste, weights)


def _examples(
    block: Histories, groups: Groups, parts: Parts, cut: int, share: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Features, outcome and weight for every pair of user and label with evidence, and a share of the rest."""
    assert parts.tastes is not None and parts.affinity is not None
    before, after = block.select(block.day <= cut), block.select(block.day > cut)
    themes = classifier.predict(parts.classifier, before.by_theme(before.search_terms).sorted_indices())
    evidence = Evidence.of(before, match(before.offsets, before.terms, groups), themes, cut)
    searched = after.by_user(match(after.offsets, after.terms, groups)).toarray() > 0
    pace = np.log(np.bincount(after.user[ragged.runs(after.session)[:-1]])).astype(np.float32)
    telling = searched | ((evidence.total() @ evidence.typed).toarray() > 0)
    cells = np.nonzero(telling | (np.random.default_rng(len(block.user)).random(searched.shape) < share))
    columns = affinity.features(evidence, tastes.predict(parts.tastes, before), parts.affinity, pace)
    rows = np.column_stack([np.broadcast_to(column, searched.shape)[cells] for column in columns])
    return rows, searched[cells], np.where(telling[cells], 1, 1 / share), pace


def _label_statistics(histories: Histories, groups: Groups, today: int) -> tuple[np.ndarray, np.ndarray]:
    weeks = ragged.runs(histories.user.astype(np.int64) << 32 | (today - histories.day) // 7)
    by_week = ragged.grouping(ragged.owners(weeks), len(weeks) - 1) @ match(
        histories.offsets, histories.terms, groups
    )
    typed = ragged.grouping(histories.user[weeks[:-1]], histories.users) @ by_week.sign()
    users = len(ragged.runs(histories.user)) - 1
    return affinity.label_statistics(users, typed.sign().sum(axis=0), (typed > 1).sum(axis=0))


def _shuffled(users: np.ndarray, most: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(users)[:most])
