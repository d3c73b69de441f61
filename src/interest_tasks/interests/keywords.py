"""Finding keywords, of one term or several, in tokenised texts."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest

import numpy as np
import pyarrow as pa
from scipy import sparse

from interest_tasks import ragged
from interest_tasks.text.tokens import Texts, Tokens, tokenise

Keyword = tuple[int, ...]
"""Term ids that must follow one another."""
Groups = Sequence[Sequence[Keyword]]
"""Each label's keywords."""


def match(
    offsets: np.ndarray, terms: np.ndarray, groups: Groups, rows: np.ndarray | None = None
) -> sparse.csr_array:
    """Texts x groups: 1 where the text holds any keyword of the group.

    Text `i` is `terms[offsets[i] : offsets[i + 1]]`. With `rows`, which must not decrease, it is counted in
    row `rows[i]`, so that several texts (a user's queries, say) can share a row.
    """
    keywords = [(keyword, column) for column, group in enumerate(groups) for keyword in group if keyword]
    width = max([int(terms.max(initial=0)), *(max(keyword) for keyword, _ in keywords)]) + 1
    words = np.array([(k[0], column) for k, column in keywords if len(k) == 1], np.int32).reshape(-1, 2)
    meanings = ragged.incidence(words[:, 0], words[:, 1], (width, len(groups)))
    gathered = offsets if rows is None else offsets[ragged.offsets_of(np.bincount(rows))]
    found = ragged.entries(gathered, terms, width) @ meanings
    found.sort_indices()
    if phrases := [(keyword, column) for keyword, column in keywords if len(keyword) > 1]:
        at, which = _texts_holding(offsets, terms, [phrase for phrase, _ in phrases], width)
        columns = np.array([column for _, column in phrases])[which]
        found += ragged.incidence(at if rows is None else rows[at], columns, found.shape)
    found.data[:] = 1
    return found


def _texts_holding(
    offsets: np.ndarray, terms: np.ndarray, phrases: list[Keyword], width: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each place where a text holds a phrase, the text and the phrase."""
    steps = np.array(list(zip_longest(*phrases, fillvalue=-1)), np.int64)
    opens, follows = np.zeros((2, width), bool)
    opens[steps[0]] = follows[steps[1]] = True
    starts = np.flatnonzero(opens[terms[:-1]] & follows[terms[1:]])
    openings, opening = np.unique(steps[0] * width + steps[1], return_inverse=True)
    found = ragged.positions(openings, terms[starts].astype(np.int64) * width + terms[starts + 1])
    by_opening = ragged.grouping(opening, len(openings))
    counts, at = ragged.take(by_opening.indptr, found[found >= 0])
    starts, phrase = starts[found >= 0][ragged.owners(counts)], by_opening.indices[at]
    text = np.searchsorted(offsets, starts, "right") - 1
    whole = starts + (steps >= 0).sum(axis=0)[phrase] <= offsets[text + 1]
    for step, wanted in enumerate(steps[2:, phrase], 2):
        whole &= (wanted < 0) | (terms.take(starts + step, mode="clip") == wanted)
    return text[whole], phrase[whole]


def match_texts(texts: Texts, groups: Sequence[Sequence[str]], language: str) -> sparse.csr_array:
    """`match` for texts as they were typed."""
    return match_tokens(tokenise(texts, language), groups).astype(bool)


def match_tokens(tokens: Tokens, groups: Sequence[Sequence[str]]) -> sparse.csr_array:
    """`match` for keywords that are given as terms joined by spaces."""
    return match(tokens.offsets, tokens.ids, [encode(keys, tokens.index) for keys in groups])


def harmless_words(texts: Texts, language: str, sensitive: Sequence[str]) -> tuple[np.ndarray, pa.Array]:
    """Each text's distinct terms, beside its rising row number. One that holds a `sensitive` key has none."""
    tokens = tokenise(texts, language)
    held = ragged.counts(tokens.offsets, tokens.ids, len(tokens.terms)).tocoo()
    kept = match_tokens(tokens, [sensitive]).toarray()[held.row, 0] == 0
    return held.row[kept], pa.array(tokens.terms, pa.string()).take(held.col[kept])


def encode(keys: Iterable[str], ids: Mapping[str, int]) -> list[Keyword]:
    """The keywords whose terms all have an id."""
    split = (key.split() for key in keys)
    return [tuple(ids[t] for t in terms) for terms in split if terms and all(t in ids for t in terms)]
