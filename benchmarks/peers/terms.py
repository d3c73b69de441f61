"""What the peers that count pairs share."""

from datetime import date

import pyarrow as pa

from interest_tasks.text.tokens import tokenise

GAP = 1800


def last_second(until: date) -> int:
    """The latest that a session can end, if it is to close by the end of that day."""
    return (until - date(1970, 1, 1)).days * 86_400 + 86_399 - GAP


def numbered_terms(words: pa.Array) -> tuple[pa.Table, pa.Table]:
    """The terms by number, and each word's. Numbers run from the shortest term, as the cap on a session needs."""
    tokens = tokenise(words, "en")
    terms = sorted(tokens.terms, key=lambda term: (len(term), term))
    number = {term: at for at, term in enumerate(terms)}
    ids = pa.array([number[term] for term in tokens.terms], pa.int32()).take(tokens.ids)
    owners = pa.LargeListArray.from_arrays(tokens.offsets, ids).value_parent_indices()
    return pa.table({"term": terms}), pa.table({"word": words.take(owners), "term": ids})
