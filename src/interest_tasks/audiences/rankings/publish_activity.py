"""What users searched for, from where, and what they viewed, carted and bought: the files that rules read.

Each is sorted by `topic`, so a rule reads only its own row groups. Each row has the `user_id` by which erasure finds
it, and the `day` by which it expires.

Searches are indexed a month at a time, and by device. So a month stays as it is when a day is added to another, when
labels change, and when devices are linked. A publication only says whose each device is.
"""

import time
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.audiences.artifacts import MONTH, ActivityFacts, MonthFacts
from interest_tasks.interests.model import Model
from interest_tasks.interests.parameters import MIN_PEOPLE
from interest_tasks.sessions.snapshot import Log
from interest_tasks.storage import database
from interest_tasks.storage.artifacts import Manifest, fingerprint
from interest_tasks.storage.database import Connection
from interest_tasks.storage.workspace import Workspace

Months = list[Manifest[MonthFacts]]

SEARCHES_AT_ONCE = 1_000_000
MAX_PLACES = 200
GRACE_SECONDS = 3600
"""A month that no publication has yet may belong to one that is being written."""
_WORDS = pa.schema(
    {"topic": pa.string(), "user_id": pa.string(), "device": pa.uint64()}
    | {"day": pa.date32(), "search": pa.int64()}
)


def index_months(ws: Workspace, log: Log, model: Model) -> Months:
    """Oldest first. Only those that are new or have changed take any work."""
    words, months = fingerprint([model.language, model.sensitive_keys]), []
    for _, group in groupby(log.stored, lambda one: one.day.replace(day=1)):
        days = tuple(group)
        # Paths, not fingerprints: a day that expired and was loaded again has lost its rows in the old index.
        inputs = [words, [(one.urls.get("searches"), one.urls.get("robots"), one.trailing) for one in days]]
        month = Log(log.location, days, {}, "", log.suppression)
        months.append(ws.commit(MONTH.at(fingerprint(inputs)), inputs, _index_month, ws, month, model))
    return months


def prune_months(ws: Workspace) -> None:
    """Delete those that no publication borrows."""
    borrowed = {path for one in ws.manifests("publications") for path in one.borrowed}
    for month in ws.manifests(MONTH):
        if borrowed.isdisjoint(month.paths) and time.time() - month.written_at > GRACE_SECONDS:
            ws.remove(month.key)


def _index_month(folder: Path, ws: Workspace, month: Log, model: Model) -> MonthFacts:
    with database.connect(ws) as con:
        month.attach(con)
        return write_month(folder, con, month.days[0], model.language, model.sensitive_keys)


def write_month(
    folder: Path, con: Connection, first_day: date, language: str, sensitive: Sequence[str]
) -> MonthFacts:
    """From the view `people_searches`. A search that holds one of the `sensitive` keys gives no words at all."""
    with database.parquet_writer(folder / "words.parquet", _WORDS, statistics=True) as file:
        for words in _searched_words(con, first_day, language, sensitive):
            file.write_table(words, database.ROW_GROUP)
    located = database.write_parquet(con, folder / "places.parquet", "audiences/activity/places")
    return MonthFacts(located=located > 0)


def write_activity(
    folder: Path, ws: Workspace, con: Connection, as_of: date, months: Months
) -> ActivityFacts:
    """From the folder's `users.parquet` and the views `links`, `people_events` and `item_labels`."""
    database.view_parquet(con, "numbered_users", [str(folder / "users.parquet")])
    database.write_parquet(con, folder / "devices.parquet", "audiences/activity/devices")
    database.write_parquet(con, folder / "events.parquet", "audiences/activity/events", today=as_of)
    places = []
    if located := [ws.url(month, "places.parquet") for month in months if month.facts.located]:
        database.view_parquet(con, "devices", [str(folder / "devices.parquet")])
        database.view_parquet(con, "places", located[-2:])
        common = database.query(con, "audiences/activity/common_places", people=MIN_PEOPLE, most=MAX_PLACES)
        places = [place for (place,) in common.fetchall()]
    events = [event for (event,) in database.query(con, "audiences/activity/event_kinds").fetchall()]
    return ActivityFacts(located=bool(located), places=places, events=events)


def _searched_words(
    con: Connection, first_day: date, language: str, sensitive: Sequence[str]
) -> Iterator[pa.Table]:
    """Each search's distinct words. Searches are numbered, so that a rule can ask for several words in one.

    Each batch is sorted by itself. A rule then reads a row group of each, which costs far less than one sort of all.
    """
    from interest_tasks.interests.keywords import harmless_words  # Slow to import.

    done = first_day.toordinal() << 40  # No two months share a number.
    for batch in database.query(con, "audiences/activity/searches").to_arrow_reader(SEARCHES_AT_ONCE):
        row, word = harmless_words(batch["query"], language, sensitive)
        coded = pc.utf8_lower(word).dictionary_encode()
        rank = pc.rank(coded.dictionary).to_numpy()[coded.indices.to_numpy()]
        order = np.sort(rank << 32 | np.arange(len(rank), dtype=np.uint64)).astype(np.uint32)
        own = batch.select(["user_id", "device", "day"]).take(row[order]).columns
        topic = coded.dictionary.take(coded.indices.take(order))
        yield pa.table([topic, *own, row[order].astype(np.int64) + done], schema=_WORDS)
        done += len(batch)
