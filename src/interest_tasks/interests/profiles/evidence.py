"""From the verdicts on a user's searches to their score for each label, and whether they are a member."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.special import expit

from interest_tasks import ragged
from interest_tasks.interests import parameters
from interest_tasks.interests.histories import Histories
from interest_tasks.interests.meaning.judge import Judge


class Affinities(NamedTuple):
    """One entry for each user and label with any evidence, in that order."""

    user: np.ndarray
    label: np.ndarray
    score: np.ndarray
    member: np.ndarray
    """Whether the evidence is enough. A member must also be active."""
    latest: np.ndarray
    earliest: np.ndarray
    """The ages in days of the latest and earliest on-topic search, or -1 for none."""


class Evidence(NamedTuple):
    """One entry for each search that has not expired and each label that it is at all close to."""

    search: np.ndarray
    label: np.ndarray
    on_topic: np.ndarray
    weight: np.ndarray
    """What it adds to the score, if it is the best of its day."""
    strength: np.ndarray
    """The days of evidence that it is worth, towards membership. It is the same for every kind of label."""


def weigh(
    judge: Judge, block: Histories, queries: pa.Array, today: int, among: np.ndarray | bool = True
) -> Evidence:
    """`queries` is beside `block`, and so is `among`, which marks the only searches to look at."""
    age = ages(block, today)
    fresh = np.flatnonzero(among & (age < parameters.EVIDENCE_DAYS))
    coded = queries.take(fresh).dictionary_encode()
    verdicts = judge.judge(coded.dictionary)
    query = coded.indices.to_numpy()
    offsets, entry = ragged.take(verdicts.offsets, query)
    row = ragged.owners(offsets)
    label, closeness, on_topic = verdicts.label[entry], verdicts.closeness[entry], verdicts.on_topic[entry]

    # A query that many people type says more than a one-off does.
    meant = (
        expit(parameters.SHARPNESS * (closeness - parameters.HALF_CLOSE)) * verdicts.popularity[query][row]
    )
    topic = np.array([one.is_topic for one in judge.labels])[label]
    weight = np.where(topic, meant, verdicts.named[entry] + parameters.FOUND_MEANING * meant)
    weight *= np.exp2(-age[fresh] / parameters.HALF_LIFE_DAYS)[row]
    return Evidence(fresh[row], label, on_topic, weight, parameters.DAY_SHARE * meant)


def affinities(evidence: Evidence, block: Histories, today: int) -> Affinities:
    age = ages(block, today)
    # Each user's evidence for each label is put together, latest first, and cut into days.
    cell = block.user[evidence.search].astype(np.int64) << 24 | evidence.label
    cell_and_age = cell * parameters.EVIDENCE_DAYS + age[evidence.search]
    order = np.argsort(cell_and_age)
    days = ragged.runs(cell_and_age[order])[:-1]
    weight, on_topic, strength = (
        np.maximum.reduceat(one[order], days)
        for one in (evidence.weight, evidence.on_topic, evidence.strength)
    )
    cell, day_age = np.divmod(cell_and_age[order[days]], parameters.EVIDENCE_DAYS)

    cells = ragged.runs(cell)[:-1]
    user, label = np.divmod(cell[cells], 1 << 24)
    total = np.add.reduceat(weight, cells)
    earliest = np.maximum.reduceat(np.where(on_topic, day_age, -1), cells)
    latest = np.minimum.reduceat(np.where(on_topic, day_age, parameters.EVIDENCE_DAYS), cells)
    score = (total / (total + parameters.HALF_SCORE)).astype(np.float32)
    # A heavy searcher touches many topics in passing, so one day must be backed by something.
    light = (_days_searched(block, age) <= parameters.LIGHT_USER_DAYS)[user]
    shown = np.add.reduceat(np.maximum(strength, on_topic), cells)
    member = (earliest >= 0) & (light | (shown >= parameters.MEMBER_DAYS))
    return Affinities(user, label, score, member, np.minimum(latest, earliest), earliest)


def _days_searched(block: Histories, age: np.ndarray) -> np.ndarray:
    days = ragged.runs(block.user.astype(np.int64) << 32 | age)[:-1]
    return np.bincount(block.user[days], age[days] < parameters.EVIDENCE_DAYS, block.users)


def ages(block: Histories, today: int) -> np.ndarray:
    """Each search's age in days. A session that crosses midnight is one day's, that of its last search."""
    sessions = ragged.runs(block.session)
    return today - np.repeat(block.day[sessions[1:] - 1], np.diff(sessions))
