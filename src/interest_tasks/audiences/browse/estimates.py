"""What an audience is worth: its size, what it can deliver, how it clicked, and whether it can be sold."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np

from interest_tasks.audiences.browse import forecasts, verdicts
from interest_tasks.audiences.browse.forecasts import Forecast
from interest_tasks.audiences.browse.verdicts import Verdict
from interest_tasks.audiences.define import definitions, saved, set_algebra
from interest_tasks.audiences.define.definitions import Audience, Definition
from interest_tasks.audiences.define.expressions import Clause
from interest_tasks.audiences.define.saved import Saved
from interest_tasks.audiences.rankings import publication
from interest_tasks.audiences.rankings.publication import Publication
from interest_tasks.evaluation import intervals
from interest_tasks.storage.workspace import Workspace


@dataclass(frozen=True)
class Lift:
    """The audience as it stood before the held-out window, against everyone who saw the same ads in it."""

    ads: str
    click_rate: intervals.Interval | None
    """As a ratio, with its 95% interval: 1.5 is +50%. None on too little data."""
    click_probability: intervals.Interval | None
    audience: intervals.Tally
    everyone: intervals.Tally
    caution: str | None
    """Set when the evaluation claims no lift for the model as a whole."""


@dataclass(frozen=True)
class Estimate:
    expression: str
    reading: str
    """How the expression was read, in plain words."""
    definition: Definition
    users: int
    delivered: int
    """Those outside the control group."""
    control_share: float
    members: int
    """How many it has when no size is given."""
    most: int
    """The largest size that it can be given, runners-up included."""
    active_users: int
    """Everyone who searched lately: by default, in the last 30 days. NOT is taken against them."""
    clauses: dict[str, int]
    """The size of each clause, by its text."""
    weekly_searches: float
    weekly_impressions: float | None
    """These two are past averages, over all its users and all ads. What it can deliver is `forecast`."""
    campaign: str | None
    forecast: Forecast | None
    """None if it is too small to be exported."""
    verdict: Verdict
    lift: Lift | None
    """None with no ads to measure on: no ad log, or neither a positive label nor a campaign."""
    window: tuple[date, date]
    as_of: date
    version: str


def estimate(
    ws: Workspace,
    audience: Audience,
    *,
    size: int | None = None,
    campaign: str | None = None,
    start: date | str | None = None,
    end: date | str | None = None,
    control_share: float | None = None,
) -> Estimate:
    """Size up an expression, a saved audience or a lookalike, and forecast it from `start` to `end`.

    The relevant ads are `campaign`'s, or else its labels'. A saved audience brings its own campaign and control.
    """
    published = publication.load(ws)
    period = forecasts.dates(published, start, end)
    definition = definitions.define(published, audience, size)
    if campaign:
        published.require_campaign(campaign)
    elif isinstance(audience, Saved) and audience.campaign in published.campaigns:
        campaign = audience.campaign
    clauses: dict[str, int] = {}

    def count(clause: Clause, depth: np.ndarray) -> None:
        clauses[definition.spell(published, clause)] = int(np.count_nonzero(depth <= 1))

    depth = definition.depths(published.population, count)
    chosen, limit = set_algebra.cut(depth, definition.size)
    earlier = definition.depths(published.backtest) <= limit
    searches, impressions = published.weekly.take(np.flatnonzero(chosen), axis=1).sum(axis=1, dtype=float)
    control_share, targeted, share = _less_control(published, audience, chosen, control_share)
    delivered = round(share * np.count_nonzero(targeted))

    wanted = definition.label_ids(positive_only=True)
    kind: Literal["campaign", "label"] = "campaign" if campaign else "label"
    targets = [campaign] if campaign else wanted if published.today.facts.has_ads else []
    lift = _lift(published, earlier, kind, targets) if targets else None
    interest = _interest(published, earlier, wanted)
    ads, click_rate = (lift.ads, lift.click_rate) if lift else (None, None)
    verdict = verdicts.verdict(published, delivered, ads, click_rate, interest)
    topics = [f"{kind}/{target}" for target in targets]
    sold = verdict.grade != "too small"
    return Estimate(
        expression=definition.spell(published),
        reading=definition.in_words(published),
        definition=definition,
        users=int(np.count_nonzero(chosen)),
        delivered=delivered,
        control_share=control_share,
        members=int(np.count_nonzero(depth <= 1)),
        most=int(np.count_nonzero(np.isfinite(depth))),
        active_users=published.population.size,
        clauses=clauses,
        weekly_searches=float(searches),
        weekly_impressions=float(impressions) if published.today.facts.has_ads else None,
        campaign=campaign or None,
        forecast=forecasts.forecast(published, targeted, earlier, topics, period, share) if sold else None,
        verdict=verdict,
        lift=lift,
        window=published.window,
        as_of=published.as_of,
        version=published.version,
    )


def _less_control(
    published: Publication, audience: Audience, chosen: np.ndarray, control_share: float | None
) -> tuple[float, np.ndarray, float]:
    """The control share, the users left, and the share of those that stays once a segment id decides who."""
    if control_share is None:
        control_share = audience.control_share if isinstance(audience, Saved) else 0
    saved.require_control_share(control_share)
    activity = published.population.activity
    if control_share and activity and isinstance(audience, Saved):
        return control_share, chosen & ~activity.control_side(audience.segment_id, control_share), 1
    return control_share, chosen, 1 - control_share


def _lift(
    published: Publication, earlier: np.ndarray, kind: Literal["campaign", "label"], targets: list[str]
) -> Lift:
    if kind == "campaign":
        ads = f"the campaign “{targets[0]}”"
    else:
        ads = verdicts.ads_for([published.labels[label_id].label for label_id in targets])
    users, impressions, clicks = published.outcomes(kind, targets)
    inside = np.flatnonzero(earlier.take(users))
    everyone = intervals.Tally.of(impressions, clicks)
    audience = intervals.Tally.of(impressions[inside], clicks[inside])
    rate, probability = (
        intervals.rate_lift(audience, everyone),
        intervals.probability_lift(audience, everyone),
    )
    return Lift(ads, rate, probability, audience, everyone, published.caution)


def _interest(published: Publication, earlier: np.ndarray, label_ids: list[str]) -> intervals.Interval | None:
    searched = published.searchers(label_ids)
    members, both, searchers = (int(np.count_nonzero(x)) for x in (earlier, earlier & searched, searched))
    return verdicts.interest_lift(members, both, published.held_out.facts.known_users, searchers)
