"""From the views `catalogue` and `leads` to the table `item_verdicts`, for any labels."""

from collections.abc import Callable, Iterator

import pyarrow as pa
from duckdb import DuckDBPyRelation

from interest_tasks import ragged
from interest_tasks.interests import parameters
from interest_tasks.interests.items import titles
from interest_tasks.interests.meaning.judge import Judge
from interest_tasks.storage import database, scratch
from interest_tasks.storage.database import Connection

ROWS_AT_ONCE = 20_000
_QUERY_VERDICTS = pa.schema(
    {"query": pa.string(), "label_id": pa.string(), "strength": pa.float32(), "on_topic": pa.bool_()}
)


def create(con: Connection, judge: Judge) -> None:
    """One row is an item and a label that it is close to. Only a rare item's rows have a `user_id`."""
    ids = pa.array([label.label_id for label in judge.labels])
    links = titles.lineage(judge.labels).tocoo()
    con.register("lineage", pa.table({"label_id": ids.take(links.row), "above": ids.take(links.col)}))

    def judge_queries(batch: pa.RecordBatch) -> pa.Table:
        found = judge.judge(batch["query"])
        query = batch["query"].take(ragged.owners(found.offsets))
        columns = [query, ids.take(found.label), titles.strength(found), found.on_topic]
        return pa.table(columns, schema=_QUERY_VERDICTS)

    queries = con.table("leads").select("query").distinct()
    derive(con, "query_verdicts", _QUERY_VERDICTS, queries, judge_queries)
    derive(
        con, "title_verdicts", titles.SCHEMA, con.table("catalogue"), lambda x: titles.judge_items(judge, x)
    )
    database.create_table(
        con,
        "lead_verdicts",
        "interests/profiles/items/lead_verdicts",
        share=parameters.ITEM_SHARE,
        least_people=parameters.ITEM_VOTERS,
        common=parameters.MIN_PEOPLE,
        most_people=parameters.MAX_VOTERS,
        faintest=parameters.FAINTEST_ITEM,
    )
    database.create_table(
        con,
        "catalogue_verdicts",
        "interests/profiles/items/catalogue_verdicts",
        thing=parameters.THING_SHARE,
        view_weight=parameters.CATALOGUE_VIEW,
    )
    database.create_view(con, "item_verdicts", "interests/profiles/items/item_verdicts")


def derive(
    con: Connection,
    table: str,
    schema: pa.Schema,
    rows: DuckDBPyRelation,
    work: Callable[[pa.RecordBatch], pa.Table | pa.RecordBatch],
) -> None:
    """Make a table of what Python finds for each batch of rows. A connection cannot read and write at once."""
    with scratch.folder() as folder:
        with database.parquet_writer(folder / "rows.parquet", schema) as file:
            for batch in batches(rows):
                file.write(work(batch))
        con.read_parquet(str(folder / "rows.parquet")).create(table)


def batches(rows: DuckDBPyRelation) -> Iterator[pa.RecordBatch]:
    return iter(rows.to_arrow_reader(ROWS_AT_ONCE))
