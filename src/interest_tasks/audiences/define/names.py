"""From what someone typed to a published label."""

import difflib
from collections.abc import Sequence

from interest_tasks.audiences.define import expressions
from interest_tasks.audiences.define.expressions import Clause, ExpressionError, Term
from interest_tasks.audiences.rankings.publication import Publication
from interest_tasks.errors import UserError
from interest_tasks.interests.label import Label
from interest_tasks.interests.label_names import fold


def index(ranked: Sequence[Label]) -> dict[str, Label]:
    """A label answers to its name, then to its ids, then to its keywords."""
    labels = ranked[::-1]
    return (
        {fold(keyword): label for label in labels for keyword in label.keywords}
        | {fold(label_id): label for label in labels for label_id in label.ids}
        | {fold(label.label): label for label in labels}
    )


def suggestion(known: dict[str, Label], typed: str) -> Label | None:
    """The label that was probably meant: one that the word describes, or else one spelt alike."""
    alike = difflib.get_close_matches(fold(typed)[:100], known, n=1, cutoff=0.72)
    described = (label for label in known.values() if fold(typed) in label.description)
    best = min(described, key=lambda label: label.description.index(fold(typed)), default=None)
    return best or (known[alike[0]] if alike else None)


def find(labels: Sequence[Label], typed: str) -> Label:
    known = index(labels)
    if label := known.get(fold(typed)):
        return label
    raise UserError(f"There is no label “{typed}”. {_advice(suggestion(known, typed))}")


def resolve(published: Publication, text: str) -> Clause:
    """Parse an expression, and put label ids in the place of its spellings."""
    known = index(published.model.labels)
    clause = expressions.parse(text)

    def label_id(term: Term) -> str:
        if label := known.get(fold(term.label)):
            return label.label_id
        meant = suggestion(known, term.label)
        error = ExpressionError(f"There is no label “{term.label}”", term.position, _advice(meant))
        if meant:
            corrected = expressions.relabel(clause, lambda one: meant.label if one is term else one.label)
            error.corrected = expressions.render(corrected)
        raise error

    return expressions.relabel(clause, label_id)


def spell(published: Publication, clause: Clause) -> str:
    """A resolved expression, in today's spellings."""
    return expressions.render(expressions.relabel(clause, lambda term: published.labels[term.label].label))


def _advice(meant: Label | None) -> str:
    return f"Did you mean “{meant.label}”?" if meant else "Search the labels for it, or add it as a new one."
