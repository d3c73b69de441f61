"""What an audience is, in the current publication's label ids: typed just now, or saved earlier."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np

from interest_tasks.audiences.define import expressions, names, saved, set_algebra
from interest_tasks.audiences.define.expressions import Clause
from interest_tasks.audiences.define.saved import Saved
from interest_tasks.audiences.rankings import publication
from interest_tasks.audiences.rankings.population import Population
from interest_tasks.audiences.rankings.publication import Publication
from interest_tasks.errors import UserError
from interest_tasks.storage.workspace import Workspace

MAX_SIZE = 2_000_000_000
_LOOKALIKE = "Lookalike: "


@dataclass(frozen=True)
class Definition:
    rule: Clause | dict[str, float]
    """An expression, or a lookalike's weights."""
    size: int | None = None
    """Take this many of the best-matching users, instead of the members."""

    def __post_init__(self) -> None:
        if self.size is not None and not (isinstance(self.size, Integral) and 1 <= self.size <= MAX_SIZE):
            raise UserError(
                f"The size must be a whole number from 1 to {MAX_SIZE:,}. "
                "Leave it out to take the labels' members."
            )

    def label_ids(self, *, positive_only: bool = False) -> list[str]:
        if isinstance(self.rule, dict):
            return list(self.rule)
        terms = expressions.terms(self.rule)
        return list(dict.fromkeys(term.label for term, positive in terms if positive or not positive_only))

    def depths(self, population: Population, seen: set_algebra.Watcher | None = None) -> np.ndarray:
        if isinstance(self.rule, dict):
            return set_algebra.blended_depths(self.rule, population)
        return set_algebra.depths(self.rule, population, seen)

    def users(self, population: Population) -> np.ndarray:
        """The numbers of the users that it selects."""
        return np.flatnonzero(set_algebra.cut(self.depths(population), self.size)[0])

    def spell(self, published: Publication) -> str:
        if isinstance(self.rule, dict):
            return _LOOKALIKE + ", ".join(published.labels[label_id].label for label_id in self.rule)
        return names.spell(published, self.rule)


Audience = str | Saved | Definition
"""An expression, a saved audience, or a lookalike's definition."""


def define(published: Publication, audience: Audience, size: int | None = None) -> Definition:
    """In today's ids, following merges. A label that is gone raises an error, rather than selecting no one.

    A `size` overrides the audience's own.
    """
    if isinstance(audience, str):
        return Definition(names.resolve(published, audience), size)
    if isinstance(audience, Saved):
        what, spellings = f"The audience “{audience.name}”", audience.labels
        rule = expressions.parse(audience.expression) if audience.expression else audience.weights or {}
    else:
        what, spellings = "The definition", {label_id: label_id for label_id in audience.label_ids()}
        rule = audience.rule
    now, size = published.successors, audience.size if size is None else size
    if gone := [spelling for label_id, spelling in spellings.items() if label_id not in now]:
        raise UserError(
            f"{what} uses “{'”, “'.join(gone)}”, which model {published.version} "
            "does not have. Bring the label back, or change or delete the audience."
        )
    if not isinstance(rule, dict):
        return Definition(expressions.relabel(rule, lambda term: now[term.label]), size)
    weights: dict[str, float] = {}
    for label_id, weight in rule.items():
        weights[now[label_id]] = max(weight, weights.get(now[label_id], 0))
    return Definition(weights, size)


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
    control_share: float | None = None,
    replace: bool = False,
) -> Saved:
    """Save an expression, or a lookalike's definition, so that it is exported every day.

    With no `control_share`, a replacement keeps the old share, so that its control group stays untargeted.
    """
    earlier, name = saved.to_replace(ws, name, replace)
    return saved.write(ws, draft(ws, name, audience, size, control_share, earlier), over=earlier)


def draft(
    ws: Workspace,
    name: str,
    audience: Audience,
    size: int | None,
    control_share: float | None,
    earlier: Saved | None,
) -> Saved:
    """The record that would be saved, as a new audience or in the place of an `earlier` one."""
    published = publication.load(ws)
    definition = define(published, audience, size)
    rule = definition.rule
    labels = {label_id: published.labels[label_id].label for label_id in definition.label_ids()}
    text, weights = (None, rule) if isinstance(rule, dict) else (expressions.render(rule), None)
    if text:
        expressions.parse(text)  # With ids in it, it must still be within the limits when it is read back.
    if control_share is None:
        control_share = earlier.control_share if earlier else 0
    size = definition.size and int(definition.size)  # JSON cannot hold a NumPy integer.
    segment_id = earlier.segment_id if earlier else saved.new_id(ws, name)
    return Saved(name.strip(), labels, text, weights, size, float(control_share), segment_id)
