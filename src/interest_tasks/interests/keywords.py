"""Finding keywords, of one term or several, in tokenised texts."""

from collections.abc import Iterable, Mapping, Sequence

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
        texts = _texts_holding(offsets, terms, [phrase for phrase, _ in phrases], width)
        columns = np.repeat([column for _, column in phrases], [len(one) for one in texts])
        at = np.concatenate(texts)
        found += ragged.incidence(at if rows is None else rows[at], columns, found.shape)
    found.data[:] = 1
    return found


def _texts_holding(
    offsets: np.ndarray, terms: np.ndarray, phrases: list[Keyword], width: int
) -> list[np.ndarray]:
    """For each phrase, the texts that hold it."""
    opens, follows = np.zeros((2, width), bool)
    opens[[phrase[0] for phrase in phrases]] = follows[[phrase[1] for phrase in phrases]] = True
    starts = np.flatnonzero(opens[terms[:-1]] & follows[terms[1:]])
    text = np.searchsorted(offsets, starts, "right") - 1
    places = ragged.grouping(terms[starts], width)
    found = []
    for phrase in phrases:
        at = places.indices[places.indptr[phrase[0]] : places.indptr[phrase[0] + 1]]
        at = at[starts[at] + len(phrase) <= offsets[text[at] + 1]]
        for step, term in enumerate(phrase[1:], 1):
            at = at[terms[starts[at] + step] == term]
        found.append(text[at])
    return found


def match_texts(texts: Texts, groups: Sequence[Sequence[str]], language: str) -> sparse.csr_array:
    """`match` for texts as they were typed."""
    return match_tokens(tokenise(texts, language), groups)


def match_tokens(tokens: Tokens, groups: Sequence[Sequence[str]]) -> sparse.csr_array:
    """`match` for keywords that are given as terms joined by spaces."""
    ids = {term: i for i, term in enumerate(tokens.terms)}
    return match(tokens.offsets, tokens.ids, [encode(keys, ids) for keys in groups]).astype(bool)


def harmless_words(texts: Texts, language: str, sensitive: Sequence[str]) -> tuple[np.ndarray, pa.Array]:
    """Each text's distinct terms, beside its rising row number. One that holds a `sensitive` key has none."""
    tokens = tokenise(texts, language)
    held = ragged.counts(tokens.offsets, tokens.ids, len(tokens.terms)).tocoo()
    kept = ~match_tokens(tokens, [sensitive]).toarray()[held.row, 0]
    return held.row[kept], pa.array(tokens.terms, pa.string()).take(held.col[kept])


def encode(keys: Iterable[str], ids: Mapping[str, int]) -> list[Keyword]:
    """The keywords whose terms all have an id."""
    split = (key.split() for key in keys)
    return [tuple(ids[t] for t in terms) for terms in split if terms and all(t in ids for t in terms)]
