"""Write a simulated log and its truth to a folder, local or on an object store."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any, Literal

import fsspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from interest_tasks.errors import UserError
from interest_tasks.simulate import truth
from interest_tasks.simulate.scenario import DEMO, Scenario
from interest_tasks.simulate.shop import Shop
from interest_tasks.simulate.world import World

log = logging.getLogger(__name__)

Format = Literal["csv", "parquet"]
_SOURCES = ("searches", "impressions", "ads", "categories")
_SHOP_SOURCES = ("events", "items", "identities")
_TEXT = pa.string()
_EVENT = [("search_id", _TEXT), ("user_id", _TEXT), ("ts", pa.timestamp("s"))]
_SCHEMAS = {
    "searches": pa.schema([*_EVENT, ("query", _TEXT), ("location", _TEXT), ("page", pa.int64())]),
    "impressions": pa.schema([*_EVENT, ("ad_id", _TEXT), ("position", pa.int64()), ("clicked", pa.bool_())]),
    "events": pa.schema(
        [
            *_EVENT[1:],
            ("event", _TEXT),
            ("item_id", _TEXT),
            _EVENT[0],
            ("value", pa.float64()),
            ("order_id", _TEXT),
        ]
    ),
}
_TRUE_SEARCHES = pa.schema([("search_id", _TEXT), ("interest", _TEXT), ("own", pa.bool_())])


def simulate(
    folder: str | Path, scenario: Scenario = DEMO, *, format: Format = "csv", daily: bool = False
) -> dict[str, str]:
    """Write the sources and `truth/*.parquet`, and return each source's path or glob.

    Searches, impressions and events go in one file each, or with `daily` in `searches/2026-01-05.csv` and so on.
    Memory holds the users and one day's rows.
    """
    sources = _SOURCES + _SHOP_SOURCES if scenario.events else _SOURCES
    root = _unused(folder, sources)
    world = World(scenario)
    shop = Shop(world) if scenario.events else None
    with ExitStack() as whole_log:
        true_searches = whole_log.enter_context(_writer(f"{root}/truth/searches.parquet", _TRUE_SEARCHES))
        writers = {}
        for number, tables in enumerate(_days(world, shop)):
            day = scenario.start + timedelta(number)
            true_searches.write_table(tables["searches"].select(_TRUE_SEARCHES.names))
            for source, table in tables.items():
                schema = _SCHEMAS[source]
                rows = table.select(schema.names)
                if daily:
                    _write(f"{root}/{source}/{day}.{format}", rows)
                    continue
                if source not in writers:
                    writers[source] = whole_log.enter_context(_writer(f"{root}/{source}.{format}", schema))
                writers[source].write_table(rows)
            if (number + 1) % 10 == 0 or number + 1 == scenario.days:
                log.info(
                    "Simulated %d of %d days: %d searches", number + 1, scenario.days, world.searches_made
                )

    ads = world.ads.table
    categories = ads.group_by(["domain", "category"]).aggregate([]).sort_by("domain")
    _write(f"{root}/ads.{format}", ads.select(["ad_id", "keywords", "domain", "campaign"]))
    _write(f"{root}/categories.{format}", categories)
    if shop:
        _write(f"{root}/items.{format}", shop.items.table.drop_columns("interest").sort_by("item_id"))
        _write(f"{root}/identities.{format}", shop.identities())
    for name, table in truth.tables(world, shop).items():
        _write(f"{root}/truth/{name}.parquet", table)
    return {name: f"{root}/{name}{'/*' if daily and name in _SCHEMAS else ''}.{format}" for name in sources}


def _days(world: World, shop: Shop | None) -> Iterator[dict[str, pa.Table]]:
    """Each day's rows in time order. What a session does after midnight is kept for the next day."""
    true_searches = pa.unify_schemas([_SCHEMAS["searches"], _TRUE_SEARCHES])
    schemas = _SCHEMAS | {"searches": true_searches}
    waiting = {source: schema.empty_table() for source, schema in schemas.items()}
    for number in range(world.scenario.days):
        midnight = datetime.combine(world.scenario.start + timedelta(number + 1), time())
        batches = list(world.batches(number))
        made = {"searches": [batch[0] for batch in batches], "impressions": [batch[1] for batch in batches]}
        if shop:
            made["events"] = shop.events(number, made["searches"])
        today = {}
        for source, tables in made.items():
            new = (table.select(schemas[source].names) for table in tables)
            rows = pa.concat_tables([waiting[source], *new]).combine_chunks().sort_by("ts")
            before = pc.sum(pc.less(rows["ts"], midnight), min_count=0).as_py()
            today[source], waiting[source] = rows[:before], rows[before:]
        yield today


def _unused(folder: str | Path, sources: tuple[str, ...]) -> str:
    """The folder's address. Real logs have the same names as ours, so nothing is ever overwritten."""
    try:
        fs, path = fsspec.core.url_to_fs(str(folder))
    except (ImportError, ValueError) as error:
        raise UserError(f"Cannot open {folder}: {error}") from None
    names = [entry.rstrip("/").rpartition("/")[2] for entry in fs.ls(path, False)] if fs.exists(path) else []
    if taken := sorted(name for name in names if name.partition(".")[0] in (*sources, "truth")):
        raise UserError(f"{folder} already holds {taken[0]}. Simulate into an empty folder.")
    return path if "file" in fs.protocol else fs.unstrip_protocol(path)


@contextmanager
def _writer(url: str, schema: pa.Schema) -> Iterator[Any]:
    kind = pyarrow.csv.CSVWriter if url.endswith(".csv") else pyarrow.parquet.ParquetWriter
    with fsspec.open(url, "wb", expand=False) as file, kind(file, schema) as writer:
        yield writer


def _write(url: str, table: pa.Table) -> None:
    with _writer(url, table.schema) as writer:
        writer.write_table(table)
