"""The edits that clicking in the builder makes to an expression."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from interest_tasks.audiences.define import expressions
from interest_tasks.audiences.define.expressions import (
    COUNTED,
    OF_LABELS,
    Clause,
    Group,
    Kind,
    Not,
    Term,
    join,
)
from interest_tasks.errors import UserError

Action = Literal["AND", "OR", "negate", "switch", "days", "times", "kind", "remove"]


def edit(
    clause: Clause, path: Sequence[int], action: Action, value: str = "", kind: Kind = "label"
) -> Clause | None:
    """Apply one click to the clause at `path`, which counts through groups. None if nothing is left.

    A NOT and the clause under it share a path, as they share a row on the page. AND and OR add a term of `kind`.
    """
    if not path and action in ("AND", "OR"):
        return join(action, (clause, Term(value, kind=kind)))
    if not path and action == "negate":
        return clause.clause if isinstance(clause, Not) else Not(clause)
    if not path and action == "remove":
        return None
    number = int(value) if re.fullmatch("[0-9]{1,4}", value) else None
    match clause:
        case Not(inner):
            edited = edit(inner, path, action, value, kind)
            return edited and Not(edited)
        case _ if not path and action == "days" and (number or not value):
            wanted = set(map(id, expressions.wanted(clause)))
            return expressions.rewrite(
                clause, lambda one, _: replace(one, days=number) if id(one) in wanted else one
            )
        case Term() if not path and action == "times" and number and clause.kind in COUNTED:
            return replace(clause, times=number)
        case Term() if not path and action == "kind" and value in OF_LABELS and clause.kind in OF_LABELS:
            return replace(clause, kind=value, times=clause.times if value in COUNTED else 1)
        case Group(operator, clauses) if not path and action == "switch":
            return Group("OR" if operator == "AND" else "AND", clauses)
        case Group(operator, clauses) if path and 0 <= path[0] < len(clauses):
            edited = edit(clauses[path[0]], path[1:], action, value, kind)
            kept = (*clauses[: path[0]], *([edited] if edited else []), *clauses[path[0] + 1 :])
            return join(operator, kept) if action in ("AND", "OR", "remove") else Group(operator, kept)
    raise UserError("That part of the audience has changed. Try again.")
