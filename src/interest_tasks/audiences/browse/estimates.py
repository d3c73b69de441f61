"""What an audience is worth: its size, its traffic, and how it clicked in the held-out window."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from interest_tasks.audiences.define import definitions, set_algebra
from interest_tasks.audiences.define.definitions import Audience, Definition
from interest_tasks.audiences.define.expressions import Clause
from interest_tasks.audiences.rankings import publication
from interest_tasks.audiences.rankings.publication import Publication
from interest_tasks.errors import UserError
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
    lift: Lift | None
    """None with no ads to measure on: no ad log, or neither a positive label nor a campaign."""
    window: tuple[date, date]
    as_of: date
    version: str


def estimate(
    ws: Workspace, audience: Audience, *, size: int | None = None, campaign: str | None = None
) -> Estimate:
    """Size up an expression, a saved audience or a lookalike. Lift is on `campaign`, or its labels' ads."""
    published = publication.load(ws)
    definition = definitions.define(published, audience, size)
    clauses: dict[str, int] = {}

    def count(clause: Clause, depth: np.ndarray) -> None:
        clauses[definition.spell(published, clause)] = int(np.count_nonzero(depth <= 1))

    depth = definition.depths(published.population, count)
    chosen, limit = set_algebra.cut(depth, definition.size)
    searches, impressions = published.weekly.take(np.flatnonzero(chosen), axis=1).sum(axis=1, dtype=float)
    return Estimate(
        expression=definition.spell(published),
        reading=definition.in_words(published),
        definition=definition,
        users=int(np.count_nonzero(chosen)),
        members=int(np.count_nonzero(depth <= 1)),
        most=int(np.count_nonzero(np.isfinite(depth))),
        active_users=published.population.size,
        clauses=clauses,
        weekly_searches=float(searches),
        weekly_impressions=float(impressions) if published.today.facts.has_ads else None,
        lift=_lift(published, definition, limit, campaign),
        window=published.window,
        as_of=published.as_of,
        version=published.version,
    )


def _lift(published: Publication, definition: Definition, limit: float, campaign: str | None) -> Lift | None:
    positive = definition.label_ids(positive_only=True)
    if campaign is not None:
        if campaign not in published.campaigns:
            raise UserError(f"No ad of the campaign “{campaign}” was shown in the held-out window.")
        ads, outcomes = f"campaign {campaign}", published.outcomes("campaign", [campaign])
    elif positive and published.held_out.facts.outcomes:
        ads = "ads for " + ", ".join(published.labels[label_id].label for label_id in positive)
        outcomes = published.outcomes("label", positive)
    else:
        return None
    users, impressions, clicks = outcomes
    inside = np.flatnonzero(definition.depths(published.backtest).take(users) <= limit)
    everyone = intervals.Tally.of(impressions, clicks)
    audience = intervals.Tally.of(impressions[inside], clicks[inside])
    rate, probability = (
        intervals.rate_lift(audience, everyone),
        intervals.probability_lift(audience, everyone),
    )
    return Lift(ads, rate, probability, audience, everyone, published.caution)
