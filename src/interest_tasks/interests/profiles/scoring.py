"""Fitting and applying all that turns a user's themes into label scores."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logit

from interest_tasks import ragged, threads
from interest_tasks.interests.histories import Histories
from interest_tasks.interests.keywords import Groups, match
from interest_tasks.interests.labels.candidates import Synopses
from interest_tasks.interests.profiles import affinity, classifier, paper, tastes
from interest_tasks.interests.profiles.affinity import Affinity, Traits
from interest_tasks.interests.profiles.classifier import Classifier
from interest_tasks.interests.profiles.evidence import Evidence
from interest_tasks.interests.profiles.tastes import Tastes

HORIZON_DAYS = 14
MAX_LEARNERS = 4000
"""Users whose own past and future teach the affinity."""
MAX_ROWS = 150_000
MAX_RANKED = 10_000
"""Users whose strengths set the thresholds."""
RETURNED = 0.7
"""This much evidence in the predicted window is a return to the interest."""


class Thresholds(NamedTuple):
    strength: np.ndarray
    """For each label, where membership starts."""


class Parts(NamedTuple):
    """`--method paper` has only the first two."""

    classifier: Classifier
    thresholds: Thresholds
    tastes: Tastes | None = None
    traits: Traits | None = None
    affinity: Affinity | None = None


@dataclass(frozen=True)
class Scorer:
    groups: Groups
    parts: Parts

    def score(self, block: Histories, today: int) -> tuple[np.ndarray, np.ndarray, Evidence]:
        """Scores, and strengths as a multiple of their label's threshold, each users x labels."""
        model, (threshold,), taste, traits, weights = self.parts
        if taste is None or traits is None or weights is None:
            chances = paper.predict(model, _theme_terms(block))
            best = np.maximum.reduceat(chances, ragged.runs(block.theme_user)[:-1])
            themes = sparse.csr_array((chances >= threshold).astype(np.float32))
            return best, best / threshold, Evidence.of(block, self.groups, themes, today)
        evidence = _evidence(block, self.groups, model, today)
        scores, strengths = affinity.predict(weights, evidence, tastes.predict(taste, block), traits)
        return scores, strengths / threshold, evidence


def fit(
    histories: Histories,
    groups: Groups,
    persistence: np.ndarray,
    barred: np.ndarray,
    min_feature_queries: int,
    active_days: int,
) -> Parts:
    """Go back up to two weeks, and learn which evidence then foretold what users searched for since."""
    today = int(histories.day.max())
    cut = today - min(HORIZON_DAYS, (today - int(histories.day.min()) + 1) // 3)
    late = histories.day > cut
    learners = _some(np.intersect1d(np.unique(histories.user[~late]), histories.user[late]), MAX_LEARNERS)

    # Nothing that makes a learner's features may have seen what they went on to search for.
    unspoilt = histories.select(~(late & np.isin(histories.user, learners)))
    synopses = Synopses.of(unspoilt)
    features = classifier.choose_features(synopses, min_feature_queries, barred)
    model, taste_then, taste, latest_traits = threads.together(
        lambda: classifier.fit(synopses, groups, features),
        lambda: tastes.fit(unspoilt, groups, barred),
        lambda: tastes.fit(histories, groups, barred),
        lambda: _traits(histories, groups, today, persistence),
    )

    weights = affinity.untrained()
    if len(learners):
        traits = _traits(histories.select(~late), groups, cut, persistence)
        share = min(1.0, MAX_ROWS / (len(learners) * len(groups)))
        examples = partial(_examples, groups, model, taste_then, traits, cut, share)
        found = threads.each(examples, histories.of_users(learners).blocks(len(groups)))
        rows, weight, searched, returned, pace = (np.concatenate(c) for c in zip(*found, strict=True))
        weights = affinity.fit(rows, weight, searched, returned, pace - np.average(pace, weights=weight))

    unit = Thresholds(np.ones(len(groups), np.float32))
    scorer = Scorer(groups, Parts(model, unit, taste, latest_traits, weights))
    active = _some(np.unique(histories.user[histories.day > today - active_days]), MAX_RANKED)
    strengths = threads.each(
        lambda b: scorer.score(b, today)[1], histories.of_users(active).blocks(len(groups))
    )
    return scorer.parts._replace(thresholds=Thresholds(affinity.thresholds(np.concatenate(strengths))))


def _examples(
    groups: Groups, model: Classifier, taste: Tastes, traits: Traits, cut: int, share: float, block: Histories
) -> tuple[np.ndarray, ...]:
    """Every pair of user and label with a search before or after the cut, and a share of the rest."""
    past = block.select(block.day <= cut)
    before, after = (_evidence(h, groups, model, cut) for h in (past, block.select(block.day > cut)))
    searched = (after.total() @ after.typed).toarray() > 0
    returned = (after.total() @ after.shown).toarray() >= RETURNED
    telling = returned | ((before.total() @ before.typed).toarray() > 0)
    chance = np.where(telling, min(1, 5 * share), share)
    cells = np.nonzero(np.random.default_rng(len(block.user)).random(chance.shape) < chance)
    columns = affinity.features(before, tastes.predict(taste, past), traits)
    rows = np.column_stack([np.broadcast_to(column, chance.shape)[cells] for column in columns])
    pace = np.log(after.total() @ after.sessions)
    return rows, 1 / chance[cells], searched[cells], returned[cells], pace[cells[0]]


def _evidence(histories: Histories, groups: Groups, model: Classifier, today: int) -> Evidence:
    return Evidence.of(histories, groups, classifier.predict(model, _theme_terms(histories)), today)


def _theme_terms(histories: Histories) -> sparse.csr_array:
    return histories.by_theme(ragged.entries(histories.offsets, histories.terms, histories.width + 1))


def _traits(histories: Histories, groups: Groups, today: int, persistence: np.ndarray) -> Traits:
    h = histories
    weeks = ragged.runs(h.user.astype(np.int64) << 32 | (today - h.day) // 7)
    typed = ragged.grouping(h.user[weeks[:-1]], h.users) @ match(
        h.offsets, h.terms, groups, ragged.owners(weeks)
    )
    typers, returners = typed.sign().sum(axis=0), (typed > 1).sum(axis=0)
    share, stickiness = np.log((typers + 1) / len(ragged.runs(h.user))), logit((returners + 1) / (typers + 6))
    return Traits(share.astype(np.float32), stickiness.astype(np.float32), persistence)


def _some(users: np.ndarray, most: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(users)[:most])
