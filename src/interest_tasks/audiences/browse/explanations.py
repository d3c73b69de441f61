"""Why is this user here: their labels, and their themes over time. For operators: it shows queries."""

import secrets
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date

from interest_tasks.audiences.define import definitions, names, saved
from interest_tasks.audiences.rankings import publication
from interest_tasks.audiences.rankings.publication import Publication
from interest_tasks.errors import UserError
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles import profile
from interest_tasks.storage import database
from interest_tasks.storage.workspace import Workspace

MAX_THEMES = 12
THEMES_CONSIDERED = 60
QUERIES_CONSIDERED = 10
MIN_POINTING = 0.3
"""How strongly a theme's queries must point to a label, on average, for the label to be put beside it."""
MAX_RUNNERS_UP = 3


@dataclass(frozen=True)
class Affinity:
    label: str
    score: float
    member: bool
    last_seen: date | None


@dataclass(frozen=True)
class Theme:
    labels: list[str]
    """Those of the user's labels that its queries point to."""
    queries: list[str]
    """The most repeated first."""
    days: dict[date, list[str]]


@dataclass(frozen=True)
class Explanation:
    user_id: str
    affinities: list[Affinity]
    themes: list[Theme]
    smaller_themes: int
    audiences: list[str]
    first_day: date
    last_day: date


def explain(ws: Workspace, user_id: str) -> Explanation:
    published = publication.load(ws)
    with database.connect(ws) as con:
        profile.attach(ws, con, Plan.open(ws, published.plan_name))
        published.attach_users(con)
        scores = database.query(con, "audiences/browse/user_scores", user_id=user_id).fetchall()
        searches = database.query(con, "audiences/browse/user_queries", user_id=user_id).fetchall()
        numbers = database.query(con, "audiences/browse/user_number", user_id=user_id).fetchall()
    if not searches:
        raise UserError(
            f"That user has no searches up to {published.as_of}, or only a robot's, or was forgotten. "
            "Check the id: case and leading zeros count."
        )
    affinities = [Affinity(published.labels[label_id].label, *rest) for label_id, *rest in scores]
    affinities.sort(key=lambda affinity: (not affinity.member, -affinity.score, affinity.label))
    by_theme = defaultdict(list)
    for theme_id, query, days in searches:
        by_theme[theme_id].append((query, days))
    del affinities[sum(affinity.member for affinity in affinities) + MAX_RUNNERS_UP :]
    held = {label_id for label_id, _, member, _ in scores if member}
    largest = sorted(by_theme.values(), key=lambda queries: (-sum(len(days) for _, days in queries), queries))
    themes = [_theme(published, held, queries) for queries in largest[:THEMES_CONSIDERED]]
    themes.sort(key=lambda theme: not theme.labels)
    audiences = _audiences(ws, published, numbers[0][0]) if numbers else []
    first_day = min(min(days) for *_, days in searches)
    smaller = max(0, len(largest) - MAX_THEMES)
    return Explanation(
        user_id, affinities, themes[:MAX_THEMES], smaller, audiences, first_day, published.as_of
    )


def any_member(ws: Workspace, label: str) -> str:
    published = publication.load(ws)
    members = published.population.members(names.find(published.model, label).label_id)
    if not len(members):
        raise UserError("That label has no members today. Choose another.")
    with database.connect(ws) as con:
        published.attach_users(con)
        number = int(members[secrets.randbelow(len(members))])
        return database.query(con, "audiences/browse/user_id", user_number=number).fetchall()[0][0]


def _theme(published: Publication, held: set[str], queries: list[tuple[str, list[date]]]) -> Theme:
    days = defaultdict(list)
    for query, typed_on in queries:
        for day in typed_on:
            days[day].append(query)
    texts = [query for query, _ in queries]
    considered = texts[:QUERIES_CONSIDERED]
    pointing: Counter[str] = Counter()
    for text in considered:
        pointing.update(published.model.labels_for(text))
    typed = {published.model.labels[column].label_id for column in published.model.match(texts).nonzero()[1]}
    pointed = {label_id for label_id, total in pointing.items() if total >= MIN_POINTING * len(considered)}
    ranked = sorted(held & (typed | pointed), key=lambda label_id: (-pointing[label_id], label_id))
    labels = [published.labels[label_id].label for label_id in ranked]
    return Theme(labels[:3], texts, dict(sorted(days.items())))


def _audiences(ws: Workspace, published: Publication, user_number: int) -> list[str]:
    return [
        audience.name
        for audience in saved.audiences(ws)
        if audience.labels.keys() <= published.successors.keys()
        and user_number in definitions.define(published, audience).users(published.population)
    ]
