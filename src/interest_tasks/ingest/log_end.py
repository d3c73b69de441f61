"""Where a log ends, when wrong clocks and files that run past midnight leave rows beyond its end."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from statistics import median_high, median_low
from typing import NamedTuple

_DAY = timedelta(days=1)
_PAUSE = timedelta(days=7)
"""A gap of up to this, such as a weekend or a holiday, is no break in the log."""
_USUAL = timedelta(days=28)
_SHARE_AFTER_A_PAUSE = 0.1
_MANY_ROWS = 100
"""Fewer than this on one day may be a wrong clock's, however small the log's days are."""
_BARELY_BEGUN = 0.1


class DayTotal(NamedTuple):
    rows: int
    last: str
    """The time of the last row."""
    spilt: bool = False
    """Every row comes from a file that is mostly about the day before."""


def today(searches: Mapping[date, DayTotal]) -> date | None:
    """The log's last day of searches. A day that has barely begun does not count yet."""
    counted = _counted_days({day: facts.rows for day, facts in searches.items() if facts.rows})
    if not counted:
        return None
    last = counted[-1]
    is_unfinished = searches[last].spilt or last >= datetime.now(UTC).date()
    if is_unfinished and last - _DAY in counted and stops_short(searches, last, _BARELY_BEGUN):
        return last - _DAY
    return last


def today_of_both(searches: Mapping[date, DayTotal], events: Mapping[date, DayTotal]) -> date | None:
    """The last day of searches, or a later one with events. Events are weighed with the searches, as a few
    stray ones may be all that there are.
    """
    both = {**searches, **events}
    for day in searches.keys() & events.keys():
        one, other = searches[day], events[day]
        both[day] = DayTotal(one.rows + other.rows, max(one.last, other.last), one.spilt and other.spilt)
    last = today(searches)
    return last and max(last, today(both) or last)


def stops_short(days: Mapping[date, DayTotal], day: date, share: float) -> bool:
    """Whether a day's rows end within this share of a usual day's hours, or are only a trace of its rows."""
    # The middle one of the three days before, so that a flood on one of them is not the measure.
    recent = [days[day - back * _DAY] for back in (1, 2, 3) if day - back * _DAY in days]
    if not recent:
        return False
    usual_rows = median_low(facts.rows for facts in recent)
    usual_hours = median_low(_hours(facts.last) for facts in recent)
    ends_early = _hours(days[day].last) < share * usual_hours
    return days[day].rows < (usual_rows if ends_early else share / 10 * usual_rows)


def _hours(moment: str) -> float:
    return (datetime.fromisoformat(moment) - datetime.fromisoformat(moment[:10])) / timedelta(hours=1)


def _counted_days(rows: Mapping[date, int]) -> list[date]:
    """The days that belong to the log. Days after a gap count only once they have too many rows to be strays."""
    counted: list[date] = []
    waiting: list[date] = []
    for day in sorted(rows):
        waiting = [*waiting, day] if waiting and day - waiting[-1] <= _PAUSE else [day]
        if not counted or day - counted[-1] == _DAY or _resumes(rows, counted, waiting):
            counted += waiting
            waiting = []
    return counted


def _resumes(rows: Mapping[date, int], counted: list[date], waiting: list[date]) -> bool:
    usual = median_high(rows[day] for day in counted if counted[-1] - day < _USUAL)
    usual_gap = median_low([later - day for day, later in pairwise(counted)] or [_DAY])
    new = sum(rows[day] for day in waiting)
    if waiting[-1] - counted[-1] <= max(_PAUSE, 3 * usual_gap):
        return new >= _SHARE_AFTER_A_PAUSE * usual
    return (
        new >= max(usual / 2, _MANY_ROWS)
        or (len(waiting) > 1 and new >= 2 * usual)
        or new >= sum(rows[day] for day in counted)
    )
