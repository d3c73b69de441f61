"""The paper's category and intent features. They are matrix products, so they are not in SQL."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from interest_tasks import ragged
from interest_tasks.clicks.feature_list import TOPICS, VOCABULARY
from interest_tasks.clicks.models.matrices import bags, session_starts
from interest_tasks.clicks.topics.intents import Intents
from interest_tasks.clicks.topics.smoothing import previous, shares, smoothed_history
from interest_tasks.clicks.topics.trails import Path, coherent_trails


@dataclass(frozen=True)
class Topics:
    """Both methods take the rows of `topic_inputs.sql` and of `clicked_ads.sql`."""

    categories: list[str]
    """The most clicked top-level categories."""
    term_categories: np.ndarray
    """By fold of users, term and category: the category's share of the other fold's clicks after that term.
    If a user's own clicks counted, a training search's categories would give away whether it had one."""
    intents: Intents
    category_background: np.ndarray
    intent_background: np.ndarray

    @classmethod
    def fit(cls, searches: pa.Table, ads: pa.Table) -> Self:
        terms, clicks = bags(searches["query_terms"], VOCABULARY), _clicks(searches, ads)
        paths, totals = _paths(ads), Counter[str]()
        for choices, count in zip(paths, clicks.sum(axis=0), strict=True):
            totals.update(dict.fromkeys({path[0] for path in choices}, int(count)))
        categories = sorted(totals, key=lambda name: (-totals[name], name))[:TOPICS]
        clicked, fold = clicks @ _categories(paths, categories), searches["fold"].to_numpy()
        term_categories = np.stack([shares(terms[fold != own].T @ clicked[fold != own]) for own in (0, 1)])
        session = np.cumsum(session_starts(searches)) - 1
        by_session = ragged.grouping(session, session[-1] + 1)
        intents = Intents.fit(by_session @ terms)
        backgrounds = shares(clicked.sum(axis=0) + 1), shares(intents.of(terms).sum(axis=0) + 1)
        return cls(categories, term_categories, intents, *backgrounds)

    def features(self, searches: pa.Table, ads: pa.Table) -> dict[str, pa.Array]:
        steps, fold = searches["step"].to_numpy(), searches["fold"].to_numpy()[:, None]
        terms, clicks, paths = bags(searches["query_terms"], VOCABULARY), _clicks(searches, ads), _paths(ads)
        listed = _categories(paths, self.categories)
        listed[~listed.any(axis=1)] = 1 / TOPICS
        categories = shares(np.where(fold, terms @ self.term_categories[1], terms @ self.term_categories[0]))
        intents = self.intents.of(terms)
        ad_categories = shares(clicks @ listed)
        ad_intents = shares(clicks @ self.intents.of(bags(ads["term_ids"], VOCABULARY)))
        vectors = {
            "query_categories": categories,
            "query_intents": intents,
            "session_query_categories": smoothed_history(categories, steps, self.category_background),
            "session_query_intents": smoothed_history(intents, steps, self.intent_background),
            "session_ad_categories": smoothed_history(ad_categories, steps, self.category_background),
            "session_ad_intents": smoothed_history(ad_intents, steps, self.intent_background),
            "trail": previous(self._trails(clicks, paths, steps), steps),
        }
        lists = {name: searches[name].combine_chunks() for name in ("query_terms", "location")}
        rows = np.arange(len(steps))
        lists["first_terms"] = lists["query_terms"].take(rows - steps + 1)
        domains = clicks @ bags(ads["domain_ids"], VOCABULARY)
        domains.sort_indices()
        clicked = pa.ListArray.from_arrays(domains.indptr.astype(np.int32), domains.indices.astype(np.int32))
        for n in (1, 2):
            vectors[f"previous_{n}_ad_categories"] = previous(ad_categories, steps, n)
            vectors[f"previous_{n}_ad_intents"] = previous(ad_intents, steps, n)
            lists[f"previous_{n}_domains"] = clicked.take(pa.array(rows - n, mask=steps <= n))
        for name, values in vectors.items():
            lists[name] = pa.FixedSizeListArray.from_arrays(values.astype(np.float32).ravel(), TOPICS)
        return lists

    def _trails(self, clicks: sparse.csr_array, paths: list[list[Path]], steps: np.ndarray) -> np.ndarray:
        """For each search, the categories of the most coherent trail up to and including its clicks."""
        after_click = np.zeros((clicks.nnz + 1, TOPICS), np.float32)
        firsts = clicks.indptr[:-1][np.arange(len(steps)) - steps + 1]
        for first, end in pairwise(np.unique(np.r_[firsts, clicks.nnz])):
            trails = coherent_trails([paths[ad] for ad in clicks.indices[first:end]], self.categories)
            after_click[first + 1 : end + 1, : len(self.categories)] = list(trails)
        return shares(after_click[np.where(clicks.indptr[1:] > firsts, clicks.indptr[1:], 0)])


def _clicks(searches: pa.Table, ads: pa.Table) -> sparse.csr_array:
    """Searches by ads, each row's entries in the order of the page."""
    clicked = searches["known_clicks"].combine_chunks()
    ids = pc.index_in(clicked.flatten(), ads["ad_id"].combine_chunks())
    return bags(pa.ListArray.from_arrays(clicked.offsets, ids), len(ads))


def _paths(ads: pa.Table) -> list[list[Path]]:
    return [
        [tuple(part.strip() for part in p.split("/")) for p in paths] for paths in ads["paths"].to_pylist()
    ]


def _categories(paths: list[list[Path]], categories: list[str]) -> np.ndarray:
    """For each ad, the share of its paths that start in each category."""
    weights = np.zeros((len(paths), TOPICS), np.float32)
    for ad, choices in enumerate(paths):
        for path in choices:
            if path[0] in categories:
                weights[ad, categories.index(path[0])] += 1
    return shares(weights)
