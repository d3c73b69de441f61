"""What an audience can deliver between two dates."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from interest_tasks.audiences.browse import projection, verdicts
from interest_tasks.audiences.browse.projection import Cohort, Everyone, Range
from interest_tasks.audiences.rankings.publication import Publication
from interest_tasks.audiences.rankings.traffic import ADS, SEARCHES
from interest_tasks.errors import UserError

USUAL_DAYS = 14
FURTHEST_DAYS = 92


@dataclass(frozen=True)
class Forecast:
    """For today's members, less the control group. Each range should hold the outcome 8 times in 10.

    A figure is None if the log has too little of it to go by.
    """

    start: date
    end: date
    searches: Range | None
    ads: Range | None
    """Impressions of any advertiser's ads."""
    relevant_ads: Range | None
    """Of those, the campaign's, or with no campaign, the ones that carry a wanted label."""
    counted: str | None
    """Which ads `relevant_ads` counts and misses, in words, if it goes by labels."""
    beyond_test: bool
    """The dates reach further ahead than the held-out window was long."""


def limits(published: Publication) -> tuple[date, date]:
    return published.as_of + timedelta(1), published.as_of + timedelta(FURTHEST_DAYS)


def dates(published: Publication, start: date | str | None, end: date | str | None) -> tuple[date, date]:
    """The first and last day, both included: by default, the two weeks after the log's last day."""
    earliest, latest = limits(published)
    first = _day(start) if start else earliest
    last = _day(end) if end else min(first, latest - timedelta(USUAL_DAYS - 1)) + timedelta(USUAL_DAYS - 1)
    if not (earliest <= first <= latest and earliest <= last <= latest):
        raise UserError(
            f"The log ends on {published.as_of}, so a forecast can be for {earliest} to {latest}. "
            "Choose dates between those."
        )
    if last < first:
        raise UserError(f"The last day, {last}, is before the first, {first}. Choose a later one.")
    return first, last


def forecast(
    published: Publication,
    members: np.ndarray,
    earlier_members: np.ndarray,
    relevant: Sequence[str],
    period: tuple[date, date],
    share: float = 1,
) -> Forecast | None:
    """`members` flags today's users, and `earlier_members` the backtest's. `relevant` are topics of ads.

    None for a publication that format 1 stored.
    """
    if not (published.today.facts.traffic and published.held_out.facts.traffic):
        return None
    first, last = ((day - published.as_of).days for day in period)
    today, backtest = published.traffic, published.backtest_traffic

    def project(topics: Sequence[str], whole: str) -> Range | None:
        now, then = (
            Cohort(traffic.sums(topics, chosen), traffic.leads(whole), traffic.manifest.facts.as_of.weekday())
            for traffic, chosen in ((today, members), (backtest, earlier_members))
        )
        week = projection.week_shape(today.totals([whole]), (now.weekday + now.leads) % 7)
        everyone = Everyone(
            week, backtest.totals([whole]) + 1, today.totals(topics), backtest.early_share(whole)
        )
        return projection.project(now, then, np.arange(first, last + 1), everyone, share)

    ads = project([ADS], ADS)
    some = project(relevant, ADS) if ads and relevant else None
    return Forecast(
        *period,
        searches=project([SEARCHES], SEARCHES),
        ads=ads,
        relevant_ads=Range(*map(min, some, ads)) if some and ads else None,
        counted=_counted(published, relevant) if ads else None,
        beyond_test=last > (published.window[1] - published.window[0]).days + 1,
    )


def _counted(published: Publication, topics: Sequence[str]) -> str | None:
    """Ads are matched to labels by keyword, so an ad for "gardening" is missed by the label "gardening tools"."""
    matched: list[str] = []
    unmatched: list[str] = []
    for topic in topics:
        kind, _, target = topic.partition("/")
        if kind == "label":
            shown = published.traffic.totals([topic]).any()
            (matched if shown else unmatched).append(published.labels[target].label)
    if not (matched or unmatched):
        return None
    said = [f"Matching ads are only those whose keywords name {verdicts.any_of(matched)}."] if matched else []
    if unmatched:
        said.append(f"No recent ad's keywords name {verdicts.any_of(unmatched)}.")
    said.append(
        f"Ads on the same topics in other words are missed, so there may be {'far ' * bool(unmatched)}more. "
        "To count an advertiser's own ads, choose their campaign."
    )
    return " ".join(said)


def _day(given: date | str) -> date:
    try:
        return (
            date.fromisoformat(given) if isinstance(given, str) else date(given.year, given.month, given.day)
        )
    except (ValueError, AttributeError):
        raise UserError(f"“{given}” is not a date. Write it as 2026-03-31.") from None
