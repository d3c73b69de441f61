"""The published labels: listed, searched, and one at a time."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from interest_tasks.audiences.browse import verdicts
from interest_tasks.audiences.browse.verdicts import Verdict
from interest_tasks.audiences.define import names
from interest_tasks.audiences.rankings import publication
from interest_tasks.audiences.rankings.publication import Publication
from interest_tasks.evaluation import intervals
from interest_tasks.interests.label import Label
from interest_tasks.storage import database
from interest_tasks.storage.workspace import Workspace

OVERLAPS = 8
RECENCIES = (1, 7, 14, 30)


@dataclass(frozen=True)
class Listing:
    label_id: str
    label: str
    kind: str
    lasting: bool
    advertiser: bool
    terms: list[str]
    users: int
    trend: float | None
    """`users` over `users_before`. None if it had no member then."""
    users_before: int
    """Its members when the held-out window began."""
    verdict: Verdict
    lift: intervals.Interval | None
    """In click-through rate on its ads, as a ratio. None on too little data."""
    parent: str | None = None
    """The name of the broader label that it is under."""
    parent_id: str | None = None


@dataclass(frozen=True)
class Overlap:
    label: Listing
    users: int
    ratio: float
    """How many times as likely a member is to have the other label as an active user is."""


@dataclass(frozen=True)
class Details:
    listing: Listing
    keywords: list[str]
    children: list[Listing]
    related: list[Listing]
    overlaps: list[Overlap]
    recent: dict[int, int]
    """Members with evidence in the last so many days."""
    curve: dict[str, np.ndarray]
    """`users`, `precision` and `base_rate`, as the audience grows down the ranking."""


def labels(ws: Workspace, search: str = "") -> list[Listing]:
    """Every published label in order of merit, or those that `search` names or is about, the best first."""
    published = publication.load(ws)
    return [_listing(published, label) for label in names.nearest(published.model, search)]


def details(ws: Workspace, label: str) -> Details:
    published = publication.load(ws)
    found = names.find(published.model, label)
    ranking = published.population.ranking(found.label_id)
    ages = ranking.ages[: ranking.members]
    with database.connect(ws) as con:
        database.view_parquet(con, "curves", [ws.url(published.evaluated, "curves.parquet")])
        curve = database.query(con, "audiences/browse/curve", label_id=found.label_id).fetchnumpy()
    related = [published.labels[label_id] for label_id in found.related if label_id in published.labels]
    return Details(
        listing=_listing(published, found),
        keywords=list(found.keywords),
        children=[_listing(published, x) for x in published.labels.values() if x.parent == found.label_id],
        related=[_listing(published, other) for other in related],
        overlaps=_overlaps(published, found),
        recent={days: int(np.count_nonzero(ages < days)) for days in RECENCIES},
        curve=curve,
    )


def table(listings: list[Listing], least: int = 0) -> pa.Table:
    """Listings with one plain value a cell, for a file. A count under `least` is left empty, with its trend."""
    columns = {
        name: [getattr(listing, name) for listing in listings]
        for name in ("label_id", "label", "kind", "lasting")
    }
    columns["users"] = [x.users if x.users >= least else None for x in listings]
    columns["trend"] = [x.trend if min(x.users, x.users_before) >= least else None for x in listings]
    for name, bound in {"ctr_lift": "value", "ctr_lift_low": "low", "ctr_lift_high": "high"}.items():
        columns[name] = [listing.lift and getattr(listing.lift, bound) for listing in listings]
    terms = [", ".join(listing.terms) for listing in listings]
    parents = pa.array([listing.parent for listing in listings], pa.string())
    return pa.table(
        columns | {"terms": terms, "parent": parents, "verdict": [x.verdict.headline for x in listings]}
    )


def _listing(published: Publication, label: Label) -> Listing:
    row = published.evaluation[label.label_id]
    bounds = [row[column] for column in ("ctr_lift", "ctr_lift_low", "ctr_lift_high")]
    lift = None if None in bounds else intervals.Interval(*bounds)
    users, then = published.population.ranking(label.label_id).members, published.held_out.facts
    before = then.sizes.get(label.label_id, 0)
    interest = verdicts.interest_lift(before, row["audience_searchers"], then.known_users, row["searchers"])
    return Listing(
        label_id=label.label_id,
        label=label.label,
        kind=label.kind,
        lasting=label.lasting,
        advertiser=label.advertiser and not label.from_taxonomy,
        terms=list(label.description),
        users=users,
        trend=users / before if before else None,
        users_before=before,
        verdict=verdicts.verdict(published, users, verdicts.ads_for([label.label]), lift, interest),
        lift=lift,
        parent=published.labels[label.parent].label if label.parent else None,
        parent_id=label.parent,
    )


def _overlaps(published: Publication, label: Label) -> list[Overlap]:
    population = published.population
    members = population.members(label.label_id)
    shared = population.shared_members(population.mask(members))
    expected = {other: len(members) * population.ranking(other).members / population.size for other in shared}
    # By the users shared beyond chance: by ratio, tiny labels would lead, and by count, the largest.
    others = [other for other, users in shared.items() if users and other != label.label_id]
    top = sorted(others, key=lambda other: (expected[other] - shared[other], other))[:OVERLAPS]
    return [
        Overlap(_listing(published, published.labels[o]), shared[o], shared[o] / expected[o]) for o in top
    ]
