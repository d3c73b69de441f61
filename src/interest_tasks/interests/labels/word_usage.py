"""Everything that the sample of users says about words, before any label is chosen."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy import sparse

from interest_tasks.interests.histories import Histories
from interest_tasks.interests.keywords import Groups, Keyword, encode
from interest_tasks.interests.labels import plain
from interest_tasks.interests.labels.candidates import Synopses
from interest_tasks.interests.labels.screen import Screen
from interest_tasks.text.spelling import is_common_word
from interest_tasks.text.tokens import keys_of, listed_keys, tokenise


@dataclass(frozen=True)
class Survey:
    histories: Histories
    queries: pa.ChunkedArray
    """Beside `histories`, as typed."""
    share: float
    """The sample's part of the log."""
    terms: list[str]
    spellings: list[str]
    term_users: np.ndarray
    """In the whole log."""
    language: str
    screen: Screen

    @cached_property
    def synopses(self) -> Synopses:
        return Synopses.of(self.histories)

    @cached_property
    def index(self) -> dict[str, int]:
        return {term: i for i, term in enumerate(self.terms)}

    def key(self, keyword: Keyword) -> str:
        return " ".join(self.terms[term] for term in keyword)

    def keywords(self, texts: list[str]) -> list[Keyword]:
        """The texts whose terms are all in the vocabulary."""
        return encode(keys_of(texts, self.language), self.index)

    def listed(self, name: str) -> set[Keyword]:
        return set(encode(listed_keys(name, self.language), self.index))

    @cached_property
    def attributes(self) -> set[Keyword]:
        return self.listed("attributes") | self.listed("colours")

    def compounds(self, keyword: Keyword) -> list[Keyword]:
        """The listed phrases in which it names something else."""
        return encode(plain.compounds(self.language).get(self.key(keyword), []), self.index)

    def ordinary(self, keyword: Keyword) -> bool:
        """Whether the dictionary has all its words, as it does not names and brands."""
        return all(is_common_word(self.spellings[term], self.language) for term in keyword)

    def marks(self, keywords: set[Keyword]) -> np.ndarray:
        """One flag a term: whether it is one of the one-word keywords."""
        marked = np.zeros(len(self.terms), bool)
        marked[[keyword[0] for keyword in keywords if len(keyword) == 1]] = True
        return marked

    def users(self, groups: Groups) -> np.ndarray:
        """How many of the sample's users typed a keyword of each group."""
        return self.typers(self.synopses.holding(groups))

    def typers(self, holding: sparse.csr_array) -> np.ndarray:
        """For each column, how many users have a marked query."""
        return np.bincount(self.synopses.histories.by_user(holding).indices, minlength=holding.shape[1])

    def spell(self, keywords: list[Keyword]) -> list[str]:
        """Each keyword as most people type it, a phrase with the stop words inside it."""
        spelt = [" ".join(self.spellings[term] for term in keyword) for keyword in keywords]
        phrases = [i for i, keyword in enumerate(keywords) if len(keyword) > 1]
        holding = self.synopses.holding([[keywords[i]] for i in phrases]).tocsc()
        for column, i in enumerate(phrases):
            rows = holding.indices[holding.indptr[column] : holding.indptr[column + 1]]
            one_a_user = rows[np.unique(self.synopses.histories.user[rows], return_index=True)[1][:50]]
            spelt[i] = self._commonest(keywords[i], self._distinct_queries.take(one_a_user)) or spelt[i]
        return spelt

    @cached_property
    def sensitive_terms(self) -> np.ndarray:
        return self.marks(set(self.screen.barred))

    def sensitive(self, keywords: list[Keyword]) -> np.ndarray:
        """Which are refused. Those that are only in doubt are held later."""
        return np.array([verdict.finding == "sensitive" for verdict in self.screen.verdicts(keywords)], bool)

    @cached_property
    def _distinct_queries(self) -> pa.Array:
        return self.queries.filter(self.histories.latest).combine_chunks()

    def _commonest(self, phrase: Keyword, queries: pa.Array) -> str | None:
        tokens = tokenise(queries, self.language)
        words = [
            {
                tokens.words[word]
                for word in tokens.word_ids[tokens.ids == tokens.terms.index(self.terms[term])]
            }
            if self.terms[term] in tokens.terms
            else set()
            for term in phrase
        ]
        choices = ("(?:" + "|".join(map(re.escape, sorted(one))) + ")" for one in words)
        pattern = re.compile(r"\b" + r"(?:'?s)?(?: (?:\w{1,3}|&))? ?".join(choices) + r"\b")
        found = Counter(m[0] for query in queries.to_pylist() if (m := pattern.search(query.casefold())))
        shared = sorted((-users, text) for text, users in found.items() if users > 1)
        return shared[0][1] if shared else None
