"""What the stages `sessionize` and `filter_bots` commit for each day, and what that depends on."""
# ruff: noqa: RUF012  # pydantic copies a default for each instance.

from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

from interest_tasks.ingest.artifacts import DAY, ROBOTS_KEY, SESSIONS_KEY, StoredDay, by_day
from interest_tasks.ingest.sources import KINDS, SESSION_LOGS
from interest_tasks.storage.artifacts import Artifact, Facts, Manifest, Omittable, fingerprint
from interest_tasks.storage.workspace import Workspace

_PLACE = ("bucket", "session_id", "open_on")
COLUMNS = {
    "searches": (*KINDS["searches"].fields, *_PLACE, "all_day"),
    "keystrokes": (*KINDS["searches"].fields, *_PLACE, "all_day"),
    "impressions": (*KINDS["impressions"].fields, *_PLACE, "clicked_at"),
    "clicks": (*KINDS["clicks"].fields, *_PLACE),
    "links": ("user_id", "key", "person_id", "email", "is_device", "bucket", "key_bucket"),
    "robots": ("user_id", "session_id", "open_on", "bot_rule"),
    "events": (*KINDS["events"].fields, "bucket"),
    "event_robots": ("user_id", "day", "bot_rule"),
}
"""Of each stored Parquet file. The events are the assembled day's own, as a copy would be large."""


class SessionFacts(Facts):
    searches_from: Any
    """What the stored searches depend on, leaving out the ad log. It is only ever fingerprinted."""
    shared_users: dict[str, tuple[int, int]] = {}
    """For each ad source, its users and how many of them also searched."""


class SessionCounts(Facts):
    sessions: int
    robot_sessions: int
    people_searches: int
    robot_searches: int = 0
    clicks: int
    digest: int
    """Of the robots' session ids."""


class EventCounts(Facts):
    by_robots: int
    users: int
    searchers: int
    """Those of the users who also searched that day."""


class RobotFacts(Facts):
    closed: SessionCounts
    open: SessionCounts
    """The sessions that were still open at the end of the day."""
    events: Omittable[EventCounts] = None

    def counts(self, trailing: bool) -> list[SessionCounts]:
        """Open sessions count under this day only if it is `trailing`: no next day has taken them over."""
        return [self.closed, self.open] if trailing else [self.closed]


class LinkFacts(Facts):
    digest: str
    """Of each linked id and its key."""


LINKS = Artifact("people/{}", LinkFacts)
"""The links that a plan has pinned."""
SESSIONS = Artifact(SESSIONS_KEY, SessionFacts)
ROBOTS = Artifact(ROBOTS_KEY, RobotFacts)


def days_read(day: date) -> list[date]:
    """The days from which a day's sessions are made."""
    return [day - timedelta(back) for back in (2, 1, 0)]


def sessions_inputs(ws: Workspace, day: date, days: Mapping[date, StoredDay]) -> dict[str, object]:
    read = {str(one): days[one].facts for one in days_read(day) if one in days}
    digests = {
        one: {name: rows.digest for name, rows in sources.items() if name in SESSION_LOGS}
        for one, sources in read.items()
    }
    return {"stage": 2, "settings": ws.settings.sessions.model_dump(), "days": digests}


def robots_inputs(ws: Workspace, sessions: Manifest[SessionFacts], day: StoredDay) -> object:
    events = day.facts.get("events")
    settings = ws.settings.robots.model_dump(exclude=None if events else {"daily_views"})
    inputs = {"stage": 2, "settings": settings, "sessions": sessions.fingerprint}
    return inputs | ({"events": events.digest} if events else {})


def stale_days(ws: Workspace) -> list[date]:
    """The assembled days whose sessions or robots are missing or out of date."""
    days, sessions, robots = by_day(ws, DAY), by_day(ws, SESSIONS), by_day(ws, ROBOTS)
    return [
        day
        for day in days
        if day not in sessions
        or day not in robots
        or sessions[day].fingerprint != fingerprint(sessions_inputs(ws, day, days))
        or robots[day].fingerprint != fingerprint(robots_inputs(ws, sessions[day], days[day]))
    ]
