"""From what someone typed to a published label, or to those that they may have meant."""

import difflib
from collections.abc import Sequence

from interest_tasks.audiences.define import expressions
from interest_tasks.audiences.define.expressions import Clause, ExpressionError, Term
from interest_tasks.audiences.rankings.publication import Publication
from interest_tasks.errors import UserError
from interest_tasks.interests import label_names
from interest_tasks.interests.label import Label
from interest_tasks.interests.label_names import fold
from interest_tasks.interests.model import Model

SUGGESTIONS = 3


def index(ranked: Sequence[Label]) -> dict[str, Label]:
    """A label answers to its name, then to its ids, then to its keywords."""
    labels = ranked[::-1]
    return (
        {fold(keyword): label for label in labels for keyword in label.keywords}
        | {fold(label_id): label for label in labels for label_id in label.ids}
        | {fold(label.label): label for label in labels}
    )


def nearest(model: Model, text: str) -> list[Label]:
    """The labels that a text names or is about, best first. Failing those, it is not in the log, or is misspelt."""
    if not (typed := fold(text)[:100]):
        return model.labels
    from interest_tasks.interests.profiles.search import finder  # Slow to import.

    key, close = label_names.key(typed, model.language), finder(model).by_usage(typed)
    ranks = {x.label_id: _by_words(x, typed, key) + close.get(x.label_id, 0) for x in model.labels}
    if not any(ranks.values()):
        ranks = finder(model).by_encoder(typed) or _by_spelling(model.labels, typed)
    return sorted((x for x in model.labels if ranks.get(x.label_id)), key=lambda x: -ranks[x.label_id])


def find(model: Model, typed: str) -> Label:
    if label := index(model.labels).get(fold(typed)):
        return label
    raise UserError(f"There is no label “{typed}”. {_advice(nearest(model, typed)[:SUGGESTIONS])}")


def resolve(published: Publication, text: str) -> Clause:
    """Parse an expression, and put label ids in the place of its spellings."""
    known = index(published.model.labels)
    clause = expressions.parse(text)

    def label_id(term: Term) -> str:
        if label := known.get(fold(term.label)):
            return label.label_id
        meant = nearest(published.model, term.label)[:SUGGESTIONS]
        error = ExpressionError(f"There is no label “{term.label}”", term.position, _advice(meant))
        if meant:
            error.corrected = _replaced(clause, term, meant[0])
            error.alternatives = {other.label: _replaced(clause, term, other) for other in meant[1:]}
        raise error

    return expressions.relabel(clause, label_id)


def spell(published: Publication, clause: Clause) -> str:
    """A resolved expression, in today's spellings."""
    return expressions.render(expressions.relabel(clause, lambda term: published.labels[term.label].label))


def _by_words(label: Label, typed: str, key: str) -> float:
    """A whole number for each better kind of match, so that closeness, at most 1, only orders equals."""
    name, keywords = fold(label.label), [fold(keyword) for keyword in label.keywords]
    if typed == name:
        return 5
    if typed in keywords or key in label.keys:
        return 4
    if any(f" {typed}" in f" {text}" for text in (name, *keywords)):  # It may be half typed.
        return 2
    # "dog owners" holds a keyword. But so does "hot dog", so a close meaning can outrank that.
    holds = any(f" {own} " in f" {key} " for own in label.keys)
    return 0.4 if holds or any(f" {typed}" in f" {fold(text)}" for text in label.description) else 0


def _by_spelling(labels: list[Label], typed: str) -> dict[str, float]:
    known = {fold(text): label for label in labels[::-1] for text in (label.label, *label.keywords)}
    alike = difflib.get_close_matches(typed, known, cutoff=0.7)
    return {known[text].label_id: place for place, text in enumerate(alike[::-1], 1)}


def _replaced(clause: Clause, term: Term, label: Label) -> str:
    return expressions.render(
        expressions.relabel(clause, lambda one: label.label if one is term else one.label)
    )


def _advice(meant: list[Label]) -> str:
    if not meant:
        return "Search the labels for it, or add it as a new one."
    first, *others = (f"“{label.label}”" for label in meant)
    return f"Did you mean {first}?" + (f" Or {' or '.join(others)}?" if others else "")
