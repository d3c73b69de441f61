"""How often, and how lately, each user showed each interest: by typing the label, or by a theme about it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from interest_tasks import ragged
from interest_tasks.interests.histories import Histories
from interest_tasks.interests.keywords import Groups, match

SEEN = 0.5


@dataclass(frozen=True)
class Evidence:
    """Rows are user-days, in order, and columns are labels."""

    users: int
    user: np.ndarray
    age: np.ndarray
    """Days before today."""
    sessions: np.ndarray
    typed: sparse.csr_array
    """The sessions of that day with one of the label's keywords."""
    shown: sparse.csr_array
    """From 0 to 1: whether the user showed the interest that day, by a keyword or by a theme."""

    @classmethod
    def of(cls, histories: Histories, groups: Groups, themes: sparse.csr_array, today: int) -> Self:
        """`themes` holds the classifier's scores, with a row a theme."""
        h = histories
        sessions = ragged.runs(h.session)
        # A session that crosses midnight counts for the day of its last search.
        user, day = h.user[sessions[1:] - 1], h.day[sessions[1:] - 1]
        days = ragged.runs(user.astype(np.int64) << 32 | day)
        day_of = ragged.owners(days)
        by_session = match(h.offsets, h.terms, groups, ragged.owners(sessions))
        typed = ragged.grouping(day_of, len(days) - 1) @ by_session
        shape = (len(days) - 1, themes.shape[0])
        shown = ragged.incidence(np.repeat(day_of, np.diff(sessions)), h.theme, shape).sign() @ themes + typed
        np.minimum(shown.data, 1, out=shown.data)
        counts = np.diff(days).astype(np.float32)
        return cls(h.users, user[days[:-1]], today - day[days[:-1]], counts, typed, shown)

    def total(self, half_life: float = np.inf) -> sparse.csr_array:
        """The matrix that sums each user's days, a day counting half after `half_life` days."""
        summed = ragged.grouping(self.user, self.users)
        summed.data = np.exp2(-self.age / half_life).astype(np.float32)
        return summed

    def weeks(self) -> np.ndarray:
        """In how many different weeks each user typed each label."""
        weeks = ragged.runs(self.user.astype(np.int64) << 32 | self.age // 7)
        by_week = (ragged.grouping(ragged.owners(weeks), len(weeks) - 1) @ self.typed).sign()
        return (ragged.grouping(self.user[weeks[:-1]], self.users) @ by_week).toarray()

    def ages(self) -> tuple[np.ndarray, np.ndarray]:
        """Users x labels: the age of the latest clear evidence and of the earliest, or -1 for none."""
        shown = self.shown.tocoo()
        rows, labels = shown.row[shown.data >= SEEN], shown.col[shown.data >= SEEN]
        shape = (self.users, shown.shape[1])
        cells = self.user[rows].astype(np.int64) * shape[1] + labels
        latest, earliest = np.full(shape, np.iinfo(np.int32).max, np.int32), np.full(shape, -1, np.int32)
        np.minimum.at(latest.ravel(), cells, self.age[rows].astype(np.int32))
        np.maximum.at(earliest.ravel(), cells, self.age[rows].astype(np.int32))
        return np.minimum(latest, earliest), earliest
