"""What an audience is, in the current publication's label ids: typed just now, or saved earlier."""

from dataclasses import dataclass

import numpy as np

from interest_tasks.audiences import expressions, names, publication, saved, selection
from interest_tasks.audiences.expressions import Clause
from interest_tasks.audiences.publication import Publication
from interest_tasks.audiences.saved import Saved
from interest_tasks.audiences.selection import Population
from interest_tasks.errors import UserError
from interest_tasks.workspace import Workspace

_LOOKALIKE = "Lookalike: "


@dataclass(frozen=True)
class Definition:
    rule: Clause | dict[str, float]
    """An expression, or a lookalike's weights."""
    size: int | None = None
    """Take this many of the best-matching users, instead of the members."""

    def __post_init__(self) -> None:
        if self.size is not None and self.size < 1:
            raise UserError("The size must be at least 1. Leave it out to take the labels' members.")

    def label_ids(self, *, positive_only: bool = False) -> list[str]:
        if isinstance(self.rule, dict):
            return list(self.rule)
        terms = expressions.terms(self.rule)
        return list(dict.fromkeys(term.label for term, positive in terms if positive or not positive_only))

    def depths(self, population: Population, seen: selection.Watcher | None = None) -> np.ndarray:
        if isinstance(self.rule, dict):
            return selection.blended_depths(self.rule, population)
        return selection.depths(self.rule, population, seen)

    def users(self, population: Population) -> np.ndarray:
        """The numbers of the users that it selects."""
        return np.flatnonzero(selection.cut(self.depths(population), self.size)[0])

    def spell(self, published: Publication) -> str:
        if isinstance(self.rule, dict):
            return _LOOKALIKE + ", ".join(published.labels[label_id].label for label_id in self.rule)
        return names.spell(published, self.rule)


Audience = str | Saved | Definition
"""An expression, a saved audience, or a lookalike's definition."""


def define(published: Publication, audience: Audience, size: int | None = None) -> Definition:
    """A `size` overrides the audience's own."""
    if isinstance(audience, str):
        return Definition(names.resolve(published, audience), size)
    definition = _stored(published, audience) if isinstance(audience, Saved) else audience
    return definition if size is None else Definition(definition.rule, size)


def _stored(published: Publication, audience: Saved) -> Definition:
    """A saved audience's definition, following merges. A label that is gone is an error, never nobody."""
    now = published.successors
    if gone := [spelling for label_id, spelling in audience.labels.items() if label_id not in now]:
        raise UserError(
            f"The audience “{audience.name}” uses “{'”, “'.join(gone)}”, which model {published.version} "
            "does not have. Bring the label back, or change or delete the audience."
        )
    if audience.expression is not None:
        clause = expressions.relabel(expressions.parse(audience.expression), lambda term: now[term.label])
        return Definition(clause, audience.size)
    weights: dict[str, float] = {}
    for label_id, weight in (audience.weights or {}).items():
        weights[now[label_id]] = max(weight, weights.get(now[label_id], 0))
    return Definition(weights, audience.size)


def as_saved(audience: Saved) -> str:
    """A saved audience in the spellings of the day it was saved, which needs none of its labels to exist."""
    if audience.expression is None:
        return _LOOKALIKE + ", ".join(audience.labels.values())
    clause = expressions.parse(audience.expression)
    return expressions.render(expressions.relabel(clause, lambda term: audience.labels[term.label]))


def save(
    ws: Workspace,
    name: str,
    audience: Audience,
    *,
    size: int | None = None,
    control_share: float = 0.0,
    replace: bool = False,
) -> Saved:
    """Save an expression, or a lookalike's definition, so that it is exported every day."""
    published = publication.load(ws)
    definition = define(published, audience, size)
    rule = definition.rule
    labels = {label_id: published.labels[label_id].label for label_id in definition.label_ids()}
    text, weights = (None, rule) if isinstance(rule, dict) else (expressions.render(rule), None)
    if text:
        expressions.parse(text)  # With ids in it, it must still be within the limits when it is read back.
    record = Saved(name.strip(), labels, text, weights, definition.size, control_share)
    return saved.write(ws, record, replace=replace)
