"""Why is this user here: the queries and items behind their labels and saved audiences. For operators only."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from interest_tasks.audiences.define import definitions, expressions, names, saved, set_algebra
from interest_tasks.audiences.define.definitions import Definition
from interest_tasks.audiences.define.expressions import Clause, Group, Not, Term
from interest_tasks.audiences.rankings import publication
from interest_tasks.audiences.rankings.population import Population
from interest_tasks.audiences.rankings.publication import Publication
from interest_tasks.errors import UserError
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles import profile
from interest_tasks.interests.profiles.reasons import Reason, reasons
from interest_tasks.interests.themes import views as theme_views
from interest_tasks.storage import database
from interest_tasks.storage.workspace import Workspace

MAX_THEMES = 12
MAX_THEME_LABELS = 3
MAX_RUNNERS_UP = 3
"""Those that put the user in a saved audience are shown as well."""


@dataclass(frozen=True)
class Affinity:
    label: str
    score: float
    """It ranks the label's users, and is no probability."""
    member: bool
    last_seen: date | None
    reasons: list[Reason]
    """The queries and items that count or, if none is on topic, the near misses that gave the score."""

    @property
    def days(self) -> list[date]:
        """The days on which those queries were typed, or those items opened."""
        return sorted({day for reason in self.reasons for day in reason.days})

    @property
    def on_topic(self) -> bool:
        return any(reason.on_topic for reason in self.reasons)


@dataclass(frozen=True)
class Selection:
    """Why one saved audience selects the user."""

    audience: str
    definition: str
    size: int | None
    affinities: list[Affinity]
    """The labels that got them in. For a lookalike, the one that adds most comes first."""
    rules: list[str]
    """The rules that they meet, such as `carted sofa in the last 7 days`."""
    negations: list[str]
    """The NOT clauses that they pass."""


@dataclass(frozen=True)
class Theme:
    labels: list[str]
    """Those of the user's labels that its queries count for."""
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
    selections: list[Selection]
    """One for each of `audiences`."""
    first_day: date
    last_day: date


def explain(ws: Workspace, user_id: str) -> Explanation:
    """`user_id` is any of a person's ids, or their e-mail address."""
    published = publication.load(ws)
    asked, user_id = user_id, published.keys_of([user_id])[0]
    plan = Plan.open(ws, published.plan_name)
    with database.connect(ws) as con:
        profile.attach(ws, con, plan)
        theme_views.attach(ws, con, plan, user_id)
        published.attach_users(con)
        scores = database.query(con, "audiences/browse/user_scores", user_id=user_id).fetchall()
        searches = database.query(con, "audiences/browse/user_queries", user_id=user_id).fetchall()
        numbers = database.query(con, "audiences/browse/user_number", user_id=user_id).fetchall()
        seen = database.query(con, "audiences/browse/user_last_seen", user_id=user_id).fetchall()
    if not seen and not searches:
        raise UserError(
            f"That user has no searches or recent events up to {published.as_of}, or only a robot's, or was forgotten. "
            "Check the id: case and leading zeros count."
        )
    evidence, by_id = reasons(ws, plan, user_id), {}
    for label_id, score, member, last_seen in scores:
        every = evidence.get(label_id, [])
        counted = [reason for reason in every if reason.on_topic] or every
        by_id[label_id] = Affinity(published.labels[label_id].label, score, member, last_seen, counted)
    selections = list(_selections(ws, published, numbers[0][0], by_id)) if numbers else []

    ranked = sorted(by_id.values(), key=lambda one: (not one.member, -one.score, one.label))
    members = [one for one in ranked if one.member]
    used = {one.label for selection in selections for one in selection.affinities}
    shown = [one for i, one in enumerate(ranked) if i < len(members) + MAX_RUNNERS_UP or one.label in used]
    themes = _themes(searches, members)
    return Explanation(
        user_id=asked,
        affinities=shown,
        themes=themes[:MAX_THEMES],
        smaller_themes=len(themes[MAX_THEMES:]),
        audiences=[selection.audience for selection in selections],
        selections=selections,
        first_day=min(min(days) for *_, days in searches) if searches else seen[0][0],
        last_day=published.as_of,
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


def _themes(searches: list[tuple[int, str, list[date]]], members: list[Affinity]) -> list[Theme]:
    """Those with a label first, and then the largest."""
    counts_for = defaultdict(list)
    for affinity in members:
        for reason in affinity.reasons:
            if not reason.event:
                counts_for[reason.query].append(affinity.label)
    by_theme = defaultdict(list)
    for theme_id, query, typed_on in searches:
        by_theme[theme_id].append((query, typed_on))
    themes = []
    for queries in by_theme.values():
        days = defaultdict(list)
        labels: Counter[str] = Counter()
        for query, typed_on in queries:
            labels.update(counts_for[query])
            for day in typed_on:
                days[day].append(query)
        commonest = [label for label, _ in labels.most_common(MAX_THEME_LABELS)]
        themes.append(Theme(commonest, [query for query, _ in queries], dict(sorted(days.items()))))
    return sorted(themes, key=lambda one: (not one.labels, -sum(map(len, one.days.values())), one.queries))


def _selections(
    ws: Workspace, published: Publication, user: int, affinities: dict[str, Affinity]
) -> Iterator[Selection]:
    for audience in saved.audiences(ws):
        try:
            definition = definitions.define(published, audience)
        except UserError:  # It selects no one until it is mended.
            continue
        if grounds := _grounds(definition, published.population, user):
            terms = [one for one in dict.fromkeys(grounds) if isinstance(one, Term)]
            label_ids = dict.fromkeys(one.label for one in terms if one.kind == "label")
            yield Selection(
                audience=audience.name,
                definition=definition.spell(published),
                size=definition.size,
                affinities=[affinities[label_id] for label_id in label_ids if label_id in affinities],
                rules=[definition.spell(published, one) for one in terms if one.kind != "label"],
                negations=[definition.spell(published, one) for one in grounds if isinstance(one, Not)],
            )


def _grounds(definition: Definition, population: Population, user: int) -> list[Term | Not]:
    """The labels, rules and NOT clauses by which an audience selects a user. Empty if it does not."""
    depth: dict[Clause, float] = {}
    depths = definition.depths(population, lambda clause, found: depth.update({clause: float(found[user])}))
    chosen, limit = set_algebra.cut(depths, definition.size)
    if not chosen[user]:
        return []
    if isinstance(definition.rule, dict):
        adds = {}
        for label_id, weight in definition.rule.items():
            ranking = population.ranking(label_id)
            adds[label_id] = weight * ranking.strengths()[ranking.users == user].sum()
        return [Term(label_id) for label_id in sorted(adds, key=lambda one: -adds[one]) if adds[label_id]]

    def passed(clause: Clause) -> list[Term | Not]:
        if depth[clause] > limit:
            return []
        if isinstance(clause, Group):
            return [one for inner in clause.clauses for one in passed(inner)]
        # Under two NOTs, as in NOT (a AND NOT b), being a member is a ground too.
        members = [term for term, positive in expressions.terms(clause) if positive and depth[term] <= 1]
        return [clause, *members]

    return passed(definition.rule)
