"""What the items that people view, cart and buy add to the evidence of their searches."""

from typing import NamedTuple

import numpy as np

from interest_tasks.interests import parameters
from interest_tasks.interests.label import Label
from interest_tasks.interests.profiles.evidence import Affinities

NO_SEARCHES = Affinities(*(np.zeros(0, kind) for kind in (int, int, np.float32, bool, int, int)))


class Opened(NamedTuple):
    """One entry for each user and label that an item of theirs is close to, in that order."""

    user: np.ndarray
    label: np.ndarray
    total: np.ndarray
    on_topic: np.ndarray
    """How many on-topic items they opened. One counts again on each day."""
    share: np.ndarray
    """That, out of all they opened."""
    wanted: np.ndarray
    """Whether they carted or bought one."""
    latest: np.ndarray
    earliest: np.ndarray
    """The ages in days of the latest and earliest of them, or -1 for none."""


def combine(searched: Affinities, opened: Opened, labels: list[Label]) -> Affinities:
    """Events only add: no score falls, and no member leaves."""
    if not len(opened.user):
        return searched
    cells = [one.user.astype(np.int64) << 24 | one.label for one in (searched, opened)]
    every, row = np.unique(np.concatenate(cells), return_inverse=True)
    by_search, by_event = np.split(row, [len(searched.user)])

    def spread(values: np.ndarray, missing: float) -> np.ndarray:
        full = np.full(len(every), missing, values.dtype)
        full[by_search] = values
        return full

    score, member = spread(searched.score, 0), spread(searched.member, False)
    latest, earliest = spread(searched.latest, -1), spread(searched.earliest, -1)

    # Scores are added as odds, in which form each is the plain sum of its evidence.
    scale = np.where([one.is_topic for one in labels], parameters.TOPIC_EVENTS, parameters.FOUND_EVENTS)
    typed = score[by_event] / (1 - score[by_event].astype(np.float64))
    browsed = opened.total * scale[opened.label] / parameters.HALF_SCORE
    odds = typed + browsed + parameters.AGREEMENT * np.sqrt(typed * browsed)
    score[by_event] = odds / (1 + odds)

    # A search stands for a view, but not on the view's own day: opening its result shows nothing new.
    last, first = latest[by_event], earliest[by_event]
    another_day = (last >= 0) & ((last != opened.latest) | (first != opened.earliest))
    enough = opened.on_topic + another_day >= parameters.MEMBER_VIEWS
    member[by_event] |= opened.wanted | (enough & (opened.share >= parameters.MEMBER_VIEW_SHARE))
    newer = (opened.latest >= 0) & ((last < 0) | (opened.latest < last))
    latest[by_event] = np.where(newer, opened.latest, last)
    earliest[by_event] = np.maximum(first, opened.earliest)
    return Affinities(every >> 24, every & (1 << 24) - 1, score, member, latest, earliest)
