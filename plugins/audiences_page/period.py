"""The dates that a seller has chosen for a forecast. A mistake in them must not take the rest of the page away."""

from dataclasses import dataclass
from datetime import date

from interest_tasks.audiences.browse import forecasts
from interest_tasks.audiences.rankings.publication import Publication
from interest_tasks.errors import UserError


@dataclass(frozen=True)
class Period:
    start: date
    end: date
    shown: tuple[date | str, date | str]
    limits: tuple[date, date]
    problem: UserError | None
    """If there is one, `start` and `end` are the usual dates."""


def chosen(published: Publication, start: str, end: str) -> Period:
    limits = forecasts.limits(published)
    try:
        days = forecasts.dates(published, start, end)
    except UserError as problem:
        return Period(*forecasts.dates(published, None, None), (start, end), limits, problem)
    return Period(*days, days, limits, None)
