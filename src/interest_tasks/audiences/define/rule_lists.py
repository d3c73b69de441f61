"""In "bought sofa, lamp or rug", the verb is for every name, and the list is one clause."""

from collections.abc import Callable, Container
from itertools import groupby

from lark import Token

from interest_tasks.audiences.define.expressions import EVENTS, Term
from interest_tasks.interests.label_names import fold

_BETWEEN_NAMES = (["_COMMA"], ["OR"], ["_COMMA", "OR"])


def marked(
    tokens: list[Token], named: Callable[[list[Token]], Term | None], labels: Container[str]
) -> list[Token]:
    """The tokens, with one `_ALSO` for whatever stands between two names of such a list. A list ends in "or"."""
    runs = [list(run) for _, run in groupby(tokens, lambda token: token.type in ("WORD", "QUOTED"))]
    terms = [named(run) if run[0].type in ("WORD", "QUOTED") else None for run in runs]
    for start, rule in enumerate(terms):
        if not rule or rule.kind == "label":
            continue
        end = start
        for at in range(start + 2, len(runs), 2):
            between, term = [token.type for token in runs[at - 1]], terms[at]
            if between not in _BETWEEN_NAMES or not term or term.kind != "label":
                break
            # "located in boston or cycling" names a label, but 'searched "tent" or "cycling"' names words.
            as_words = rule.kind == "searched" and runs[at][-1].type == runs[start][-1].type
            if rule.kind not in EVENTS and not as_words and fold(term.label) in labels:
                break
            end = at if "OR" in between else end
        for at in range(start + 1, end, 2):
            runs[at] = [Token.new_borrow_pos("_ALSO", ",", runs[at][0])]
    return [token for run in runs for token in run]
