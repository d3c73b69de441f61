"""Texts that name a listed harmless thing, with every word accounted for.

Harmless words do not make a harmless phrase, so each must share a heading of the lists with its neighbour. "bike pump"
and "round jute rug" are plain. "fish scale" and "barrier rings" are not: their words are strange.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from scipy import sparse

from interest_tasks import ragged
from interest_tasks.interests.keywords import encode
from interest_tasks.text import wordlists
from interest_tasks.text.tokens import listed_keys, terms_of

EXAMPLE_LISTS = wordlists.in_folder("harmless")
LISTS = [*EXAMPLE_LISTS, *wordlists.in_folder("goods")]


@cache
def things(language: str) -> dict[str, set[str]]:
    """The headings of each listed harmless word and phrase, by its terms joined by spaces."""
    found = defaultdict(set)
    for name in LISTS:
        for heading, line in wordlists.headed(name):
            for key in listed_keys(name, language) & {" ".join(terms_of(entry, language)) for entry in line}:
                found[key].add(heading)
    return dict(found)


@cache
def compounds(language: str) -> dict[str, list[str]]:
    """For a listed word, the listed phrases that hold it and share no heading with it: a coffee table is no coffee."""
    listed, found = things(language), defaultdict(list)
    for phrase in sorted(key for key in listed if " " in key):
        parts = {phrase, *phrase.split()} & listed.keys()
        for word in parts - {phrase}:
            if all(listed[word].isdisjoint(listed[other]) for other in parts - {word}):
                found[word].append(phrase)
    return dict(found)


def known_names(language: str) -> frozenset[str]:
    """Of places and sites, but for the shortest: "ms" need not be Mississippi."""
    return frozenset(
        key for name in ("places", "sites") for key in listed_keys(name, language) if len(key) > 2
    )


@dataclass(frozen=True)
class Plain:
    """An entry is a term, then any term outside the vocabulary, then each of `phrases`."""

    phrases: list[tuple[int, ...]]
    headings: sparse.csr_array
    """Entries x headings."""
    thing: np.ndarray
    """For each entry, whether it is harmless by itself."""
    neutral: np.ndarray
    """And whether it goes with anything: an attribute, a number or any language's stop word."""

    @classmethod
    def among(cls, terms: list[str], language: str, also: np.ndarray) -> Self:
        """`also` are terms that no list has, and that are harmless by themselves."""
        listed = {key: {"travel"} for key in known_names(language)} | things(language)
        lists = ["attributes", *(path.stem for path in wordlists.FOLDER.glob("stop.*.txt"))]
        beside = frozenset().union(*(listed_keys(name, language) for name in lists))
        several = (key for key in {*listed, *beside} if " " in key)
        phrases = sorted(encode(several, {term: i for i, term in enumerate(terms)}))
        keys = [*terms, "", *(" ".join(terms[term] for term in phrase) for phrase in phrases)]
        # A phrase also goes where its last word does: "robot vacuum" with "cleaner".
        ends = ((i, end) for i, key in enumerate(keys) for end in (key, key.rpartition(" ")[2]))
        under = [(i, heading) for i, end in ends for heading in listed.get(end, ())]
        columns = np.unique([heading for _, heading in under], return_inverse=True)[1]
        rows = np.array([i for i, _ in under], int)
        headings = ragged.incidence(rows, columns, (len(keys), columns.max(initial=0) + 1))
        thing = np.array([key in listed for key in keys])
        thing[also] = True
        return cls(phrases, headings, thing, np.array([key in beside or key.isdigit() for key in keys]))

    def read(self, offsets: np.ndarray, terms: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
        """Whether each text is plain. And texts x terms: the share of the text that each strange word is."""
        texts, width = len(offsets) - 1, len(self.thing) - len(self.phrases)
        text, entry = ragged.owners(offsets), self._entries(offsets, terms, width)
        named = np.bincount(text, self.thing[entry], texts) > 0
        telling = ~self.neutral[entry]
        text, entry, terms = text[telling], entry[telling], terms[telling]
        words = np.bincount(text, minlength=texts)[text]
        first = np.flatnonzero(text[:-1] == text[1:])
        first = first[self.headings[entry[first]].multiply(self.headings[entry[first + 1]]).sum(axis=1) > 0]
        odd = (words > 1) | ~self.thing[entry]
        odd[first] = odd[first + 1] = False
        strange = sparse.csr_array((1 / words[odd], (text[odd], terms[odd])), shape=(texts, width))
        return named & (np.diff(strange.indptr) == 0), strange[:, :-1]

    def _entries(self, offsets: np.ndarray, terms: np.ndarray, width: int) -> np.ndarray:
        """Beside `terms`: the longest listed phrase that each is part of, or else itself."""
        text, entry = ragged.owners(offsets), terms.copy()
        for length in sorted(set(map(len, self.phrases))):
            which = np.array([i for i, phrase in enumerate(self.phrases) if len(phrase) == length])
            phrases = np.array([self.phrases[i] for i in which])
            starts = np.flatnonzero(np.isin(terms, phrases[:, 0]))
            runs = starts[starts + length <= offsets[text[starts] + 1], None] + np.arange(length)
            runs = runs[np.isin(terms[runs[:, 1]], phrases[:, 1])]
            distinct, codes = np.unique(np.vstack([phrases, terms[runs]]), axis=0, return_inverse=True)
            listed = np.full(len(distinct), -1)
            listed[codes[: len(phrases)]] = width + which
            found = listed[codes[len(phrases) :]]
            entry[runs[found >= 0]] = found[found >= 0, None]
        return entry
