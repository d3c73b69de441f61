"""An audience expression as a tree, and the text that stands for it."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from interest_tasks.errors import UserError
from interest_tasks.interests.label_names import fold

Operator = Literal["AND", "OR"]
Kind = Literal["label", "viewed", "carted", "bought", "searched", "located in", "audience"]
"""Every kind but a label is a *rule*, and is typed before what it names."""

EVENTS: dict[Kind, str] = {"viewed": "view", "carted": "cart", "bought": "purchase"}
OF_LABELS: tuple[Kind, ...] = ("label", *EVENTS)
COUNTED: tuple[Kind, ...] = (*EVENTS, "searched", "located in")
"""The rules that go by what a user did, and so take "at least N times"."""

NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
_NUMBER = rf"(?:[0-9]{{1,9}}|{'|'.join(NUMBERS)})"
_WITHIN = r"(?:in|within|over|during)\s+(?:the\s+)?"
RECENCY = (
    rf"(?:(?:{_WITHIN})?(?:last|past)\s+(?:{_NUMBER}\s+)?|{_WITHIN}{_NUMBER}\s+)(?:{'|'.join(DAYS_IN)})s?"
)
TIMES = rf"at\s+least\s+(?:{_NUMBER}\s+times?|once|twice)"
VERB = r"(?:viewed|carted|bought|searched(?:\s+for)?|located\s+in|audience)"
_SYNTAX = re.compile(rf"(?<!\S)(?:and|or|not|{RECENCY}|{TIMES})(?!\S)", re.IGNORECASE)


@dataclass(frozen=True)
class Term:
    label: str
    """What it names, as typed. Once resolved, a label is its id and a saved audience its segment id."""
    days: int | None = None
    kind: Kind = "label"
    times: int = 1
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
        """Other names that may have been meant, each with the text that it would give."""


def render(clause: Clause, labels: Container[str] = ()) -> str:
    """Text that parses back to the same tree. `labels` are the folded names that it will be parsed with."""
    match clause:
        case Term():
            return _named(clause, labels) + qualifiers(clause)
        case Not(inner):
            return (
                f"NOT ({render(inner, labels)})"
                if isinstance(inner, Group)
                else f"NOT {render(inner, labels)}"
            )
        case Group(operator, clauses):
            return f" {operator} ".join(
                f"({render(one, labels)})" if _needs_brackets(one, before, operator) else render(one, labels)
                for before, one in zip((None, *clauses), clauses, strict=False)
            )


def qualifiers(term: Term) -> str:
    """How often and how lately, each after a space."""
    times = f" at least {term.times} times" if term.times > 1 else ""
    return times + (f" in the last {term.days} day{'s' * (term.days != 1)}" if term.days else "")


def quote(label: str) -> str:
    """A label as it must be typed: in quotes if it could be taken for syntax."""
    return label if _is_plain(label) and not re.match(rf"{VERB}\s", label, re.IGNORECASE) else _quoted(label)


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


def rewrite(clause: Clause, change: Callable[[Term, bool], Term], positive: bool = True) -> Clause:
    """The same tree with each term changed. `change` is given what `terms` gives."""
    match clause:
        case Term():
            return change(clause, positive)
        case Not(inner):
            return Not(rewrite(inner, change, not positive))
        case Group(operator, clauses):
            return Group(operator, tuple(rewrite(inner, change, positive) for inner in clauses))


def relabel(clause: Clause, label_of: Callable[[Term], str], kinds: Sequence[Kind] = OF_LABELS) -> Clause:
    return rewrite(
        clause, lambda term, _: replace(term, label=label_of(term)) if term.kind in kinds else term
    )


def within(clause: Clause, days: int) -> Clause:
    """With every term looking back this far at most."""
    return rewrite(clause, lambda term, _: replace(term, days=min(days, term.days or days)))


def wanted(clause: Clause) -> list[Term]:
    """The terms that a recency for the whole clause is about: an exclusion stays whole, unless it is all there is."""
    found = list(terms(clause))
    return [term for term, positive in found if positive] or [term for term, _ in found]


def join(operator: Operator, clauses: Sequence[Clause]) -> Clause:
    flat: list[Clause] = []
    for clause in clauses:
        flat += clause.clauses if isinstance(clause, Group) and clause.operator == operator else [clause]
    return Group(operator, tuple(flat)) if len(flat) > 1 else flat[0]


def _named(term: Term, labels: Container[str]) -> str:
    if term.kind == "label":
        return quote(term.label)
    bare = f"{term.kind} {term.label}"
    plain = term.kind not in ("searched", "audience") and _is_plain(bare) and fold(bare) not in labels
    return bare if plain else f"{term.kind} {_quoted(term.label)}"


def _is_plain(text: str) -> bool:
    return all(re.fullmatch(r"[\w'&.+-]+", word) for word in text.split(" ")) and not _SYNTAX.search(text)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _needs_brackets(clause: Clause, before: Clause | None, operator: Operator) -> bool:
    """A group does. So does a label that would lend its recency to the label before it, or take a rule's verb."""
    match clause, before:
        case Term(kind="label"), Term() | Not() if operator == "OR" and _ends_in_a_rules_name(before):
            return True
        case Term(kind="label", days=int()), Term(kind="label", days=None):
            return True
    return isinstance(clause, Group)


def _ends_in_a_rules_name(clause: Clause | None) -> bool:
    if isinstance(clause, Not):
        return _ends_in_a_rules_name(clause.clause)
    return isinstance(clause, Term) and clause.kind != "label" and not qualifiers(clause)
