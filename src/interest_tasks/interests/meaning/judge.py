"""How close each query is to each label, by its meaning and by the label's keywords."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
from scipy import sparse

from interest_tasks import ragged
from interest_tasks.interests import parameters
from interest_tasks.interests.keywords import encode, match
from interest_tasks.interests.label import Label
from interest_tasks.interests.meaning.space import Space, unit
from interest_tasks.text.tokens import Texts, Tokens, keys_of, tokenise

CELLS_AT_ONCE = 2**22
"""Of queries by labels: 16 MB."""


class Verdicts(NamedTuple):
    """One entry for each query and label that it could be evidence for, in that order."""

    offsets: np.ndarray
    """Where each query's entries start."""
    label: np.ndarray
    margin: np.ndarray
    """The query's closeness less the bar that it must reach: from 0 up, it is on topic."""
    named: np.ndarray
    """Whether it holds one of the label's keywords, in the label's sense."""
    popularity: np.ndarray
    """For each query, how many of the sample's users typed it."""


@dataclass(frozen=True)
class Judge:
    space: Space
    labels: list[Label]
    sensitive: list[str]
    """The sensitive terms and phrases, as terms joined by spaces."""
    topics: np.ndarray
    """Each label's vector."""
    bars: np.ndarray
    """For each label, how close a query without a keyword must be."""

    @classmethod
    def fit(
        cls, space: Space, labels: list[Label], sensitive: Iterable[str], queries: pa.Array, user: np.ndarray
    ) -> Self:
        """A label's vector is that of its keywords and of the queries that hold them. No label affects another.

        `queries` are the sample's, each once for each `user` who typed it.
        """
        own = unit(np.array([space.of_texts(label.keywords).sum(axis=0) for label in labels]))
        rough = cls(space, labels, sorted(sensitive), own, np.zeros(len(labels)))
        coded = queries.dictionary_encode()
        tokens = tokenise(coded.dictionary, space.language)
        typed = _holding(tokens, [label.keys for label in labels])
        typed = rough._without_barred(typed, tokens, typed)

        # The square root keeps one user's many queries from deciding.
        asked = ragged.incidence(user, coded.indices.to_numpy(), (user.max(initial=0) + 1, typed.shape[0]))
        votes = typed.multiply(asked.T @ (asked @ typed).power(-0.5))
        around = votes.T @ space.parts(tokens.offsets, space.ids(tokens)) @ space.vectors
        topics = unit(parameters.KEYWORD_SHARE * own + (1 - parameters.KEYWORD_SHARE) * unit(around))
        usual = (around * topics).sum(axis=1) / np.maximum(votes.sum(axis=0), 1)
        bars = np.maximum(parameters.ON_TOPIC, parameters.USUAL_SHARE * usual)
        return cls(space, labels, rough.sensitive, topics.astype(np.float32), bars.astype(np.float32))

    def judge(self, queries: Texts) -> Verdicts:
        """A query's verdict does not depend on the others."""
        tokens = tokenise(queries, self.space.language)
        ids = self.space.ids(tokens)
        parts, typed = self.space.parts(tokens.offsets, ids), _holding(tokens, [x.keys for x in self.labels])
        other_sense = _holding(tokens, self.other_senses)
        named = (typed > other_sense).tocsr()
        step, found = max(CELLS_AT_ONCE // len(self.labels), 1), [typed[:0]]
        for start in range(0, len(queries), step):
            some = slice(start, start + step)
            # Stored as the excess over FAINTEST, so that every entry is above 0.
            excess = parts[some] @ self._part_closeness + (parameters.FAINTEST - self.bars)
            query, label = named[some].nonzero()
            excess[query, label] += (self.bars - self._keyword_bars)[label]
            query, label = other_sense[some].nonzero()
            excess[query, label] = np.minimum(
                excess[query, label], parameters.FAINTEST - parameters.NEAR_MISS
            )
            cells = np.flatnonzero(excess > 0)
            entries = (excess.ravel()[cells], np.divmod(cells, len(self.labels)))
            found.append(sparse.csr_array(entries, shape=excess.shape))
        own = self._without_barred(sparse.vstack(found, "csr"), tokens, typed)
        kept = own.maximum(self._inherited(own, tokens)).sorted_indices()
        return Verdicts(
            kept.indptr,
            kept.indices,
            kept.data - np.float32(parameters.FAINTEST),
            (kept.sign() + kept.sign().multiply(named)).sorted_indices().data > 1,
            self.space.popularity(tokens.offsets, ids),
        )

    @cached_property
    def other_senses(self) -> list[list[str]]:
        """For each label, the phrases in which a keyword means something else, as terms joined by spaces."""
        space, found = self.space, []
        users, phrases_start = space.learnt.users, len(space.terms)
        for column, label in enumerate(self.labels):
            words = [keyword[0] for keyword in encode(label.keys, space.index) if len(keyword) == 1]
            phrase, side = np.nonzero(np.isin(space.pairs, words))
            neighbour, closeness = space.pairs[phrase, 1 - side], self._part_closeness[:, column]
            share = users[phrases_start + phrase] / space.learnt.sample_share / users[neighbour]
            other = (
                (closeness[phrases_start + phrase] < parameters.SENSE_PHRASE)
                & (closeness[neighbour] < parameters.SENSE_NEIGHBOUR)
                & (share >= parameters.SENSE_SHARE)
            )
            keys = (" ".join(space.terms[term] for term in pair) for pair in space.pairs[phrase[other]])
            found.append([key for key in keys if key not in label.keys])
        return found

    def _inherited(self, excess: sparse.csr_array, tokens: Tokens) -> sparse.csr_array:
        """A query about fords is just on topic for cars, and so on up the tree, unless an exclusion stops it."""
        column = {label.label_id: i for i, label in enumerate(self.labels)}
        links = [(i, column[x.parent]) for i, x in enumerate(self.labels) if x.parent in column]
        child, parent = np.array(links, int).reshape(-1, 2).T
        step = ragged.incidence(child, parent, (len(self.labels),) * 2)
        bar, excluded = np.float32(parameters.FAINTEST), _holding(tokens, self._exclusions)
        level, reached = (excess >= bar).astype(np.float32), 0 * excess
        while level.nnz:
            level = ((level @ step).sign() > excluded).astype(np.float32)
            reached += level
        return (reached > 0).astype(np.float32) * bar

    def _without_barred(
        self, values: sparse.csr_array, tokens: Tokens, typed: sparse.csr_array
    ) -> sparse.csr_array:
        """Queries x labels, less the sensitive queries and those that hold one of the label's exclusions."""
        # A pregnancy must not put anyone in the audience for prams. But a label that an operator has allowed
        # counts a query whose only sensitive words are in that label's own keyword.
        hits = _holding(tokens, [[key] for key in self.sensitive])
        count = hits.sum(axis=1)
        excused = (hits @ self._own_sensitive).multiply(typed).tocsr()
        excused.data = (excused.data == count[ragged.owners(excused.indptr)]).astype(np.float32)
        kept = sparse.diags_array((count == 0).astype(np.float32)) @ values + values.multiply(excused)
        return (kept - kept.multiply(_holding(tokens, self._exclusions))).tocsr()

    @cached_property
    def _own_sensitive(self) -> sparse.csr_array:
        """Sensitive keys x labels: 1 where the key is in one of the label's keywords."""
        keywords = tokenise([one for label in self.labels for one in label.keywords], self.space.language)
        owner = np.repeat(np.arange(len(self.labels)), [len(label.keywords) for label in self.labels])
        held = _holding(keywords, [[key] for key in self.sensitive])
        return (ragged.grouping(owner, len(self.labels)) @ held).sign().T.tocsr()

    @cached_property
    def _exclusions(self) -> list[list[str]]:
        return [keys_of(x.exclusions, self.space.language) if x.exclusions else [] for x in self.labels]

    @cached_property
    def _part_closeness(self) -> np.ndarray:
        """Parts x labels. Summed in doubles, so that the order in which BLAS adds is lost in the rounding."""
        return (self.space.vectors.astype(np.float64) @ self.topics.T.astype(np.float64)).astype(np.float32)

    @cached_property
    def _keyword_bars(self) -> np.ndarray:
        """A keyword too rare to have a vector cannot be judged by meaning, so typing it is enough."""
        judged = [len(encode(label.keys, self.space.index)) == len(label.keys) for label in self.labels]
        return np.where(judged, parameters.WITH_KEYWORD, -1).astype(np.float32)


def _holding(tokens: Tokens, groups: Sequence[Sequence[str]]) -> sparse.csr_array:
    """Texts x groups: 1 where the text holds one of the group's keys."""
    ids = {term: i for i, term in enumerate(tokens.terms)}
    return match(tokens.offsets, tokens.ids, [encode(keys, ids) for keys in groups])
