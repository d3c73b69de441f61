"""The one tokeniser, for queries, ad keywords and labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks import ragged
from interest_tasks.text import spelling, wordlists

Texts: TypeAlias = pa.Array | pa.ChunkedArray | Sequence[str]

# Seven or more digits, however they are grouped: a phone, card or social security number.
_NUMBER = r"[0-9０-９](?:[\s().\-/－]{0,3}[0-9０-９]){6,}"
_SLICE = 2**16
"""Texts handled at once, so that what is made on the way stays in cache."""


@dataclass(frozen=True)
class Tokens:
    """Text `i` holds `terms[j]` for each `j` in `ids[offsets[i] : offsets[i + 1]]`, in the order typed."""

    offsets: np.ndarray
    word_ids: np.ndarray
    """Beside `ids`: how the term was spelt there, as an index into `words`."""
    words: list[str]
    term_of_word: np.ndarray
    terms: list[str]

    @cached_property
    def ids(self) -> np.ndarray:
        return self.term_of_word[self.word_ids]

    @cached_property
    def index(self) -> dict[str, int]:
        return {term: i for i, term in enumerate(self.terms)}


def tokenise(texts: Texts, language: str) -> Tokens:
    """Arrow splits at white space, so that each distinct chunk is parsed only once."""
    column = texts if isinstance(texts, pa.Array | pa.ChunkedArray) else pa.array(texts, pa.string())
    splits = [_split(column[start : start + _SLICE]) for start in range(0, len(column), _SLICE)]
    coded = pa.chunked_array([split.values for split in splits], pa.string()).dictionary_encode()
    chunks = coded.chunks[-1].dictionary if len(coded) else pa.array([], pa.string())

    # Most distinct chunks are already terms. Python sees only the others, which are put last.
    plain = spelling.already_terms(chunks, language)
    parsed = [_parse(chunk, language) for chunk in chunks.filter(~plain).to_pylist()]
    words, terms = (
        pa.concat_arrays(
            [chunks.filter(plain), pa.array([pair[side] for pairs in parsed for pair in pairs], pa.string())]
        ).dictionary_encode()
        for side in (0, 1)
    )
    lengths = np.concatenate([np.ones(plain.sum(), int), np.fromiter(map(len, parsed), int, len(parsed))])
    chunk_offsets, place = ragged.offsets_of(lengths), np.argsort(np.argsort(~plain, kind="stable"))
    word_of, term_of_word = words.indices.to_numpy(), np.zeros(len(words.dictionary), np.int32)
    term_of_word[word_of] = terms.indices.to_numpy()

    sizes, word_ids = [np.zeros(0, int)], [word_of[:0]]
    for split, own in zip(splits, coded.chunks, strict=True):
        ends, positions = ragged.take(chunk_offsets, place[own.indices.to_numpy()])
        sizes.append(np.diff(ends[split.offsets.to_numpy()]))
        word_ids.append(word_of[positions])
    return Tokens(
        ragged.offsets_of(np.concatenate(sizes)),
        np.concatenate(word_ids),
        words.dictionary.to_pylist(),
        term_of_word,
        terms.dictionary.to_pylist(),
    )


def _split(texts: pa.Array | pa.ChunkedArray) -> pa.ListArray:
    """Each text's chunks, less any long number. An empty text has one, empty."""
    texts = pa.chunked_array(texts.cast(pa.string()).fill_null("")).combine_chunks()
    numbered = pc.match_substring_regex(texts, _NUMBER)
    if numbered.true_count:
        cleaned = pc.replace_substring_regex(texts.filter(numbered), _NUMBER, " ")
        texts = pc.replace_with_mask(texts, numbered, cleaned)
    return pc.utf8_split_whitespace(texts)


def terms_of(text: str, language: str) -> list[str]:
    """What `tokenise` gives for one text, in microseconds."""
    chunks = re.sub(_NUMBER, " ", text, flags=re.ASCII).split()
    return [term for chunk in chunks for _, term in _parse(chunk, language)]


def keys_of(texts: Texts, language: str) -> list[str]:
    """Each text's terms joined by spaces: the form in which keywords and listed words are compared."""
    tokens = tokenise(texts, language)
    terms = [tokens.terms[i] for i in tokens.ids]
    return [
        " ".join(terms[start:end]) for start, end in zip(tokens.offsets, tokens.offsets[1:], strict=False)
    ]


@lru_cache(maxsize=200_000)  # About 60 MB when full.
def _parse(chunk: str, language: str) -> tuple[tuple[str, str], ...]:
    return tuple([(word, spelling.term_for(word, language)) for word in spelling.words_in(chunk, language)])


@cache
def listed_keys(name: str, language: str) -> frozenset[str]:
    """A word list as keys. A phrase that loses all but one term is left out: "no credit" is not "credit"."""
    entries = sorted(wordlists.entries(name))
    keys = zip(entries, keys_of(entries, language), strict=True)
    return frozenset(key for entry, key in keys if key and (" " in key or " " not in entry))
