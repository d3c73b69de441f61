"""What the docs say that a workspace holds, in sets and lists. It shares no code with the product."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from tests.lifecycle.searches import Row
from tests.lifecycle.shop import KIOSK, Event, Link

ROTATED = "late.csv"
"""It is appended to and rotated, and so never loses a row."""
ROLLING = "export.csv"
"""It is written again with the last few days."""
BULK = 40
"""A day with fewer rows holds only strays."""


@dataclass
class Model:
    read: dict = field(default_factory=dict)
    """Each file's content when it was last read."""
    loaded: dict = field(default_factory=dict)
    """Each file's rows in the workspace."""
    dropped_files: set = field(default_factory=set)
    dropped_rows: dict = field(default_factory=dict)
    """For each file, what it held at each drop. Those rows stay out if it goes back to them."""
    dropped_days: dict = field(default_factory=dict)
    """For each day, every file's rows of it as they were when it was dropped."""
    links: set = field(default_factory=set)
    forgotten: set = field(default_factory=set)
    """Device ids, customer ids and e-mail addresses."""
    claimed: set = field(default_factory=set)
    """Forgotten devices whose owners were known."""
    retention: int | None = None
    kept_from: date = date.min
    """Earlier rows have been past retention at some time, so they may be missing."""
    edits: set = field(default_factory=set)
    saved: dict = field(default_factory=dict)
    """Each segment's labels, of which a member has any."""
    held: bool = False

    def ingest(self, files):
        self.links = {row for rows in files.values() for row in rows if isinstance(row, Link)}
        self.forget()
        for name, rows in files.items():
            if rows != self.read.get(name) and not isinstance(rows[0], Link):
                replaced_from = {ROTATED: datetime.max, ROLLING: min(rows).ts}.get(name, datetime.min)
                self.loaded[name] = {
                    row for row in self.loaded.get(name, ()) if row.ts < replaced_from
                } | set(rows)
                self.read[name] = rows
                self.dropped_files.discard(name)
                if rows in self.dropped_rows.get(name, ()):
                    self.drop_file(name, rows)
        self.pass_retention()

    def person(self, *ids):
        """All the ids and addresses that links lead to from these."""
        found = set(ids)
        links = [link[1:] if link.user_id in self.forgotten else link for link in self.links]
        while more := {one for link in links if found & set(link) for one in link} - found - {KIOSK}:
            found |= more
        return frozenset(found)

    def forget(self, *ids):
        """A later link reaches a forgotten customer's device, and the first and only owner of a forgotten device."""
        before, owners = set(self.forgotten), Counter(link.user_id for link in self.links)
        self.forgotten |= self.person(*ids)
        for link in [*self.links] * len(self.links):
            leads_on = owners[link.user_id] == 1 and link.user_id not in self.claimed
            if self.forgotten & set(link if leads_on else link[1:]):
                self.forgotten |= set(link) - {KIOSK}
        if ids or self.forgotten != before:
            self.claimed |= self.forgotten & owners.keys()

    def pass_retention(self):
        """A thin day just after the last full one may count as the log's last."""
        if self.retention:
            near = self.full_days()[-1] + timedelta(7)
            last = max(row.ts.date() for row in self.rows() if row.ts.date() <= near)
            self.kept_from = max(self.kept_from, last - timedelta(self.retention - 1))

    def drop_file(self, name, rows):
        self.loaded[name], self.read[name] = set(), rows
        self.dropped_files.add(name)
        self.dropped_rows.setdefault(name, []).append(rows)

    def restore_file(self, name):
        self.dropped_files.remove(name)
        del self.read[name], self.dropped_rows[name]

    def drop_day(self, day):
        self.dropped_days.setdefault(day, []).extend(_on(day, rows) for rows in self.loaded.values())

    def rows(self, kind=Row):
        return {
            row
            for rows in self.loaded.values()
            for day in {row.ts.date() for row in rows}
            if _on(day, rows) not in self.dropped_days.get(day, ())
            for row in _on(day, rows)
            if isinstance(row, kind) and row.user_id not in self.forgotten
        }

    def events(self):
        """An order counts when it first came."""
        rows = sorted(self.rows(Event), reverse=True)
        return set({row.order_id or row: row for row in rows}.values())

    def full_days(self):
        counts = Counter(row.ts.date() for row in self.rows())
        return sorted(day for day, count in counts.items() if count >= BULK)

    def first_kept(self):
        return self.full_days()[-1] - timedelta(self.retention - 1)


def sessions(rows):
    """Each session's user, start and number of searches."""
    found, last = [], None
    for row in sorted(rows, key=lambda row: (row.user_id, row.ts)):
        if not last or last.user_id != row.user_id or row.ts - last.ts > timedelta(minutes=30):
            found.append([row.user_id, row.ts, 0])
        found[-1][2] += 1
        last = row
    return set(map(tuple, found))


def _on(day, rows):
    return {row for row in rows if row.ts.date() == day}
