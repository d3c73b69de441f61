"""Users' searches with their sessions, themes and terms, as arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
from scipy import sparse

from interest_tasks import ragged, threads

COLUMNS = ["user_id", "session", "day", "latest", "theme_id", "terms"]


@dataclass(frozen=True)
class Histories:
    """One entry a search, each user's together and in time order. Users, sessions and themes count from 0."""

    user_ids: pa.Array
    user: np.ndarray
    session: np.ndarray
    theme: np.ndarray
    day: np.ndarray
    latest: np.ndarray
    """True once for each of a user's distinct queries."""
    offsets: np.ndarray
    terms: np.ndarray
    width: int
    """The vocabulary's size, and the id of any term outside it."""

    @classmethod
    def of(cls, table: pa.Table, width: int) -> Self:
        """A table with only user_id, session and day gives searches with no terms, and a theme a session."""
        users = table["user_id"].combine_chunks().dictionary_encode()
        user = users.indices.to_numpy()
        session = _across_users(table["session"].to_numpy(), user)
        day = table["day"].cast(pa.int32()).to_numpy()
        if "terms" not in table.column_names:
            no_terms = np.zeros(len(user) + 1, np.int64), user[:0]
            return cls(
                users.dictionary, user, session, session, day, np.zeros(len(user), bool), *no_terms, width
            )
        terms = table["terms"].combine_chunks()
        offsets = terms.offsets.to_numpy().astype(np.int64)
        return cls(
            users.dictionary,
            user,
            session,
            _across_users(table["theme_id"].to_numpy(), user),
            day,
            table["latest"].to_numpy(),
            offsets - offsets[0],
            terms.flatten().to_numpy(),
            width,
        )

    @classmethod
    def of_no_searches(cls, user_ids: pa.Array, width: int) -> Self:
        none = np.zeros(0, np.int32)
        return cls(user_ids, none, none, none, none, none.astype(bool), np.zeros(1, np.int64), none, width)

    def select(self, wanted: np.ndarray) -> Self:
        """Only some searches. Users, sessions and themes keep their numbers."""
        rows = np.flatnonzero(wanted)
        offsets, positions = ragged.take(self.offsets, rows)
        columns = (column[rows] for column in (self.user, self.session, self.theme, self.day, self.latest))
        user, session, theme, day, latest = columns
        terms = self.terms[positions]
        return type(self)(self.user_ids, user, session, theme, day, latest, offsets, terms, self.width)

    def of_users(self, users: np.ndarray) -> Self:
        """Only some users, in rising order, numbered afresh."""
        offsets, rows = ragged.take(self._user_offsets, users)
        term_offsets, positions = ragged.take(self.offsets, rows)
        user = ragged.owners(offsets)
        session, theme = (
            _across_users(number - np.minimum.reduceat(number, offsets[:-1])[user], user)
            for number in (self.session[rows], self.theme[rows])
        )
        columns = (user, session, theme, self.day[rows], self.latest[rows])
        return type(self)(
            self.user_ids.take(users), *columns, term_offsets, self.terms[positions], self.width
        )

    def blocks(self, labels: int) -> list[Self]:
        """Runs of users small enough for a dense matrix of their searches by labels: about 100 MB."""
        cuts = threads.cuts(self._user_offsets, 2**24 // max(labels, 64))
        return [self.of_users(np.arange(start, end)) for start, end in cuts]

    @cached_property
    def _user_offsets(self) -> np.ndarray:
        return ragged.runs(self.user)

    @property
    def users(self) -> int:
        return len(self.user_ids)

    @cached_property
    def themes(self) -> int:
        return int(self.theme.max(initial=-1)) + 1

    @cached_property
    def theme_user(self) -> np.ndarray:
        owner = np.zeros(self.themes, np.int32)
        owner[self.theme] = self.user
        return owner

    @cached_property
    def search_terms(self) -> sparse.csr_array:
        """1 where a search holds a term."""
        return ragged.counts(self.offsets, self.terms, self.width).sign()

    def by_theme(self, matrix: sparse.csr_array) -> sparse.csr_array:
        """Sum a matrix with one row a search over each theme's searches."""
        return self.theme_searches @ matrix

    def by_user(self, matrix: sparse.csr_array, weights: np.ndarray | None = None) -> sparse.csr_array:
        summed = self._user_searches  # Its entries are in the searches' order.
        if weights is not None:
            summed = sparse.csr_array((weights, summed.indices, summed.indptr), shape=summed.shape)
        return summed @ matrix

    @cached_property
    def theme_searches(self) -> sparse.csr_array:
        return ragged.grouping(self.theme, self.themes)

    @cached_property
    def _user_searches(self) -> sparse.csr_array:
        return ragged.grouping(self.user, self.users)


def _across_users(number: np.ndarray, user: np.ndarray) -> np.ndarray:
    """Turn numbers that start from 0 for each user into ones that no two users share."""
    if not len(user):
        return number
    counts = np.maximum.reduceat(number, ragged.runs(user)[:-1]) + 1
    return (number + ragged.offsets_of(counts)[user]).astype(np.int32)
