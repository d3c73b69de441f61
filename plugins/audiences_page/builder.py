"""The builder. Typing and clicking both come here, and the expression's text is the only state."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Response

from interest_tasks.audiences.browse import estimates
from interest_tasks.audiences.browse.estimates import Estimate
from interest_tasks.audiences.define import expressions, names, saved
from interest_tasks.audiences.define.expressions import Action, Clause, Group, Not, Term
from interest_tasks.audiences.rankings import publication
from interest_tasks.audiences.rankings.publication import Publication
from interest_tasks.errors import UserError

from .pages import PageDep

router = APIRouter()


@dataclass(frozen=True)
class Row:
    """A label or a group, with the NOTs above it folded in."""

    path: str
    clause: Term | Group
    negated: bool
    users: int
    rows: list["Row"]

    @property
    def first_wanted(self) -> str | None:
        """The path of the first label under no NOT. Widening that one keeps the exclusions."""
        paths = (row.first_wanted for row in self.rows) if self.rows else [self.path]
        return None if self.negated else next((path for path in paths if path is not None), None)


@router.get("/builder")
def builder(
    page: PageDep,
    expression: str = "",
    size: Annotated[int | None, Query(ge=1)] = None,
    campaign: str | None = None,
    editing: str | None = None,
    action: Action | None = None,
    path: Annotated[str, Query(pattern=r"^([0-9]{1,3}-){0,30}$")] = "",
    value: str = "",
) -> Response:
    published = publication.load(page.ws)
    estimate, problem = None, None
    try:
        if action:
            expression = _clicked(expression, [int(step) for step in path.split("-")[:-1]], action, value)
        if expression.strip():
            estimate = estimates.estimate(page.ws, expression, size=size, campaign=campaign)
    except UserError as error:
        problem = error
    rule = estimate and estimate.definition.rule
    return page.render(
        "builder.html",
        published=published,
        expression=expression,
        size=size,
        campaign=campaign,
        editing=editing and saved.read(page.ws, editing),
        estimate=estimate,
        problem=problem,
        tree=_row(published, estimate, rule) if estimate and isinstance(rule, Clause) else None,
        ideas=_ideas(published, estimate),
        min_size=page.ws.settings.audiences.min_size,
    )


def _clicked(expression: str, path: list[int], action: Action, value: str) -> str:
    if not expression.strip():
        return expressions.render(Term(value))
    edited = expressions.edit(expressions.parse(expression), path, action, value)
    return expressions.render(edited) if edited else ""


def _row(published: Publication, estimate: Estimate, clause: Clause, path: str = "") -> Row:
    users, negated = estimate.clauses[names.spell(published, clause)], False
    while isinstance(clause, Not):
        clause, negated = clause.clause, not negated
    inner = clause.clauses if isinstance(clause, Group) else ()
    rows = [_row(published, estimate, one, f"{path}{n}-") for n, one in enumerate(inner)]
    return Row(path, clause, negated, users, rows)


def _ideas(published: Publication, estimate: Estimate | None) -> list[str]:
    """Labels to offer: those related to the chosen ones, or to begin with, the best."""
    if estimate is None:
        return [label.label for label in published.labels.values()][:12]
    wanted, used = estimate.definition.label_ids(positive_only=True), estimate.definition.label_ids()
    related = dict.fromkeys(other for label_id in wanted for other in published.labels[label_id].related)
    return [published.labels[other].label for other in related if other not in used][:8]
