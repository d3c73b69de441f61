"""What the commas in an expression mean: "a, b or c" is a list, and any other comma joins two conditions."""

from typing import NamedTuple

from interest_tasks.audiences.define.expressions import (
    EVENTS,
    Clause,
    ExpressionError,
    Group,
    Not,
    Operator,
    Term,
    join,
    terms,
)


class Part(NamedTuple):
    """What stands between two commas."""

    operator: Operator | None
    """The AND or OR that it starts with."""
    clause: Clause


def joined(parts: list[Part]) -> Clause:
    # From the right, since a list's last part says whether it means AND or OR.
    merged = [parts[-1]]
    for before in reversed(parts[:-1]):
        if listed := _listed(before.clause, merged[0]):
            merged[0] = Part(before.operator, listed)
        else:
            merged.insert(0, before)
    whole = merged[0].clause
    for operator, clause in merged[1:]:
        whole = join(operator or "AND", (whole, _neither(clause)))
    return whole


def _listed(before: Clause, part: Part) -> Clause | None:
    """The two as one list, or None if the comma between them is not a list's."""
    operator, clause = part
    (last, _), (first, positive) = list(terms(before))[-1], next(terms(clause))
    if not positive or not _alike(last, first):
        return None
    if operator is None and (isinstance(before, Group) or not isinstance(clause, Group)):
        raise ExpressionError(
            "The comma could mean AND or OR", first.position, "Write the one that you mean."
        )
    if isinstance(before, Group):
        return None
    if isinstance(before, Not) and operator != "AND":
        return Not(join("OR", (before.clause, *(clause.clauses if isinstance(clause, Group) else [clause]))))
    return join(operator or clause.operator, (before, clause))  # type: ignore[union-attr]


def _alike(one: Term, other: Term) -> bool:
    return one.kind == other.kind or (one.kind in EVENTS and other.kind in EVENTS)


def _neither(clause: Clause) -> Clause:
    """After a comma, "not a or b" excludes both."""
    match clause:
        case Group("OR", (Not(first), *others)) if not any(isinstance(one, Not) for one in others):
            return Not(join("OR", (first, *others)))
    return clause
