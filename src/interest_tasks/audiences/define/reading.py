"""An expression in plain words, so that whoever typed it can see how it was read."""

from interest_tasks.audiences.define import expressions
from interest_tasks.audiences.define.expressions import Clause, Group, Kind, Not, Term

_PHRASES: dict[Kind, tuple[str, str]] = {
    "label": ("are interested in {}", "are not interested in {}"),
    "viewed": ("viewed an item of {}", "did not view an item of {}"),
    "carted": ("carted an item of {}", "did not cart an item of {}"),
    "bought": ("bought an item of {}", "did not buy an item of {}"),
    "searched": ("searched for “{}”", "did not search for “{}”"),
    "located in": ("searched from {}", "did not search from {}"),
    "audience": ("are in the audience “{}”", "are not in the audience “{}”"),
}


def in_words(clause: Clause) -> str:
    """For a clause with names in it, not ids. Once any term has a recency, those without one say so."""
    dated = any(term.days for term, _ in expressions.terms(clause))
    return f"People who {_words(clause, True, ' at any time' * dated)}."


def _words(clause: Clause, positive: bool, undated: str, inside: bool = False) -> str:
    match clause:
        case Term(label, days, kind):
            phrase = _PHRASES[kind][not positive].format(label)
            return phrase + expressions.qualifiers(clause) + ("" if days else undated)
        case Not(inner):
            return _words(inner, not positive, undated, inside)
        case Group(operator, clauses):
            # NOT (a OR b) is said as "not a and not b".
            word = "and" if (operator == "AND") == positive else "or"
            parts = [_words(one, positive, undated, inside=True) for one in clauses]
            return f"({f' {word} '.join(parts)})" if inside else f", {word} ".join(parts)
