"""Whether a keyword is harmless, sensitive or in doubt: by itself, by its queries, and by the rest of their themes.

No verdict feeds into another, so suspicion cannot spread from word to word.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from interest_tasks import ragged
from interest_tasks.interests import parameters
from interest_tasks.interests.histories import Histories
from interest_tasks.interests.keywords import Keyword, encode, match
from interest_tasks.interests.labels.plain import Plain
from interest_tasks.interests.meaning.space import Space
from interest_tasks.text import wordlists
from interest_tasks.text.tokens import keys_of, listed_keys


def _lists(folder: str) -> list[str]:
    return sorted(f"{folder}/{path.stem}" for path in (wordlists.FOLDER / folder).glob("*.txt"))


TOPICS = [Path(name).name for name in _lists("sensitive")]
RISKY_LISTS = [*_lists("doubtful"), *_lists("sensitive")]
HARMLESS_LISTS = _lists("harmless")
ALLOWED_LISTS = [*HARMLESS_LISTS, *_lists("goods")]


@cache
def listed(language: str, doubtful: bool = False) -> dict[str, str]:
    """The topic of each listed word and phrase, by its terms joined by spaces."""
    names = RISKY_LISTS if doubtful else _lists("sensitive")
    return {key: Path(name).name for name in names for key in listed_keys(name, language)}


@cache
def listed_harmless(language: str) -> frozenset[str]:
    return frozenset(key for name in ALLOWED_LISTS for key in listed_keys(name, language))


def listed_topic(key: str, language: str, doubtful: bool = False) -> str | None:
    """The topic of the first run of a key's terms that is listed."""
    topics = listed(language, doubtful)
    return next((topics[run] for run in _runs(key.split()) if run in topics), None)


def _runs(words: list[str]) -> list[str]:
    """Those of up to four adjacent words."""
    return [" ".join(words[i:j]) for i in range(len(words)) for j in range(i + 1, min(i + 4, len(words)) + 1)]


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


class Shares(NamedTuple):
    """For each keyword, the mean of a reading over the people who typed it."""

    typed: np.ndarray
    """In the queries that hold it."""
    company: np.ndarray
    """In the other queries of their themes. It is less when few people have any."""
    both: np.ndarray
    trust: np.ndarray
    """From 0 when nobody has any other query, towards 1."""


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
        runs = [] if whole.harmless[0] >= parameters.PLAINLY_HARMLESS else _runs(name.split())
        risk, _, topic = max([whole, *map(self.read, runs)], key=lambda reading: reading.risk[0])
        return TOPICS[topic[0]] if risk[0] >= parameters.SENSITIVE else None

    def verdicts(self, keywords: list[Keyword]) -> list[Verdict]:
        if not keywords:
            return []
        holding = match(self.queries.offsets, self.queries.terms, [[keyword] for keyword in keywords])
        risk, harmless, evident = self._measure(
            holding, self._query_risk, self._query_harmless, self._query_plain
        )
        own_risk, own_harmless = self._own(keywords)
        enough = parameters.HARMLESS if self.read else parameters.HARMLESS_BY_LISTS
        plain = self._plain.of(
            ragged.offsets_of(np.array(list(map(len, keywords)))), np.concatenate(keywords)
        )
        known = listed_harmless(self.space.language)
        exact = np.array([self._key(keyword) in known for keyword in keywords])
        leeway = np.where(exact & (harmless.typed >= parameters.PLAINLY_HARMLESS), parameters.LEEWAY, 1)
        explained = self._unexplained(holding) < np.maximum(parameters.UNEXPLAINED, leeway * evident.typed)
        accompanied = harmless.trust >= parameters.ENOUGH_COMPANY
        cleared = (
            # A brand has only its company to speak for it: "inogen battery" says nothing for inogen.
            (harmless.company >= np.maximum(parameters.HARMLESS_COMPANY, risk.both))
            | (accompanied & (np.minimum(own_harmless, harmless.both) >= np.maximum(enough, risk.both)))
            # With no company, reading as harmless is not enough: "golden teacher" is a drug.
            # Only a listed keyword outweighs unknown brands in its company: "tennis", but not "blue puffer".
            | (plain & (exact | ~accompanied) & (harmless.typed >= enough) & explained)
        )
        cleared &= (self._worst_companion(holding) < parameters.COMPANION) | (
            harmless.company >= parameters.PLAINLY_HARMLESS
        )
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
                found.append(Verdict("suspect", f"reads as sensitive ({topic})"))
            elif not cleared[i]:
                found.append(Verdict("unknown", "is not recognisably about a harmless topic"))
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
        return self._measure(holding, self._query_risk)[0].both

    def _measure(self, holding: sparse.csr_array, *readings: np.ndarray) -> list[Shares]:
        """For each column of queries x anything, and each of the queries' readings. Each user counts once."""
        queries = self.queries
        held, others, vote = self._votes(holding)
        users, with_company = (np.bincount(held.col, vote * who, holding.shape[1]) for who in (1, others > 0))
        trust = with_company / (with_company + parameters.COMPANY_DOUBT)

        def mean(values: np.ndarray) -> Shares:
            # Adding 1 keeps the zeros stored, so that these sums line up with `held`.
            inside = queries.by_theme(sparse.diags_array(values + 1) @ holding).tocsr()
            own = (inside[held.row, held.col] if held.nnz else 0) - held.data
            rest = (np.bincount(queries.theme, values)[held.row] - own) / np.maximum(others, 1)
            typed = np.bincount(held.col, vote * own / held.data, len(users)) / np.maximum(users, 1e-9)
            company = np.bincount(held.col, vote * rest, len(users)) / np.maximum(with_company, 1e-9)
            both = typed + parameters.COMPANY_SHARE * trust * (company - typed)
            return Shares(typed, trust * company, both, trust)

        return list(map(mean, readings))

    def _votes(self, holding: sparse.csr_array) -> tuple[sparse.coo_array, np.ndarray, np.ndarray]:
        """Themes x columns, and beside its entries: the theme's other queries, and its part of its user's vote."""
        held = self.queries.by_theme(holding).tocoo()
        pair = self.queries.theme_user[held.row].astype(np.int64) << 32 | held.col
        _, same, repeats = np.unique(pair, return_inverse=True, return_counts=True)
        return held, np.bincount(self.queries.theme)[held.row] - held.data, 1 / repeats[same]

    def _worst_companion(self, holding: sparse.csr_array) -> np.ndarray:
        """For each keyword, the largest share of its people with company who typed one sensitive part in its theme.

        A mean misses this where most of a topic is named in ordinary words, which then vouch for each other.
        """
        held, others, vote = self._votes(holding)
        votes = sparse.csr_array((vote * (others > 0), (held.col, held.row)), shape=held.shape[::-1])
        risky = sparse.diags_array((self.readings.risk >= parameters.SENSITIVE).astype(np.float32))
        people = (votes @ self.queries.by_theme(self._parts @ risky).sign()).max(axis=1).toarray()
        return people / (votes.sum(axis=1) + parameters.COMPANY_DOUBT)

    def _unexplained(self, holding: sparse.csr_array) -> np.ndarray:
        """For each keyword, about what share of its queries have a strange word that keeps coming with it.

        "car" among a thousand such words is about cars. Mostly beside "sleeping", it is about something else.
        """
        holding = holding.astype(np.float32)
        shares = sparse.diags_array(1 / np.maximum(holding.sum(axis=0), 1)) @ holding.T @ self._strange
        return shares.multiply(shares >= parameters.KEEPS_COMING).sum(axis=1)

    def _own(self, keywords: list[Keyword]) -> np.ndarray:
        """Two rows: how sensitive and how harmless each reads by itself, as the worst of its parts."""
        offsets = ragged.offsets_of(np.array([len(keyword) for keyword in keywords]))
        parts = self.space.weighted(offsets, np.minimum(np.concatenate(keywords), len(self.space.terms)))
        risk, harmless, _ = self.readings
        each = np.split(parts.indices, parts.indptr[1:-1])
        return np.array([(risk[own].max(), harmless[own].min()) if len(own) else (0, 0) for own in each]).T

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
    def _query_harmless(self) -> np.ndarray:
        """The mean over its words, less generic ones: "golf coupon" goes by golf, and "trelegy coupon" by trelegy."""
        generic = listed_keys("generic", self.space.language)
        telling = np.ones(self._parts.shape[1])
        telling[: len(self.space.terms)] = [0.01 if term in generic else 1 for term in self.space.terms]
        mean = self._parts @ (self.readings.harmless * telling) / np.maximum(self._parts @ telling, 1e-9)
        return np.minimum(np.maximum(mean, self._query_plain), 1 - self._query_risk)

    @cached_property
    def _plain(self) -> Plain:
        allowed = listed_harmless(self.space.language)
        return Plain.among(
            self.terms, self.space.language, allowed, self.readings.harmless[: len(self.space.terms)]
        )

    @cached_property
    def _query_plain(self) -> np.ndarray:
        return self._plain.of(self.queries.offsets, self.queries.terms).astype(float)

    @cached_property
    def _strange(self) -> sparse.csr_array:
        return self._plain.strange(self.queries.offsets, self.queries.terms)

    @cached_property
    def _theme_topics(self) -> sparse.csr_array:
        """Themes x sensitive topics: how much of each the theme's queries hold."""
        risk, _, topic = self.readings
        of_part = sparse.csr_array((risk**2, (np.arange(len(risk)), topic)), shape=(len(risk), len(TOPICS)))
        return self.queries.by_theme(self._parts.sign() @ of_part)
