"""One pass over a plan's events, for the queries that lead to each item and the items that each user opened.

Following links and leaving out repeated orders reads every event, so no shard does that for itself.
"""

from pathlib import Path

import pyarrow as pa

from interest_tasks.interests import parameters
from interest_tasks.interests.plan import Plan
from interest_tasks.sessions.snapshot import BUCKETS
from interest_tasks.storage import database
from interest_tasks.storage.database import Connection

_SQL = "interests/profiles/items"
_ITEM_DAYS = pa.schema(
    {"user_id": pa.string(), "day": pa.date32(), "item_id": pa.string(), "event": pa.string()}
    | {"bucket": pa.int16()}
)


def read_events(con: Connection, plan: Plan, shards: int, folder: Path, item_days: Path) -> None:
    """Write the file `item_days`, and make the view `all_leads`. `folder` is for scratch files."""
    plan.history.attach(con)
    split = {"shards": shards, "buckets": BUCKETS}
    database.write_parts(con, folder / "events", "shard", f"{_SQL}/sharded_events", **split)
    con.execute("CREATE TEMP TABLE voters (item_id VARCHAR, people BIGINT)")
    leads = [folder / f"leads{shard}.parquet" for shard in range(shards)]
    with database.parquet_writer(item_days, _ITEM_DAYS, statistics=True) as file:
        for shard in range(shards):
            plan.history.attach(con, shard, shards)
            if parts := sorted(map(str, folder.glob(f"events/shard={shard}/*"))):
                database.view_parquet(con, "people_events", parts)
            days = database.query(con, "interests/profiles/item_days", first=plan.window_start)
            for batch in days.to_arrow_reader(database.ROW_GROUP):
                file.write_batch(batch.cast(_ITEM_DAYS))
            _write_leads(con, leads[shard])
    con.execute("DROP TABLE all_leads")
    database.view_parquet(con, "all_leads", list(map(str, leads)))


def _write_leads(con: Connection, target: Path) -> None:
    """Of one shard, for the items that earlier shards have left short of voters."""
    most = parameters.MAX_VOTERS
    database.create_table(con, "all_leads", f"{_SQL}/leads", minutes=parameters.LEAD_MINUTES, people=most)
    database.write_parquet(con, target, f"{_SQL}/first_leads", people=most)
    database.view_parquet(con, "new_leads", [str(target)])
    con.table("new_leads").aggregate("item_id, count(DISTINCT user_id)").insert_into("voters")
