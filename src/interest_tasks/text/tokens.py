"""The one tokeniser, for queries, ad keywords and labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks import ragged
from interest_tasks.text import spelling, wordlists

Texts: TypeAlias = pa.Array | pa.ChunkedArray | Sequence[str]

# Seven or more digits, however they are grouped: a phone, card or social security number.
_NUMBER = r"[0-9０-９](?:[\s().\-/－]{0,3}[0-9０-９]){6,}"


@dataclass(frozen=True)
class Tokens:
    """Text `i` holds `terms[j]` for each `j` in `ids[offsets[i] : offsets[i + 1]]`, in the order typed."""

    offsets: np.ndarray
    ids: np.ndarray
    terms: list[str]
    word_ids: np.ndarray
    """Beside `ids`: how the term was spelt there, as an index into `words`."""
    words: list[str]


def tokenise(texts: Texts, language: str) -> Tokens:
    """Arrow splits at white space, so that each distinct chunk is parsed only once."""
    column = texts if isinstance(texts, pa.Array | pa.ChunkedArray) else pa.array(texts, pa.string())
    column = column.cast(pa.large_string()).fill_null("")
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    numbered = pc.match_substring_regex(column, _NUMBER)
    if numbered.true_count:
        cleaned = pc.replace_substring_regex(column.filter(numbered), _NUMBER, " ")
        column = pc.replace_with_mask(column, numbered, cleaned)
    split = pc.utf8_split_whitespace(column)
    chunks = split.flatten().dictionary_encode()

    # Most distinct chunks are already terms. Python sees only the others, which are put last.
    plain = spelling.already_terms(chunks.dictionary, language)
    parsed = [_parse(chunk, language) for chunk in chunks.dictionary.filter(~plain).to_pylist()]
    same = chunks.dictionary.filter(plain).cast(pa.string())
    words, terms = (
        pa.concat_arrays(
            [same, pa.array([pair[side] for pairs in parsed for pair in pairs], pa.string())]
        ).dictionary_encode()
        for side in (0, 1)
    )
    lengths = np.concatenate([np.ones(len(same), int), np.fromiter(map(len, parsed), int, len(parsed))])
    place = np.argsort(np.argsort(~plain, kind="stable"))
    ends, positions = ragged.take(ragged.offsets_of(lengths), place[chunks.indices.to_numpy()])
    return Tokens(
        ends[split.offsets.to_numpy()],
        terms.indices.to_numpy()[positions],
        terms.dictionary.to_pylist(),
        words.indices.to_numpy()[positions],
        words.dictionary.to_pylist(),
    )


def terms_of(text: str, language: str) -> list[str]:
    tokens = tokenise([text], language)
    return [tokens.terms[i] for i in tokens.ids]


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
