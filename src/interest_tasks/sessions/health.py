"""Each day's counts and state, from manifests alone."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from statistics import median

from interest_tasks.errors import UserError
from interest_tasks.ingest.artifacts import CATALOG, DAY, FILE, StoredDay, by_day
from interest_tasks.ingest.files import file_versions
from interest_tasks.ingest.sources import AD_LOGS, LOGS, SESSION_LOGS, configured
from interest_tasks.sessions.artifacts import ROBOTS, SESSIONS, SessionCounts, stale_days
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

_DAY = timedelta(days=1)
_USERS_TO_JUDGE_BY = 3
_KNOWN_ITEMS = 0.1
_USUAL_ROBOTS = 0.05
_ROBOT_SEARCHES_TO_JUDGE_BY = 200


@dataclass(frozen=True)
class DayHealth:
    day: date
    searches: int
    impressions: int
    clicks: int
    """Rows of the clicks source, or without one, clicked impressions."""
    duplicates: int
    suppressed: int
    rejected: int
    """A refused row may have no time, so a file's count goes to its busiest day. So does `suppressed`."""
    sessions: int
    robot_sessions: int
    stale: bool
    covered: bool
    robot_share: float = 0
    """Of the searches in the day's sessions."""
    robot_searches: int = 0
    events: int = 0
    """Views, carts and purchases, with robots' and with orders that came again."""
    robot_events: int = 0


def day_health(ws: Workspace) -> list[DayHealth]:
    days, robots = by_day(ws, DAY), by_day(ws, ROBOTS)
    stale, covered, refused = set(stale_days(ws)), covered_days(ws, days), _refused_by_day(ws)
    found = []
    for day, manifest in days.items():
        rows = Counter({name: facts.rows for name, facts in manifest.facts.items()})
        sessions = robots[day].facts.counts(day + _DAY not in robots) if day in robots else []
        by_robots = sum(one.robot_searches for one in sessions)
        events = robots[day].facts.events if day in robots else None
        found.append(
            DayHealth(
                day,
                searches=rows["searches"],
                impressions=rows["impressions"],
                clicks=rows["clicks"] or sum(one.clicks for one in sessions),
                duplicates=sum(facts.duplicates for facts in manifest.facts.values()),
                suppressed=refused[str(day)]["suppressed"],
                rejected=refused[str(day)]["rejected"],
                sessions=sum(one.sessions for one in sessions),
                robot_sessions=sum(one.robot_sessions for one in sessions),
                stale=day in stale,
                covered=day in covered,
                robot_share=by_robots / max(by_robots + sum(one.people_searches for one in sessions), 1),
                robot_searches=by_robots,
                events=rows["events"],
                robot_events=events.by_robots if events else 0,
            )
        )
    return found


def unusual_robots(days: Sequence[DayHealth], among: Collection[date] | None = None) -> str | None:
    """A sentence on the days when robots made a fifth of the searches, or 5% and thrice their usual share."""
    usual = median([health.robot_share for health in days] or [0])
    unusual = [
        health
        for health in days
        if (among is None or health.day in among)
        and health.robot_searches >= _ROBOT_SEARCHES_TO_JUDGE_BY
        and health.robot_share > min(0.2, max(_USUAL_ROBOTS, 3 * usual))
    ]
    if not unusual:
        return None
    worst = max(unusual, key=lambda health: health.robot_share)
    return (
        f"Robots made an unusual share of the searches on {len(unusual)} day(s), up to "
        f"{worst.robot_share:.0%} on {worst.day}. They are left out. To check that they are not people, "
        "see bot_rule in the sessions view, and the settings under [robots]."
    )


def warn_of_robots(ws: Workspace, days: Collection[date]) -> None:
    """The other days are read only if one of these has enough robots to be unusual."""
    counts = (found.facts.counts(trailing=True) for found in by_day(ws, ROBOTS, days).values())
    suspect = any(_could_be_unusual(sessions) for sessions in counts)
    if suspect and (warning := unusual_robots(day_health(ws), days)):
        log.warning(warning)


def _could_be_unusual(sessions: list[SessionCounts]) -> bool:
    by_robots = sum(one.robot_searches for one in sessions)
    return by_robots >= max(_ROBOT_SEARCHES_TO_JUDGE_BY, _USUAL_ROBOTS * sessions[0].people_searches)


def covered_days(ws: Workspace, days: Mapping[date, StoredDay]) -> set[date]:
    """The days with searches on which every ad source has rows, and none starts late or stops early."""
    spans = {
        (name, day): (datetime.fromisoformat(facts.first), datetime.fromisoformat(facts.last), facts.rows)
        for day, manifest in days.items()
        for name, facts in manifest.facts.items()
        if facts.first and facts.last
    }

    def covers(name: str, day: date) -> bool:
        if (name, day) not in spans or ("searches", day) not in spans:
            return False
        (first, last, rows), searches = spans[name, day], spans["searches", day]
        # A sparse source is often silent for hours. Only twenty times its mean gap counts as a stop.
        silence = max(timedelta(hours=1), 20 * _DAY / rows)
        before, after = spans.get((name, day - _DAY)), spans.get((name, day + _DAY))
        starts = first - searches[0] <= silence or (before is not None and first - before[1] < _DAY)
        ends = searches[1] - last <= silence or (after is not None and after[0] - last < _DAY)
        return starts and ends

    return {day for day in days if all(covers(name, day) for name in configured(ws, SESSION_LOGS))}


def shared_users(ws: Workspace) -> dict[str, float]:
    """For each ad source, the share of a day's users who also searched about then, over all days.

    Raises a UserError if it is near zero: the sources then use different kinds of id.
    """
    ads, shares = configured(ws, AD_LOGS), {}
    sessions = by_day(ws, SESSIONS).values() if ads else ()
    for name in ads:
        counts = [day.facts.shared_users[name] for day in sessions if name in day.facts.shared_users]
        users, searchers = sum(count[0] for count in counts), sum(count[1] for count in counts)
        if users:
            shares[name] = searchers / users
        if _look_unrelated(ws, users, searchers):
            raise UserError(
                f"Only {shares[name]:.1%} of the users in the {name} ({_user_column(ws, name)}) are in the "
                f"searches ({_user_column(ws, 'searches')}), so these look like different kinds of id. Name "
                f"matching columns in sources.searches.columns.user_id and sources.{name}.columns.user_id, "
                "or lower sources.min_shared_users."
            )
    return shares


def warn_of_unmatched_events(ws: Workspace) -> None:
    """Only a warning, unlike `shared_users`: events tell of people who never search too."""
    counts = [day.facts.events for day in by_day(ws, ROBOTS).values() if day.facts.events]
    users, searchers = sum(one.users for one in counts), sum(one.searchers for one in counts)
    if _look_unrelated(ws, users, searchers):
        log.warning(
            f"Only {searchers / users:.1%} of the users in the events ({_user_column(ws, 'events')}) are in the "
            f"searches ({_user_column(ws, 'searches')}). If these are different kinds of id, name matching "
            "columns in sources.events.columns.user_id, or link them with sources.identities."
        )


def warn_of_late_events(ws: Workspace) -> None:
    days = by_day(ws, DAY)
    last, today = (
        max((day for day in days if "events" in days[day].facts), default=None),
        file_versions.today(days),
    )
    if last and today and last < today:
        log.warning(f"The events end on {last}, and the searches on {today}. No later purchase is known.")


def warn_of_unknown_items(ws: Workspace) -> None:
    """Events often name a SKU where the catalog has a product id. The day with most events shows it."""
    from interest_tasks.storage.database import connect, query, view_parquet  # DuckDB is slow to import.

    days = [day for day in by_day(ws, DAY).values() if "events" in day.facts]
    items = ws.manifest(CATALOG.at("items"))
    if not days or not items or not items.facts.rows:
        return
    busiest = max(days, key=lambda day: day.facts["events"].rows)
    with connect(ws) as con:
        view_parquet(con, "events", [ws.url(busiest, "events.parquet")])
        view_parquet(con, "items", [ws.url(items, "items.parquet")])
        [(known,)] = query(con, "sessions/known_items").fetchall()
    if known is not None and known < _KNOWN_ITEMS:
        log.warning(
            f"Only {known:.0%} of the events name one of the items. If their ids are of different kinds, name "
            "matching columns in sources.events.columns.item_id and sources.items.columns.item_id."
        )


def _look_unrelated(ws: Workspace, users: int, searchers: int) -> bool:
    """With identities, one source may well have cookies and another customer ids."""
    sources = ws.settings.sources
    return (
        users >= _USERS_TO_JUDGE_BY
        and searchers < sources.min_shared_users * users
        and not sources.identities
    )


def _user_column(ws: Workspace, name: str) -> str:
    names = (version.facts.user_column for version in ws.manifests(FILE.at(name)) if version.facts.rows)
    return f"column {next(names, 'user_id')}"


def _refused_by_day(ws: Workspace) -> dict[str, Counter[str]]:
    refused: dict[str, Counter[str]] = defaultdict(Counter)
    for name in configured(ws, LOGS):
        for version in ws.manifests(FILE.at(name)):
            facts = version.facts
            rows = Counter({day: piece.rows for day, piece in facts.days.items()})
            for day, _ in rows.most_common(1):
                refused[day].update(suppressed=facts.suppressed, rejected=facts.rejected)
    return refused
