"""Features for some searches: one code path for training, for stored days and for a live session."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pyarrow as pa

from interest_tasks.clicks import artifacts, model_files
from interest_tasks.clicks.feature_list import FEATURES
from interest_tasks.clicks.features import context, searches
from interest_tasks.clicks.plan import PARTS, Plan
from interest_tasks.clicks.topics.topics import Topics
from interest_tasks.storage import database
from interest_tasks.storage.artifacts import Facts, Manifest
from interest_tasks.storage.database import Connection
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Extractor:
    topics: Topics
    base_rate: float
    stand_ins: bool
    """Whether keywords stand in for ad categories, which the log lacks."""
    language: str

    @classmethod
    def open(cls, ws: Workspace, plan: Plan) -> Self:
        manifest = ws.require(artifacts.CONTEXT.at(plan.name))
        stand_ins = "categories" in manifest.facts.lacking
        return cls(
            model_files.load(ws, manifest), manifest.facts.base_rate, stand_ins, plan.settings.language
        )

    def extract(self, con: Connection) -> pa.Table:
        """A row for each search in `chosen`, which holds whole sessions, each in order of time.

        Call `searches.load` and `context.attach` on the connection first.
        """
        tables = [
            database.query(con, "clicks/features/session_features").to_arrow_table(),
            database.query(
                con, "clicks/features/history_features", base_rate=self.base_rate
            ).to_arrow_table(),
        ]
        columns = {name: _as_float32(name, table[name]) for table in tables for name in table.column_names}
        return pa.table(
            columns | self.topics.features(*searches.topic_inputs(con, self.language, self.stand_ins))
        )


def features(ws: Workspace, name: str, shard: int) -> Manifest[Facts]:
    plan = Plan.open(ws, name)
    return ws.commit(artifacts.FEATURES.at(plan.name, shard), name, _write, ws, plan, shard)


def read_shard(
    ws: Workspace, plan: Plan, shard: int, part: str, columns: list[str] | None = None
) -> pa.Table:
    return database.read_parquet(
        ws, ws.require(artifacts.FEATURES.at(plan.name, shard)), f"{part}.parquet", columns
    )


def read(ws: Workspace, plan: Plan, part: str, columns: list[str] | None = None) -> pa.Table:
    """The training or validation sample, in an order that does not depend on the shards."""
    return pa.concat_tables(read_shard(ws, plan, shard, part, columns) for shard in range(plan.shards))


def _write(folder: Path, ws: Workspace, plan: Plan, shard: int) -> Facts:
    extractor = Extractor.open(ws, plan)
    with database.connect(ws) as con:
        context.attach(ws, con, plan)
        searches.load_shard(con, plan, shard)
        database.create_table(con, "chosen", "clicks/features/chosen")
        parts = con.table("chosen").order("search").select("part").fetchnumpy()["part"]
        table = extractor.extract(con)
    for part in PARTS:
        database.write_table(folder / f"{part}.parquet", table.filter(parts == part))
    log.info("Computed features of %d searches in shard %d of %d", len(table), shard + 1, plan.shards)
    return Facts()


def _as_float32(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    if name not in FEATURES or name == "step":
        return column
    return column.cast(pa.list_(pa.float32()) if pa.types.is_list(column.type) else pa.float32(), safe=False)
