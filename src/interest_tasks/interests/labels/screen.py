"""Whether a keyword is harmless, sensitive or in doubt: by itself, by its queries, and by the rest of their themes.

No verdict feeds into another, so suspicion cannot spread from word to word.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from interest_tasks import ragged
from interest_tasks.interests import parameters
from interest_tasks.interests.histories import Histories
from interest_tasks.interests.keywords import Keyword, encode, match
from interest_tasks.interests.label import UNKNOWN
from interest_tasks.interests.labels.company import shares
from interest_tasks.interests.labels.plain import Plain
from interest_tasks.interests.labels.sensitive import TOPICS, listed, listed_topic, runs
from interest_tasks.interests.meaning.space import Space
from interest_tasks.text.tokens import keys_of


class Readings(NamedTuple):
    """For each of a space's parts. Both numbers are from 0 to 1, and both are low for an unknown word."""

    risk: np.ndarray
    harmless: np.ndarray
    topic: np.ndarray
    """The nearest sensitive topic's place in `TOPICS`."""

    @classmethod
    def unknown(cls, parts: int) -> "Readings":
        return cls(np.zeros(parts), np.zeros(parts), np.zeros(parts, int))


class Verdict(NamedTuple):
    finding: Literal["harmless", "unknown", "suspect", "sensitive"]
    reason: str = ""
    """Continues a sentence that starts with the keyword."""


@dataclass(frozen=True)
class Screen:
    queries: Histories
    """Each user's distinct queries."""
    terms: list[str]
    space: Space
    readings: Readings
    read: Callable[[str], Readings] | None = None
    """Reads any text whole, if there is an encoder."""

    def suggested_by(self, name: str) -> str | None:
        """The sensitive topic that a label's name suggests, though no one may have typed it.

        A sentence waters down its one telling word, so each short run of its words is read too.
        """
        if not self.read:
            return listed_topic(keys_of([name], self.space.language)[0], self.space.language, doubtful=True)
        whole = self.read(name)
        parts = [] if whole.harmless[0] >= parameters.PLAINLY_HARMLESS else runs(name.split())
        risk, _, topic = max([whole, *map(self.read, parts)], key=lambda reading: reading.risk[0])
        return TOPICS[topic[0]] if risk[0] >= parameters.SENSITIVE else None

    def verdicts(self, keywords: list[Keyword]) -> list[Verdict]:
        if not keywords:
            return []
        holding = match(self.queries.offsets, self.queries.terms, [[keyword] for keyword in keywords])
        [risk] = shares(self.queries, holding, self._query_risk)
        own_risk, own_harmless, own_topic = self._own(keywords)
        plain = self._plainly_used(keywords, holding)
        own_harmless[plain] = 1
        cleared = plain | self._vouched_for(holding)
        in_themes = (self.queries.by_theme(holding).sign().T @ self._theme_topics).toarray()
        found = []
        for i, keyword in enumerate(keywords):
            topic = TOPICS[in_themes[i].argmax()]
            company = (
                f"is used in and beside searches that look sensitive ({topic}): {risk.both[i]:.0%} of them"
            )
            if named := listed_topic(self._key(keyword), self.space.language):
                found.append(Verdict("sensitive", f"is listed as sensitive ({named})"))
            elif min(own_risk[i], risk.both[i]) >= parameters.SENSITIVE:
                found.append(Verdict("sensitive", company))
            elif risk.both[i] >= parameters.SUSPECT:
                found.append(Verdict("suspect", company))
            elif own_risk[i] >= np.clip(own_harmless[i], parameters.SUSPECT, parameters.SENSITIVE):
                found.append(Verdict("suspect", f"reads as sensitive ({TOPICS[int(own_topic[i])]})"))
            elif not cleared[i]:
                found.append(Verdict("unknown", UNKNOWN))
            else:
                found.append(Verdict("harmless"))
        return found

    @cached_property
    def barred(self) -> list[Keyword]:
        """The terms and phrases that make a query no evidence for any other label, and that nothing shows."""
        width = len(self.space.terms)
        exposed = self._part_risk >= parameters.SENSITIVE
        # A word that reads as nothing, such as a brand, goes by its company. A phrase must read as sensitive.
        suits = self.readings.risk >= parameters.SENSITIVE
        suits[:width] |= self.readings.harmless[:width] < parameters.HARMLESS
        return [*self._listed, *map(self.space.terms_of, np.flatnonzero(exposed & suits).tolist())]

    @cached_property
    def suspect(self) -> list[Keyword]:
        """The terms and phrases that several people typed, and that may be sensitive by themselves or their company."""
        doubted = (self._part_risk >= parameters.SUSPECT) | (self.readings.risk >= parameters.SENSITIVE)
        common = self.space.learnt.users >= parameters.MIN_PEOPLE
        return list(map(self.space.terms_of, np.flatnonzero(doubted & common).tolist()))

    @cached_property
    def _part_risk(self) -> np.ndarray:
        width = len(self.space.terms)
        holding = sparse.hstack([self.queries.search_terms[:, :width], self._parts[:, width:].sign()], "csr")
        return shares(self.queries, holding, self._query_risk)[0].both

    def _plainly_used(self, keywords: list[Keyword], holding: sparse.csr_array) -> np.ndarray:
        """Whether each keyword is plain, or most of its queries are, and no strange word keeps coming with it.

        "car" among a thousand such words is about cars. Mostly beside "sleeping", it is about something else.
        """
        offsets, terms = _flat(keywords)
        plain, strange = self._query_plain
        mean = sparse.diags_array(1 / np.maximum(holding.sum(axis=0), 1)) @ holding.T
        keeps_coming = mean @ strange.sign() >= parameters.KEEPS_COMING
        own = ragged.counts(offsets, terms, strange.shape[1]) > 0
        unexplained = (mean @ strange).multiply(keeps_coming > own).sum(axis=1)
        named = self._plain.read(offsets, terms)[0] | (mean @ plain > 0.5)
        return named & (unexplained < parameters.UNEXPLAINED)

    def _vouched_for(self, holding: sparse.csr_array) -> np.ndarray:
        """Whether each keyword's queries that are not plain have plain company, as a brand's must.

        The others have no say: those who bake cookies cannot vouch for "cookies strain".
        """
        plain = self._query_plain[0].astype(float)
        in_doubt = sparse.diags_array(1 - plain) @ holding
        return shares(self.queries, in_doubt, plain - self._query_risk)[0].company >= parameters.PLAIN_COMPANY

    def _own(self, keywords: list[Keyword]) -> np.ndarray:
        """The three rows of each one's `Readings`, as the worst of its parts."""
        offsets, terms = _flat(keywords)
        parts = self.space.weighted(offsets, np.minimum(terms, len(self.space.terms)))
        risk, harmless, topic = self.readings
        each = np.split(parts.indices, parts.indptr[1:-1])
        return np.array(
            [
                (risk[own].max(), harmless[own].min(), topic[own[risk[own].argmax()]])
                if len(own)
                else (0, 0, 0)
                for own in each
            ]
        ).T

    def _key(self, keyword: Keyword) -> str:
        return " ".join(self.terms[term] for term in keyword)

    @cached_property
    def _listed(self) -> list[Keyword]:
        return encode(sorted(listed(self.space.language)), {term: i for i, term in enumerate(self.terms)})

    @cached_property
    def _parts(self) -> sparse.csr_array:
        ids = np.minimum(self.queries.terms, len(self.space.terms))
        return self.space.weighted(self.queries.offsets, ids)

    @cached_property
    def _query_risk(self) -> np.ndarray:
        """One sensitive word makes a query sensitive."""
        risk = match(self.queries.offsets, self.queries.terms, [self._listed]).toarray()[:, 0].astype(float)
        np.maximum.at(risk, ragged.owners(self._parts.indptr), self.readings.risk[self._parts.indices])
        return risk

    @cached_property
    def _plain(self) -> Plain:
        also = np.flatnonzero(self.readings.harmless[: len(self.space.terms)] >= parameters.PLAIN_WORD)
        return Plain.among(self.terms, self.space.language, also)

    @cached_property
    def _query_plain(self) -> tuple[np.ndarray, sparse.csr_array]:
        return self._plain.read(self.queries.offsets, self.queries.terms)

    @cached_property
    def _theme_topics(self) -> sparse.csr_array:
        """Themes x sensitive topics: how much of each the theme's queries hold."""
        risk, _, topic = self.readings
        of_part = sparse.csr_array((risk**2, (np.arange(len(risk)), topic)), shape=(len(risk), len(TOPICS)))
        return self.queries.by_theme(self._parts.sign() @ of_part)


def _flat(keywords: list[Keyword]) -> tuple[np.ndarray, np.ndarray]:
    return ragged.offsets_of(np.array(list(map(len, keywords)))), np.concatenate(keywords)
