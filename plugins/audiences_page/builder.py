"""The builder. Typing and clicking both come here, and the expression's text is the only state."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response

from interest_tasks.audiences.browse import estimates
from interest_tasks.audiences.browse.estimates import Estimate
from interest_tasks.audiences.define import expressions, names, parsing, rules, saved
from interest_tasks.audiences.define.editing import Action, edit
from interest_tasks.audiences.define.expressions import (
    COUNTED,
    EVENTS,
    OF_LABELS,
    Clause,
    Group,
    Kind,
    Not,
    Term,
)
from interest_tasks.audiences.rankings import publication
from interest_tasks.audiences.rankings.publication import Publication
from interest_tasks.errors import UserError

from . import period
from .pages import PageDep

router = APIRouter()


@dataclass(frozen=True)
class Row:
    """A label, a rule or a group, with the NOTs above it folded in."""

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

    @property
    def recencies(self) -> set[int | None]:
        """Those of the terms that this row's recency control sets."""
        return {term.days for term in expressions.wanted(self.clause)}


@router.get("/builder")
def builder(
    page: PageDep,
    expression: str = "",
    size: Annotated[int | None, Query(ge=1)] = None,
    campaign: str | None = None,
    start: str = "",
    end: str = "",
    control_percent: float | None = None,
    editing: str = "",
    action: Action | None = None,
    path: Annotated[str, Query(pattern=r"^([0-9]{1,3}-){0,30}$")] = "",
    value: str = "",
    kind: Kind = "label",
) -> Response:
    published = publication.load(page.ws)
    opened, days = saved.by_id(page.ws, editing), period.chosen(published, start, end)
    share = opened.control_share if opened else 0
    if control_percent is not None and 0 <= control_percent / 100 <= saved.MAX_CONTROL_SHARE:
        share = control_percent / 100  # The form that saves it refuses any other.
    measure = partial(
        estimates.estimate,
        page.ws,
        size=size,
        campaign=campaign,
        start=days.start,
        end=days.end,
        control_share=share,
    )
    estimate, problem, tried = None, None, expression
    try:
        if action:
            tried = _clicked(
                published, expression, [int(n) for n in path.split("-")[:-1]], action, value, kind
            )
        estimate = measure(tried) if tried.strip() else None
        expression = tried
    except UserError as error:
        problem = error
        if action:  # A refused click leaves the audience, and its controls, as they were.
            with suppress(UserError):
                estimate = measure(expression)
    rule = estimate and estimate.definition.rule
    audiences = [one.name for one in saved.audiences(page.ws) if one.segment_id != editing]
    return page.render(
        "builder.html",
        published=published,
        expression=expression,
        size=size,
        campaign=campaign,
        editing=opened,
        period=days,
        estimate=estimate,
        problem=problem,
        tried=tried,
        tree=_row(published, estimate, rule) if estimate and isinstance(rule, Clause) else None,
        ideas=_ideas(published, estimate),
        kinds=_kinds(published, bool(audiences)),
        of_labels=OF_LABELS,
        counted=COUNTED,
        places=rules.places(published),
        audiences=audiences,
    )


def _clicked(
    published: Publication, text: str, path: list[int], action: Action, value: str, kind: Kind
) -> str:
    labels = names.known(published.model)
    edited = (
        edit(parsing.parse(text, labels), path, action, value, kind)
        if text.strip()
        else Term(value, kind=kind)
    )
    return expressions.render(edited, labels) if edited else ""


def _row(published: Publication, estimate: Estimate, clause: Clause, path: str = "") -> Row:
    users, negated = estimate.clauses[estimate.definition.spell(published, clause)], False
    while isinstance(clause, Not):
        clause, negated = clause.clause, not negated
    inner = clause.clauses if isinstance(clause, Group) else ()
    rows = [_row(published, estimate, one, f"{path}{n}-") for n, one in enumerate(inner)]
    return Row(path, clause, negated, users, rows)


def _kinds(published: Publication, any_saved: bool) -> dict[Kind, str]:
    """Every kind of term, with what the workspace lacks for it, if anything."""
    facts = published.today.facts.activity
    events = facts.events if facts else []
    return {
        "label": "",
        "searched": "",
        **{kind: "" if event in events else f"no {event} events" for kind, event in EVENTS.items()},
        "located in": "" if facts and facts.located else "no locations",
        "audience": "" if any_saved else "none is saved",
    }


def _ideas(published: Publication, estimate: Estimate | None) -> list[str]:
    """Labels to offer: those related to the chosen ones, or to begin with, the best."""
    if estimate is None:
        return [label.label for label in published.labels.values()][:12]
    wanted, used = estimate.definition.label_ids(positive_only=True), estimate.definition.label_ids()
    related = dict.fromkeys(other for label_id in wanted for other in published.labels[label_id].related)
    return [published.labels[other].label for other in related if other not in used][:8]
