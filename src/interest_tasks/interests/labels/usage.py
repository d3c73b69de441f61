"""What people mean by a keyword: how many of its queries are about it, and which topics it keeps company with."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from interest_tasks import ragged
from interest_tasks.interests import parameters
from interest_tasks.interests.keywords import Keyword
from interest_tasks.interests.labels.word_usage import Survey
from interest_tasks.interests.meaning.space import Reader, Space, unit
from interest_tasks.text import wordlists


@dataclass(frozen=True)
class Meaning:
    space: Space
    encoder: Reader | None

    def of_keywords(self, keywords: list[Keyword]) -> np.ndarray:
        """A row of length 1 for each keyword: how the log uses it."""
        offsets = ragged.offsets_of(np.array([len(keyword) for keyword in keywords], int))
        return self.of_terms(offsets, np.array([term for keyword in keywords for term in keyword], np.int32))

    def of_terms(self, offsets: np.ndarray, terms: np.ndarray) -> np.ndarray:
        return self.space.parts(offsets, np.minimum(terms, len(self.space.terms))) @ self.space.vectors

    def of_names(self, names: list[str]) -> np.ndarray:
        """The same for texts that need not use the log's words."""
        return self.space.of_names(names, self.encoder)

    @property
    def topics(self) -> np.ndarray:
        return self.space.learnt.topics

    @cached_property
    def same_field(self) -> np.ndarray:
        """Topics x topics: whether the two are akin, as hotels and cruises are."""
        akin = self.topics @ self.topics.T >= parameters.SAME_FIELD
        if not self.encoder:
            return akin
        # In a small log, the very word in question can draw two topics together: "java" does coffee and software.
        named = self.encoder.encode([line[0] for line in wordlists.lines("topics")])
        named = unit(named - named.mean(axis=0))
        return akin & (named @ named.T > 0)


@dataclass(frozen=True)
class Usage:
    """One entry, or row, for each keyword."""

    vectors: np.ndarray
    closeness: np.ndarray
    """To each topic."""
    broad: np.ndarray
    """Whether topics.txt lists it as a topic's name."""
    typers: np.ndarray
    """How many people's queries were looked at: one each."""
    focus: np.ndarray
    """The share of those queries that are about the keyword. "pottery barn" and "soap opera" are about other things."""
    last: np.ndarray
    """The share of them that end with it, fillers aside."""
    modifier: np.ndarray
    """Whether it only ever describes something else, as "cordless" does. "Gardening" seldom ends a query either."""
    votes: np.ndarray
    """For each topic, how many of those people's other words, in the query and its theme, are about it."""

    @classmethod
    def of(cls, survey: Survey, meaning: Meaning, keywords: list[Keyword]) -> Self:
        h, space = survey.synopses.histories, meaning.space
        vectors, known = meaning.of_keywords(keywords), len(space.terms)
        to_site = survey.synopses.holding([sorted(survey.listed("sites"))]).toarray()[:, 0] > 0
        in_compound = survey.synopses.holding(list(map(survey.compounds, keywords))).T.tocsr()
        telling = np.append(~fillers(survey), False)

        typed = _one_query_each(survey, keywords)
        focus, last, alone = np.zeros((3, len(keywords)))
        votes = np.zeros((len(keywords), len(meaning.topics)), int)
        for i, queries in enumerate(typed):
            offsets, positions = ragged.take(h.offsets, queries)
            terms = h.terms[positions]
            # Without its fillers, "cheap hotels in ohio" is plainly about hotels.
            kept = telling[terms] | np.isin(terms, keywords[i])
            offsets, terms = ragged.offsets_of(kept.astype(int))[offsets], terms[kept]
            last[i] = np.count_nonzero(terms[offsets[1:] - 1] == keywords[i][-1]) / max(len(queries), 1)
            alone[i] = (np.diff(offsets) == len(keywords[i])).any()
            on_topic = meaning.of_terms(offsets, terms) @ vectors[i] >= parameters.IN_FOCUS
            elsewhere = to_site[queries] | np.isin(queries, in_compound[[i]].indices)
            # A keyword too rare to have a vector gets the benefit of the doubt.
            focus[i] = ((on_topic | ~vectors[i].any()) & ~elsewhere).sum() / max(len(queries), 1)
            others = telling[:known].astype(np.float32)
            others[[term for term in keywords[i] if term < known]] = 0
            in_query, in_theme = (
                unit((counts[:, :known] * others) @ space.vectors[:known])
                for counts in (h.search_terms[queries], survey.synopses.counts[h.theme[queries]].sqrt())
            )
            company = unit(in_query + in_theme) @ meaning.topics.T
            np.add.at(votes[i], company.argmax(axis=1)[company.max(axis=1) >= parameters.VOTE], 1)
        names = set(survey.keywords([name for line in wordlists.lines("topics") for name in line[1:]]))
        listed = np.array([keyword in survey.attributes for keyword in keywords], bool)
        return cls(
            vectors=vectors,
            closeness=vectors @ meaning.topics.T,
            broad=np.array([keyword in names for keyword in keywords]),
            typers=np.array([len(queries) for queries in typed]),
            focus=focus,
            last=last,
            modifier=listed & (alone == 0) & (last < parameters.WHOLE_SHARE),
            votes=votes,
        )

    def clear(self, same_field: np.ndarray) -> np.ndarray:
        """Whether each keyword names one thing. One as close to a topic as "coffee" is never mixed."""
        topical = self.closeness.max(axis=1) >= parameters.TOPIC_RANGE[1]
        return ~self.modifier & (self.focus >= parameters.MIN_FOCUS) & (topical | ~self._mixed(same_field))

    def _mixed(self, same_field: np.ndarray) -> np.ndarray:
        """Whether each keyword is used for two unrelated things, as "apple" is for pies and for computers."""
        leading = same_field[self.votes.argmax(axis=1)]
        first, second = (self.votes * leading).sum(axis=1), ((self.votes * ~leading) @ same_field).max(axis=1)
        rivalled = second >= np.maximum(parameters.RIVAL_RATIO * first, parameters.RIVAL_SHARE * self.typers)
        return (
            rivalled
            & (second > 1)
            & (self.focus < parameters.CLEAR_FOCUS)
            & (self.last < parameters.CLEAR_LAST)
        )


def fillers(survey: Survey) -> np.ndarray:
    """One flag a term: whether it is a place or a generic word, and so not what a query is about."""
    return survey.marks(survey.listed("generic") | survey.listed("places"))


def _one_query_each(survey: Survey, keywords: list[Keyword]) -> list[np.ndarray]:
    """For each keyword, a distinct query that holds it from each of its users, or from an even spread of them."""
    holding = survey.synopses.holding([[keyword] for keyword in keywords]).tocsc()
    found = []
    for column in range(len(keywords)):
        rows = holding.indices[holding.indptr[column] : holding.indptr[column + 1]]
        rows = rows[np.unique(survey.synopses.histories.user[rows], return_index=True)[1]]
        found.append(rows[:: len(rows) // (parameters.MAX_TYPERS + 1) + 1])
    return found
