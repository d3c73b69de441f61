"""A snapshot of the committed days: what every later stage reads, whatever is ingested meanwhile."""

import json
import math
import posixpath
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any, Self

from interest_tasks.ingest.artifacts import CATALOG, DAY, by_day
from interest_tasks.ingest.files import file_versions
from interest_tasks.ingest.sources import CATALOGS, KINDS, configured
from interest_tasks.sessions import health
from interest_tasks.sessions.artifacts import COLUMNS, ROBOTS, SESSIONS
from interest_tasks.storage import suppression
from interest_tasks.storage.artifacts import fingerprint, to_json
from interest_tasks.storage.scans import literal, pick, scan, view_select, with_inputs
from interest_tasks.storage.workspace import Workspace

if TYPE_CHECKING:
    from interest_tasks.storage.database import Connection

BUCKETS = 1024
EVENTS_A_SEARCH = 3
"""This many events take no more of a shard's memory than one search."""


def shard_filter(shard: int, shards: int) -> tuple[int, int]:
    """A shard's first and last bucket. A user's bucket is `md5_number_lower(user_id) % 1024`."""
    return shard * BUCKETS // shards, (shard + 1) * BUCKETS // shards - 1


@dataclass(frozen=True)
class Day:
    day: date
    urls: dict[str, str]
    """By the names in `COLUMNS`, the files that the day has. Relative to the workspace."""
    trailing: bool
    """No next day has taken over the sessions open at midnight, so they belong to this one."""
    covered: bool
    """The searches and every ad source have rows for the whole day."""
    searches: int
    searches_fingerprint: str
    fingerprint: str
    events: int = 0
    """Robots' too."""


@dataclass(frozen=True)
class Log:
    location: str
    """The workspace's. It is not stored, so that a workspace can be moved or copied."""
    stored: tuple[Day, ...]
    catalogs: dict[str, str]
    catalogs_fingerprint: str
    suppression: str
    earlier_events: tuple[str, ...] = ()
    """The files of the days that `between` has cut off the start. They show which orders came before."""
    links: str | None = None
    """The file that gives each linked id's person. See links.py."""
    links_digest: str | None = None
    """Set once a plan has pinned them."""

    @classmethod
    def read(cls, ws: Workspace, every_day: bool = False, later_events: bool = False) -> Self:
        """The log up to its last day with searches, which is where a held-out window must end.

        With `later_events` it goes on to the last day with events, and with `every_day`, to the last with any row.
        """
        days, sessions, robots = by_day(ws, DAY), by_day(ws, SESSIONS), by_day(ws, ROBOTS)
        ready = sorted(days.keys() & sessions.keys() & robots.keys())
        assembled = {day: days[day] for day in ready}
        last = max(ready, default=None) if every_day else file_versions.today(assembled, later_events)
        today = last or date.min
        covered = health.covered_days(ws, days)
        stored = []
        for day in (day for day in ready if day <= today):
            trailing = day == today or day + timedelta(1) not in ready
            urls = {
                file.removesuffix(".parquet"): f"{manifest.folder}/{file}"
                for manifest in (sessions[day], robots[day])
                for file in manifest.files
            }
            if robots[day].facts.events and "events" in days[day].facts:
                urls["events"] = f"{days[day].folder}/events.parquet"
            counts, covers = robots[day].facts.counts(trailing), day in covered
            searches = sum(one.people_searches for one in counts)
            of_searches = [day, trailing, sessions[day].facts.searches_from, [one.digest for one in counts]]
            of_all = [trailing, covers, sessions[day].fingerprint, robots[day].fingerprint]
            events = days[day].facts["events"].rows if "events" in urls else 0
            stored.append(
                Day(
                    day,
                    urls,
                    trailing,
                    covers,
                    searches,
                    fingerprint(of_searches),
                    fingerprint(of_all),
                    events,
                )
            )
        catalogs = {name: one for name in configured(ws, CATALOGS) if (one := ws.manifest(CATALOG.at(name)))}
        urls = {name: f"{one.folder}/{name}.parquet" for name, one in catalogs.items() if one.facts.rows}
        digests = {name: one.facts.digest for name, one in catalogs.items()}
        links = f"{catalogs['identities'].folder}/links.parquet" if "identities" in urls else None
        return cls(
            ws.location, tuple(stored), urls, fingerprint(digests), suppression.digest(ws), links=links
        )

    def to_json(self) -> dict[str, Any]:
        kept = {name: value for name, value in asdict(self).items() if name != "location"}
        return json.loads(to_json(kept))

    def between(self, first: date | None, last: date | None) -> Self:
        """The whole sessions stored under these days. Each is stored under the day on which it closes."""
        kept = (day for day in self.stored if (first or date.min) <= day.day <= (last or date.max))
        earlier = (day.urls.get("events") for day in self.stored if day.day < (first or date.min))
        return replace(
            self, stored=tuple(kept), earlier_events=(*self.earlier_events, *filter(None, earlier))
        )

    @property
    def days(self) -> list[date]:
        return [day.day for day in self.stored]

    @property
    def covered_days(self) -> list[date]:
        return [day.day for day in self.stored if day.covered]

    @property
    def searches(self) -> int:
        """Those that people made, leaving out robots."""
        return sum(day.searches for day in self.stored)

    @property
    def size(self) -> int:
        """In searches, with each event counted for the memory that it takes."""
        return self.searches + sum(day.events for day in self.stored) // EVENTS_A_SEARCH

    def shards(self, ws: Workspace, bytes_a_search: int) -> int:
        """How many shards a stage needs to fit in a task's memory, if it takes this much a search."""
        per_shard = min(ws.settings.task_memory // bytes_a_search, ws.settings.max_shard_searches)
        return min(BUCKETS, max(1, math.ceil(self.size / per_shard)))

    @property
    def has_ads(self) -> bool:
        return any("impressions" in day.urls for day in self.stored)

    @property
    def has_events(self) -> bool:
        return any("events" in day.urls for day in self.stored)

    @property
    def searches_fingerprint(self) -> str:
        days = [day.searches_fingerprint for day in self.stored]
        return fingerprint([self.suppression, *days, *filter(None, [self.links_digest])])

    @property
    def fingerprint(self) -> str:
        return fingerprint(
            [self.suppression, self.catalogs_fingerprint, *(day.fingerprint for day in self.stored)]
        )

    def attach(self, con: "Connection", shard: int = 0, shards: int = 1) -> None:
        """Create the views `people_searches`, `people_impressions` and `people_events`, and one a catalog.

        In the first three, `user_id` is the person's key, and a shard has all the rows of its people.
        """
        self._attach(con, *shard_filter(shard, shards))

    def attach_user(self, con: "Connection", user_id: str) -> str:
        """The same views, quick for one person: they hold that person's rows and a few others'. Returns the key."""
        from interest_tasks.storage.database import query

        self.attach_links(con)
        [(key, bucket, devices)] = query(con, "sessions/links/buckets", user_id=user_id).fetchall()
        self._attach(con, bucket, bucket, f"bucket IN ({', '.join(map(str, devices))})")
        return key

    def attach_links(self, con: "Connection") -> None:
        """Create the view `links`, which sql/ingest/people/links.sql describes."""
        view_select(con, "links", self._scan([self.links], COLUMNS["links"]))

    def _attach(self, con: "Connection", first: int, last: int, stored: str = "true") -> None:
        """The people whose keys are in these buckets, from the rows for which `stored` holds."""
        own = f"BETWEEN {first} AND {last}"

        def by_person(rows: str) -> str:
            if self.links:
                moved = (
                    f"SELECT user_id AS device, key, key_bucket FROM ({self._scan([self.links], COLUMNS['links'])}) "
                    f"WHERE user_id <> key AND (bucket {own} OR key_bucket {own})"
                )
                rows = (
                    "SELECT own.* REPLACE (coalesce(key, user_id) AS user_id, coalesce(key_bucket, bucket) AS bucket) "
                    f"FROM (FROM ({rows}) WHERE {stored}) AS own LEFT JOIN ({moved}) ON user_id = device"
                )
            return f"FROM ({rows}) WHERE bucket {own}"

        for name in ("searches", "impressions"):
            columns = [column for column in COLUMNS[name] if column not in ("open_on", "all_day")]
            rows = f"FROM ({self.select(name)}) ANTI JOIN ({self.select('robots')}) USING (session_id)"
            view_select(con, f"people_{name}", by_person(pick(columns, rows)))
        events = by_person(f"FROM ({self.select_events()}) WHERE bot_rule IS NULL")
        view_select(con, "people_events", f"SELECT * EXCLUDE (bot_rule) {events}")
        self.attach_links(con)
        for name in CATALOGS:
            fields = tuple(field for field in KINDS[name].fields if field != "linked_at")
            view_select(con, name, self._scan([self.catalogs.get(name)], fields))

    def select(self, name: str) -> str:
        """A SELECT of one of the files in `COLUMNS` over all days. A session that spans midnight comes once."""
        urls = [day.urls.get(name) for day in self.stored]
        trailing = "".join(f" OR open_on = {literal(day.day)}" for day in self.stored if day.trailing)
        return f"{self._scan(urls, COLUMNS[name])} WHERE open_on IS NULL{trailing}"

    def select_events(self) -> str:
        """A SELECT of the events, with `bucket` and `bot_rule`. An order that was sent again comes once."""
        return self._of_events(
            "sessions/events",
            event_robots=self._scan(
                (day.urls.get("event_robots") for day in self.stored), COLUMNS["event_robots"]
            ),
            linked_ids=self._scan([self.links], COLUMNS["links"]),
        )

    def select_repeats(self) -> str:
        """A SELECT of the stored purchases that only repeat an order of the days that `between` has cut off."""
        return self._of_events("sessions/expired_repeats", counted_events=self.select_events())

    def _of_events(self, name: str, **inputs: str) -> str:
        from interest_tasks.storage.database import sql  # DuckDB loads only when there is work.

        stored = self._scan((day.urls.get("events") for day in self.stored), COLUMNS["events"])
        earlier = self._scan(self.earlier_events, COLUMNS["events"])
        return with_inputs(sql(name), stored_events=stored, earlier_events=earlier, **inputs)

    def _scan(self, urls: Iterable[str | None], columns: tuple[str, ...]) -> str:
        return scan([posixpath.join(self.location, url) for url in urls if url], columns)
