"""Texts that are harmless on their face: they name a harmless thing, and every other word is accounted for.

"round jute rug" is plain. "barrier rings" is not, though rings are, since nothing says what "barrier" does to them.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from interest_tasks import ragged
from interest_tasks.interests import parameters
from interest_tasks.interests.keywords import encode
from interest_tasks.text import wordlists
from interest_tasks.text.tokens import listed_keys


def known_names(language: str) -> frozenset[str]:
    """Of places and sites, but for the shortest: "ms" need not be Mississippi."""
    return frozenset(
        key for name in ("places", "sites") for key in listed_keys(name, language) if len(key) > 2
    )


@dataclass(frozen=True)
class Plain:
    things: np.ndarray
    """For each term, and last for any outside the vocabulary: whether it names a harmless thing, a place or a site."""
    neutral: np.ndarray
    """The same for attributes, numbers and the stop words of other languages."""
    phrases: dict[int, np.ndarray]
    """The listed phrases by their length, as rows of terms."""

    @classmethod
    def among(cls, terms: list[str], language: str, allowed: frozenset[str], harmless: np.ndarray) -> Self:
        """`harmless` is how the first terms read."""
        lists = ["attributes", *(path.stem for path in wordlists.FOLDER.glob("stop.*.txt"))]
        beside = frozenset().union(*(listed_keys(name, language) for name in lists))
        allowed |= known_names(language)
        things = np.array([*(term in allowed for term in terms), False])
        things[: len(harmless)] |= harmless >= parameters.PLAIN_WORD
        neutral = np.array([*(term in beside or term.isdigit() for term in terms), False])
        found = encode(
            sorted(key for key in allowed if " " in key), {term: i for i, term in enumerate(terms)}
        )
        return cls(
            things, neutral, {n: np.array([x for x in found if len(x) == n]) for n in set(map(len, found))}
        )

    def of(self, offsets: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Whether each text is plain."""
        text, thing = ragged.owners(offsets), self._naming(offsets, terms)
        named, strange = (
            np.bincount(text, one, len(offsets) - 1) for one in (thing, ~thing & ~self.neutral[terms])
        )
        return (named > 0) & (strange == 0)

    def strange(self, offsets: np.ndarray, terms: np.ndarray) -> sparse.csr_array:
        """Texts x terms: 1 for each term of the vocabulary that is not accounted for."""
        width = len(self.things) - 1
        odd = ~self._naming(offsets, terms) & ~self.neutral[terms] & (terms < width)
        return ragged.incidence(ragged.owners(offsets)[odd], terms[odd], (len(offsets) - 1, width))

    def _naming(self, offsets: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Beside `terms`: whether each names a harmless thing, alone or in a listed phrase."""
        text, thing = ragged.owners(offsets), self.things[terms]
        for length, phrases in self.phrases.items():
            starts = np.flatnonzero(np.isin(terms, phrases[:, 0]))
            runs = starts[starts + length <= offsets[text[starts] + 1], None] + np.arange(length)
            runs = runs[np.isin(terms[runs[:, 1]], phrases[:, 1])]
            codes = np.unique(np.vstack([phrases, terms[runs]]), axis=0, return_inverse=True)[1]
            thing[runs[np.isin(codes[len(phrases) :], codes[: len(phrases)])]] = True
        return thing
