"""What users searched for, from where, and what they viewed, carted and bought: the files that rules read.

Each is sorted by `topic`, so a rule reads only its own row groups. Each row has the `user_id` by which erasure finds
it, and the `day` by which it expires.
"""

from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa

from interest_tasks.audiences.artifacts import ActivityFacts
from interest_tasks.interests.parameters import MIN_PEOPLE
from interest_tasks.storage import database, scratch
from interest_tasks.storage.database import Connection

SEARCHES_AT_ONCE = 250_000
MAX_PLACES = 200
_WORDS = pa.schema(
    {"user_id": pa.string(), "user_number": pa.int32(), "day": pa.date32()}
    | {"search": pa.int64(), "word": pa.string()}
)


def write_activity(
    folder: Path, con: Connection, as_of: date, language: str, sensitive: Sequence[str]
) -> ActivityFacts:
    """From the folder's `users.parquet` and the views `people_searches`, `people_events` and `item_labels`.

    A search that holds one of the `sensitive` keys gives no words at all.
    """
    database.view_parquet(con, "numbered_users", [str(folder / "users.parquet")])
    with scratch.folder() as unsorted:
        with database.parquet_writer(unsorted / "words.parquet", _WORDS) as file:
            for words in _searched_words(con, as_of, language, sensitive):
                file.write_table(words)
        database.view_parquet(con, "searched_words", [str(unsorted / "words.parquet")])
        database.write_parquet(con, folder / "words.parquet", "audiences/activity/words")
    located = database.write_parquet(con, folder / "places.parquet", "audiences/activity/places", today=as_of)
    database.write_parquet(con, folder / "events.parquet", "audiences/activity/events", today=as_of)
    database.view_parquet(con, "places", [str(folder / "places.parquet")])
    places = database.query(con, "audiences/activity/common_places", people=MIN_PEOPLE, most=MAX_PLACES)
    return ActivityFacts(
        located=located > 0,
        places=[place for (place,) in places.fetchall()],
        events=[event for (event,) in database.query(con, "audiences/activity/event_kinds").fetchall()],
    )


def _searched_words(
    con: Connection, as_of: date, language: str, sensitive: Sequence[str]
) -> Iterator[pa.Table]:
    """Each search's distinct words. Searches are numbered, so that a rule can ask for several words in one."""
    from interest_tasks.interests.keywords import harmless_words  # Slow to import.

    done = 0
    searches = database.query(con, "audiences/activity/searches", today=as_of)
    for batch in searches.to_arrow_reader(SEARCHES_AT_ONCE):
        row, word = harmless_words(batch["query"], language, sensitive)
        own = batch.select(["user_id", "user_number", "day"]).take(row).columns
        yield pa.table([*own, row.astype(np.int64) + done, word], schema=_WORDS)
        done += len(batch)
