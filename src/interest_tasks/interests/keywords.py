"""Finding keywords, of one term or several, in tokenised texts."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy import sparse

from interest_tasks import ragged
from interest_tasks.text.tokens import Texts, tokenise

Keyword = tuple[int, ...]
"""Term ids that must follow one another."""
Groups = Sequence[Sequence[Keyword]]
"""Each label's keywords."""


def match(
    offsets: np.ndarray, terms: np.ndarray, groups: Groups, rows: np.ndarray | None = None
) -> sparse.csr_array:
    """1 where a text holds any keyword of a group. `rows` gathers the texts into fewer, rising rows."""
    keywords = [(keyword, column) for column, group in enumerate(groups) for keyword in group if keyword]
    width = max([int(terms.max(initial=0)), *(max(keyword) for keyword, _ in keywords)]) + 1
    opens = np.zeros(width, bool)
    opens[[keyword[0] for keyword, _ in keywords]] = True
    starts = np.flatnonzero(opens[terms])
    text = ragged.owners(offsets)[starts]
    places = ragged.incidence(terms[starts], np.arange(len(starts)), (width, len(starts)))

    found = [np.zeros(0, np.int32)]
    for keyword, _ in keywords:
        at = places.indices[places.indptr[keyword[0]] : places.indptr[keyword[0] + 1]]
        for step, term in enumerate(keyword[1:], 1):
            at = at[starts[at] + step < offsets[text[at] + 1]]
            at = at[terms[starts[at] + step] == term]
        found.append(text[at])
    columns = np.repeat([0, *(column for _, column in keywords)], [len(rows) for rows in found])
    texts, height = np.concatenate(found), len(offsets) - 1
    if rows is not None:
        texts, height = rows[texts], int(rows.max(initial=-1)) + 1
    return ragged.incidence(texts, columns, (height, len(groups))).sign()


def match_texts(texts: Texts, groups: Sequence[Sequence[str]], language: str) -> sparse.csr_array:
    """The same for texts as typed, and keywords given as terms joined by spaces."""
    tokens = tokenise(texts, language)
    ids = {term: i for i, term in enumerate(tokens.terms)}
    return match(tokens.offsets, tokens.ids, [encode(keys, ids) for keys in groups]).astype(bool)


def encode(keys: Iterable[str], ids: Mapping[str, int]) -> list[Keyword]:
    """The keywords whose terms all have an id."""
    split = (key.split() for key in keys)
    return [tuple(ids[t] for t in terms) for terms in split if terms and all(t in ids for t in terms)]
