"""Audience expressions: text to a tree, a tree to text, and the edits that clicking makes to a tree."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal

import lark

from interest_tasks.errors import UserError

MAX_CHARACTERS = 5000
MAX_DEPTH = 20
MAX_LABELS = 100
MAX_DAYS = 3650

Operator = Literal["AND", "OR"]
Action = Literal["AND", "OR", "negate", "switch", "days", "remove"]

_GRAMMAR = r"""
?any: all (_OR all)*
?all: signed (_AND signed)*
?signed: NOT signed -> negated | atom | atom RECENT -> recent
?atom: WORD+ -> words | QUOTED -> quoted | "(" any ")"

RECENT.2: /(in|within)\s+(the\s+)?((last|past)\s+)?[0-9]{1,9}\s+days?(?![^\s()"“])/i
_OR.2: /or(?![^\s()"“])/i
_AND.2: /and(?![^\s()"“])/i
NOT.2: /not(?![^\s()"“])/i
QUOTED: /"([^"]|"")*"|“[^”]*”/
WORD: /[^\s()"“]+/
%ignore /\s+/
"""


@dataclass(frozen=True)
class Term:
    label: str
    """A spelling as typed, or a label id once it is resolved."""
    days: int | None = None
    position: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Not:
    clause: "Clause"


@dataclass(frozen=True)
class Group:
    operator: Operator
    clauses: tuple["Clause", ...]


Clause = Term | Not | Group


class ExpressionError(UserError):
    """A mistake at one place in the text, with the corrected text if there is an obvious one."""

    def __init__(self, problem: str, position: int, advice: str) -> None:
        super().__init__(f"{problem} at character {position + 1}. {advice}")
        self.position = position
        self.corrected: str | None = None
        self.alternatives: dict[str, str] = {}
        """Other labels that may have been meant, each with the text that it would give."""


def parse(text: str) -> Clause:
    """NOT binds tightest, then AND, then OR. Recency after brackets holds for every label in them."""
    if not text.strip():
        raise UserError("The audience is empty. Name a label, as in: cycling AND NOT motorcycle.")
    if len(text) > MAX_CHARACTERS:
        raise UserError(f"The expression is longer than {MAX_CHARACTERS:,} characters. Shorten it.")
    try:
        clause = _build(_parser().parse(text), None, 0)
    except lark.UnexpectedCharacters as error:
        raise ExpressionError("Unclosed quote", error.pos_in_stream or 0, 'Close it with ".') from None
    except lark.UnexpectedToken as error:
        if "WORD" in error.expected and "LPAR" in error.expected:
            advice = "A label should come here."
        elif error.token.type == "$END":
            advice = "Close the bracket."
        elif error.token == ")":
            advice = "No bracket is open."
        else:
            advice = "Join clauses with AND or OR, as in: cycling AND NOT motorcycle."
        if error.token.type == "$END":
            raise ExpressionError("Unexpected end", len(text), advice) from None
        raise ExpressionError(f"Unexpected “{error.token}”", error.token.start_pos or 0, advice) from None
    if sum(1 for _ in terms(clause)) > MAX_LABELS:
        raise UserError(f"The expression names more than {MAX_LABELS} labels. Split it into several.")
    return clause


def render(clause: Clause) -> str:
    """Text that parses back to the same tree."""
    match clause:
        case Term(label, days):
            recency = f" in the last {days} day{'s' * (days != 1)}" if days else ""
            return quote(label) + recency
        case Not(inner):
            return f"NOT {_bracketed(inner)}"
        case Group(operator, clauses):
            return f" {operator} ".join(map(_bracketed, clauses))


def quote(label: str) -> str:
    """A label as it must be typed: in quotes if it could be taken for syntax."""
    words = label.split(" ")
    reserved = {"and", "or", "not", "day", "days"} & {word.casefold() for word in words}
    if not reserved and all(re.fullmatch(r"[\w'&.+-]+", word) for word in words):
        return label
    return '"' + label.replace('"', '""') + '"'


def terms(clause: Clause, positive: bool = True) -> Iterator[tuple[Term, bool]]:
    """Every term, and whether it stands under an even number of NOTs."""
    match clause:
        case Term():
            yield clause, positive
        case Not(inner):
            yield from terms(inner, not positive)
        case Group(_, clauses):
            for inner in clauses:
                yield from terms(inner, positive)


def relabel(clause: Clause, label_of: Callable[[Term], str]) -> Clause:
    match clause:
        case Term():
            return replace(clause, label=label_of(clause))
        case Not(inner):
            return Not(relabel(inner, label_of))
        case Group(operator, clauses):
            return Group(operator, tuple(relabel(inner, label_of) for inner in clauses))


def edit(clause: Clause, path: Sequence[int], action: Action, value: str = "") -> Clause | None:
    """Apply one click to the clause at `path`, which counts through groups. None if nothing is left.

    A NOT and the clause under it share a path, as they share a row on the page.
    """
    if not path and action in ("AND", "OR"):
        return _join(action, (clause, Term(value)))
    if not path and action == "negate":
        return clause.clause if isinstance(clause, Not) else Not(clause)
    if not path and action == "remove":
        return None
    match clause:
        case Not(inner):
            edited = edit(inner, path, action, value)
            return edited and Not(edited)
        case Term() if not path and action == "days" and re.fullmatch("[0-9]{0,4}", value):
            return replace(clause, days=int(value) if value else None)
        case Group(operator, clauses) if not path and action == "switch":
            return Group("OR" if operator == "AND" else "AND", clauses)
        case Group(operator, clauses) if path and 0 <= path[0] < len(clauses):
            edited = edit(clauses[path[0]], path[1:], action, value)
            kept = (*clauses[: path[0]], *([edited] if edited else []), *clauses[path[0] + 1 :])
            return _join(operator, kept) if action in ("AND", "OR", "remove") else Group(operator, kept)
    raise UserError("That part of the audience has changed. Try again.")


def _join(operator: Operator, clauses: Sequence[Clause]) -> Clause:
    flat: list[Clause] = []
    for clause in clauses:
        flat += clause.clauses if isinstance(clause, Group) and clause.operator == operator else [clause]
    return Group(operator, tuple(flat)) if len(flat) > 1 else flat[0]


def _bracketed(clause: Clause) -> str:
    return f"({render(clause)})" if isinstance(clause, Group) else render(clause)


@cache
def _parser() -> lark.Lark:
    # The basic lexer keeps AND, OR and NOT reserved even where only a label could stand.
    return lark.Lark(_GRAMMAR, start="any", parser="lalr", lexer="basic")


def _build(tree: Any, days: int | None, depth: int) -> Clause:
    if depth > MAX_DEPTH:
        raise UserError(f"The expression is nested more than {MAX_DEPTH} deep. Flatten it.")
    first, last = tree.children[0], tree.children[-1]
    match tree.data:
        case "words":
            return Term(" ".join(tree.children), days, first.start_pos)
        case "quoted":
            return Term(first[1:-1].replace('""', '"'), days, first.start_pos)
        case "negated":
            return Not(_build(last, days, depth + 1))
        case "recent":
            asked = int(last.split()[-2])
            if not 1 <= asked <= MAX_DAYS:
                raise ExpressionError("Impossible recency", last.start_pos, f"Use 1 to {MAX_DAYS} days.")
            # Recency around a plain label is no nesting: it must not count, or rendered text could be deeper.
            return _build(first, min(asked, days or asked), depth + (first.data == "recent"))
    operator: Operator = "AND" if tree.data == "all" else "OR"
    return Group(operator, tuple(_build(child, days, depth + 1) for child in tree.children))
