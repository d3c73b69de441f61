"""From what someone typed to a published label, a saved audience or a place, or to those that they may have meant."""

import difflib
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from interest_tasks.audiences.define import expressions, parsing, rules, saved
from interest_tasks.audiences.define.expressions import OF_LABELS, Clause, ExpressionError, Term
from interest_tasks.audiences.rankings.publication import Publication
from interest_tasks.errors import UserError
from interest_tasks.interests import label_names
from interest_tasks.interests.label import Label
from interest_tasks.interests.label_names import fold
from interest_tasks.interests.model import Model

SUGGESTIONS = 3
_NO_LABEL = "Search the labels for it, or add it as a new one."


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
    best = max(model.labels, key=lambda x: ranks[x.label_id])
    if best.parent and ranks[best.label_id]:  # "ford" also finds cars, ahead of labels that are only near.
        ranks[best.parent] = max(ranks.get(best.parent, 0), min(ranks[best.label_id], 1) - 0.001)
    if not any(ranks.values()):
        ranks = finder(model).by_encoder(typed) or _by_spelling(model.labels, typed)
    return sorted((x for x in model.labels if ranks.get(x.label_id)), key=lambda x: -ranks[x.label_id])


def find(model: Model, typed: str) -> Label:
    if label := index(model.labels).get(fold(typed)):
        return label
    meant = [one.label for one in nearest(model, typed)[:SUGGESTIONS]]
    raise UserError(f"There is no label “{typed}”. {_advice(meant) or _NO_LABEL}")


@lru_cache(maxsize=1)
def known(model: Model) -> dict[str, Label]:
    """The model's `index`, kept since the builder needs it at every keystroke."""
    return index(model.labels)


def resolve(published: Publication, text: str) -> Clause:
    """Parse an expression, and put ids in the place of its labels' and saved audiences' names."""
    labels = known(published.model)
    clause = parsing.parse(text, labels)

    def unknown(term: Term, problem: str, meant: list[str], otherwise: str) -> ExpressionError:
        error = ExpressionError(problem, term.position, _advice(meant) or otherwise)
        texts = {name: expressions.render(_replaced(clause, term, name), labels) for name in meant}
        if meant:
            error.corrected, error.alternatives = texts.pop(meant[0]), texts
        return error

    def resolved(term: Term) -> str:
        if term.kind == "audience":
            if audience := saved.find(published.ws, term.label):
                return audience.segment_id
            meant = _alike(term.label, [one.name for one in saved.audiences(published.ws)])
            raise unknown(term, f"No saved audience is called “{term.label}”", meant, "Save it first.")
        if term.kind == "located in":
            if rules.is_known_place(published, term):
                return term.label
            meant = _alike(term.label, rules.places(published))
            problem = f"Too few users, or none, searched from “{term.label}”"
            raise unknown(term, problem, meant, "Spell the place as the log does.")
        if label := labels.get(fold(term.label)) or _inflected(published.model, term.label):
            return label.label_id
        meant = [one.label for one in nearest(published.model, term.label)[:SUGGESTIONS]]
        raise unknown(term, f"There is no label “{term.label}”", meant, _NO_LABEL)

    return expressions.relabel(clause, resolved, (*OF_LABELS, "located in", "audience"))


def _inflected(model: Model, typed: str) -> Label | None:
    """The one label that has the same words in another form, as "sofas" names sofa."""
    key, words = label_names.key(typed, model.language), len(typed.split())
    found = [label for label in model.labels if key in label.keys]
    # A key leaves out stop words, and "no sofas" must not select sofa.
    return found[0] if len(found) == 1 and len(key.split()) == words else None


def _alike(typed: str, choices: list[str]) -> list[str]:
    by_fold = {fold(choice): choice for choice in choices}
    holding = [key for key in by_fold if fold(typed) in key]
    return [by_fold[key] for key in holding or difflib.get_close_matches(fold(typed), by_fold)][:SUGGESTIONS]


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


def _replaced(clause: Clause, term: Term, name: str) -> Clause:
    return expressions.rewrite(clause, lambda one, _: replace(one, label=name) if one is term else one)


def _advice(meant: list[str]) -> str:
    if not meant:
        return ""
    first, *others = (f"“{name}”" for name in meant)
    return f"Did you mean {first}?" + (f" Or {' or '.join(others)}?" if others else "")
