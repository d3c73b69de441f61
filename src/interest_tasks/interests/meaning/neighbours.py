"""What lies near a label and is no part of it: other senses of its keywords, and rival topics.

Meaning alone cannot tell these apart from the label. What people search for next can: those who search for "dog
bed" or "puppy" go on to type "dog", and those who search for "hot dog" or "kitten" seldom do.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from interest_tasks.interests import parameters
from interest_tasks.interests.keywords import Keyword, encode
from interest_tasks.interests.label import Label
from interest_tasks.interests.meaning.space import Space


@dataclass(frozen=True)
class Neighbours:
    space: Space
    label: Label
    closeness: np.ndarray
    """Each part's, to the label."""

    def other_senses(self) -> list[str]:
        """The phrases in which a keyword means something else, as terms joined by spaces."""
        space = self.space
        words = [keyword[0] for keyword in self._keywords if len(keyword) == 1]
        pair, side = np.divmod(np.flatnonzero(self._marked(words)), 2)
        phrase, beside = len(space.terms) + pair, space.pairs[pair, 1 - side]
        like_a_name = (self.closeness[beside] < parameters.FAINTEST) & (
            space.users[phrase] >= parameters.NAME_SHARE * space.users[beside]
        )
        bar = np.where(like_a_name, parameters.BELONGS, parameters.BELONGS / 2)
        other = (self._belonging(phrase, guess=~like_a_name) < bar) & (
            self.closeness[phrase] < parameters.CLEAR
        )
        keys = (" ".join(space.terms[term] for term in terms) for terms in space.pairs[pair[other]])
        return [key for key in keys if key not in self.label.keys]

    def rivals(self, keywords: sparse.csr_array) -> np.ndarray:
        """The nearest parts that are too common to be a corner of the label, such as "music" for piano.

        `keywords` are the label's, by their parts.
        """
        space = self.space
        # No more people typed a keyword than typed its rarest part.
        typers = sum(
            space.users[row].min() for row in np.split(keywords.indices, keywords.indptr) if len(row)
        )
        common = space.users > parameters.RIVAL_USERS * typers
        beside = (self.closeness > parameters.FAINTEST) & (self.closeness < parameters.SAME_THING)
        near = np.flatnonzero(common & beside & ~self._holds_keyword)
        near = near[self._belonging(near, guess=0) < parameters.BELONGS]
        return near[np.argsort(-self.closeness[near], kind="stable")[: parameters.MAX_RIVALS]]

    def _belonging(self, parts: np.ndarray, guess: float | np.ndarray) -> np.ndarray:
        """How often each part leads to a keyword, where 1 is as often as the keywords' own queries do.

        It is near `guess` for a part that too few people typed beside anything else.
        """
        led, people = np.zeros(len(self.space.users)), self.space.learnt.accompanied
        for keyword in self._keywords:
            led = np.maximum(led, np.min([self.space.company_of(term) for term in keyword], axis=0))
        usual = led[self._holds_keyword].sum() / max(people[self._holds_keyword].sum(), 1)
        doubt = parameters.BELONGING_DOUBT
        return (led[parts] + doubt * guess) / (usual * people[parts] + doubt)

    def _marked(self, terms: Sequence[int]) -> np.ndarray:
        """Beside the phrases' two terms: whether each is one of these."""
        marked = np.zeros(len(self.space.terms), bool)
        marked[list(terms)] = True
        return marked[self.space.pairs]

    @cached_property
    def _holds_keyword(self) -> np.ndarray:
        """For each part, whether it holds a keyword, or is two terms of a longer one."""
        holds = np.zeros(len(self.space.users), bool)
        for keyword in self._keywords:
            holds[keyword[0]] |= len(keyword) == 1
            shared = np.add(*self._marked(keyword).T, dtype=int)
            holds[len(self.space.terms) :] |= shared >= min(len(keyword), 2)
        return holds

    @cached_property
    def _keywords(self) -> list[Keyword]:
        return encode(self.label.keys, self.space.index)
