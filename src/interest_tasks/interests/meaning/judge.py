"""How close each query is to each label, by its meaning and by the label's keywords."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from interest_tasks import ragged
from interest_tasks.interests import parameters
from interest_tasks.interests.keywords import encode, match_tokens
from interest_tasks.interests.label import Label
from interest_tasks.interests.meaning.senses import leave_nothing, other_senses
from interest_tasks.interests.meaning.space import Space, closeness_of, unit
from interest_tasks.interests.meaning.standard import Standard
from interest_tasks.text import wordlists
from interest_tasks.text.tokens import Texts, Tokens, keys_of, tokenise

CELLS_AT_ONCE = 2**20
"""Of queries by labels: 4 MB."""


class Verdicts(NamedTuple):
    """One entry for each query and label that it could be evidence for, in that order."""

    offsets: np.ndarray
    """Where each query's entries start."""
    label: np.ndarray
    closeness: np.ndarray
    on_topic: np.ndarray
    named: np.ndarray
    """Whether it holds one of the label's keywords, in the label's sense."""
    popularity: np.ndarray
    """For each query, how popular it is, where the average search has 1."""


@dataclass(frozen=True)
class Judge:
    space: Space
    labels: list[Label]
    sensitive: list[str]
    """The sensitive terms and phrases, as terms joined by spaces."""
    topics: np.ndarray
    """Each label's vector."""

    @classmethod
    def fit(
        cls, space: Space, labels: list[Label], sensitive: Iterable[str], queries: pa.Array, user: np.ndarray
    ) -> Self:
        """A label's vector is that of its keywords and of the queries that hold them. No label affects another.

        `queries` are the sample's, each once for each `user` who typed it.
        """
        own = unit(np.array([(one @ space.vectors).sum(axis=0) for one in _keyword_parts(space, labels)]))
        rough = cls(space, labels, sorted(sensitive), own)
        coded = queries.dictionary_encode()
        tokens = tokenise(coded.dictionary, space.language)
        typed = match_tokens(tokens, [label.keys for label in labels])
        named = (typed > match_tokens(tokens, rough.other_senses)).astype(np.float32)
        named = rough._without_barred(named, coded.dictionary, tokens, typed)

        votes = _votes(named, coded.indices.to_numpy(), user)
        around = unit(votes.T @ space.parts(tokens.offsets, space.ids(tokens)) @ space.vectors)
        # A keyword that nobody types alone can be unlike its own queries, and then they decide.
        agreement = np.maximum((own * around).sum(axis=1, keepdims=True), parameters.FAINTEST)
        topics = unit(around + agreement * own)
        return cls(space, labels, rough.sensitive, topics.astype(np.float32))

    def judge(self, queries: Texts) -> Verdicts:
        """A query's verdict does not depend on the other queries."""
        tokens = tokenise(queries, self.space.language)
        ids = self.space.ids(tokens)
        parts, typed = (
            self.space.parts(tokens.offsets, ids),
            match_tokens(tokens, [x.keys for x in self.labels]),
        )
        other_sense = match_tokens(tokens, self.other_senses)
        named = typed > other_sense
        closeness = self.closeness(parts).maximum(named @ self._least_named)
        closeness = self._without_barred(closeness, queries, tokens, typed)

        popularity = self.space.popularity(tokens.offsets, ids)
        wanted = (closeness >= parameters.NEAR).maximum(named) > (typed.maximum(other_sense) > named)
        near = closeness.multiply(wanted).tocsr().sorted_indices()
        met = self._standard.met(near, _among(near, named), parts, popularity)
        cells = (ragged.owners(near.indptr)[met], near.indices[met])
        on_topic = ragged.incidence(*cells, near.shape).astype(np.float32)
        on_topic = on_topic.maximum(self._inherited(on_topic, near, tokens))
        kept = closeness.maximum(on_topic * np.float32(parameters.HALF_CLOSE)).sorted_indices()
        return Verdicts(
            kept.indptr,
            kept.indices,
            kept.data,
            _among(kept, on_topic),
            _among(kept, named),
            popularity,
        )

    @cached_property
    def other_senses(self) -> list[list[str]]:
        """For each label, the phrases in which a keyword means something else, as terms joined by spaces."""
        return [others or [] for others in self._senses]

    def closeness(self, parts: sparse.csr_array) -> sparse.csr_array:
        """Queries x labels, where they are at all close."""
        step, found = max(CELLS_AT_ONCE // len(self.labels), 1), []
        for start in range(0, max(parts.shape[0], 1), step):
            dense = parts[start : start + step] @ self._part_closeness
            cells = np.flatnonzero(dense > parameters.FAINTEST)
            entries = (dense.ravel()[cells], np.divmod(cells, len(self.labels)))
            found.append(sparse.csr_array(entries, shape=dense.shape))
        return sparse.vstack(found, "csr")

    @cached_property
    def _senses(self) -> list[list[str] | None]:
        """Each label's other senses, or None if it has no sense of its own."""
        found: list[list[str] | None] = []
        for label, closeness in zip(self.labels, self._part_closeness.T, strict=True):
            others = other_senses(self.space, label, closeness)
            found.append(None if leave_nothing(self.space, label, others) else others)
        return found

    @cached_property
    def _standard(self) -> Standard:
        keywords = _keyword_parts(self.space, self.labels)
        return Standard.of(self.space, self.labels, self.topics, keywords, self._part_closeness)

    def _inherited(
        self, on_topic: sparse.csr_array, near: sparse.csr_array, tokens: Tokens
    ) -> sparse.csr_array:
        """A query about fords is on topic for cars, and so on up the tree, unless an exclusion stops it.

        A parent that the build guessed takes only what is `near` it: "impact driver" is a driver, and no golf.
        """
        column = {label.label_id: i for i, label in enumerate(self.labels)}
        links = [
            (i, column[x.parent], x.from_taxonomy) for i, x in enumerate(self.labels) if x.parent in column
        ]
        child, parent, stated = np.array(links, int).reshape(-1, 3).T
        guessed, given = (
            ragged.incidence(child[stated == kind], parent[stated == kind], (len(self.labels),) * 2)
            for kind in (0, 1)
        )
        excluded = match_tokens(tokens, self._exclusions)
        level, reached = on_topic, 0 * on_topic
        while level.nnz:
            level = ((level @ given + (level @ guessed).multiply(near)).sign() > excluded).astype(np.float32)
            reached += level
        return (reached > 0).astype(np.float32)

    def _without_barred(
        self, values: sparse.csr_array, queries: Texts, tokens: Tokens, typed: sparse.csr_array
    ) -> sparse.csr_array:
        """Queries x labels, less the sensitive queries and those that hold one of the label's exclusions."""
        # A pregnancy must not put anyone in the audience for prams. But a label that an operator has allowed
        # counts a query whose only sensitive words are in that label's own keyword.
        hits = match_tokens(tokens, self._sensitive_groups)
        texts = pa.array(queries, pa.string()).fill_null("")
        count = hits.sum(axis=1) + np.asarray(pc.match_substring_regex(texts, wordlists.pattern("distress")))
        excused = (hits @ self._own_sensitive).multiply(typed).tocsr()
        excused.data = (excused.data == count[ragged.owners(excused.indptr)]).astype(np.float32)
        kept = sparse.diags_array((count == 0).astype(np.float32)) @ values + values.multiply(excused)
        return (kept - kept.multiply(match_tokens(tokens, self._exclusions))).tocsr()

    @cached_property
    def _sensitive_groups(self) -> list[list[str]]:
        return [[key] for key in self.sensitive]

    @cached_property
    def _own_sensitive(self) -> sparse.csr_array:
        """Sensitive keys x labels: 1 where the key is in one of the label's keywords."""
        keywords = tokenise([one for label in self.labels for one in label.keywords], self.space.language)
        owner = np.repeat(np.arange(len(self.labels)), [len(label.keywords) for label in self.labels])
        held = match_tokens(keywords, self._sensitive_groups)
        return (ragged.grouping(owner, len(self.labels)) @ held).sign().T.tocsr()

    @cached_property
    def _exclusions(self) -> list[list[str]]:
        return [keys_of(x.exclusions, self.space.language) if x.exclusions else [] for x in self.labels]

    @cached_property
    def _part_closeness(self) -> np.ndarray:
        """Parts x labels."""
        return closeness_of(self.space.vectors, self.topics)

    @cached_property
    def _least_named(self) -> sparse.dia_array:
        """The least closeness of a query with a keyword.

        It is 1 for a label that meaning cannot judge: a keyword is too rare to have a vector, or has no one sense.
        """
        unjudged = [
            senses is None or len(encode(label.keys, self.space.index)) < len(label.keys)
            for label, senses in zip(self.labels, self._senses, strict=True)
        ]
        return sparse.diags_array(np.where(unjudged, 1, parameters.FAINTEST).astype(np.float32))


def _votes(named: sparse.csr_array, query: np.ndarray, user: np.ndarray) -> sparse.csr_array:
    """Queries x labels, summed over the users who typed each. A square root keeps one user's many from deciding."""
    typed = named[query]
    cell = user[ragged.owners(typed.indptr)].astype(np.int64) * named.shape[1] + typed.indices
    _, place, counts = np.unique(cell, return_inverse=True, return_counts=True)
    typed.data = 1 / np.sqrt(counts[place], dtype=np.float32)
    # A product adds in the order of the rows, so no label changes another's last digits.
    return ragged.grouping(query, named.shape[0]) @ typed


def _keyword_parts(space: Space, labels: list[Label]) -> list[sparse.csr_array]:
    """For each label, keywords x parts. All are tokenised together, as a call costs more than a keyword does."""
    tokens = tokenise([keyword for label in labels for keyword in label.keywords], space.language)
    parts = space.parts(tokens.offsets, space.ids(tokens))
    ends = accumulate((len(label.keywords) for label in labels), initial=0)
    return [parts[start:end] for start, end in pairwise(ends)]


def _among(entries: sparse.csr_array, marked: sparse.csr_array) -> np.ndarray:
    """For each of the sorted entries, which are above 0, whether `marked` has it too."""
    return (entries.sign() + entries.sign().multiply(marked)).sorted_indices().data > 1
