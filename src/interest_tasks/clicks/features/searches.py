"""The log as the tables that every click query reads: `searches`, `keys` and `windows`."""

from datetime import date

import pyarrow as pa
from duckdb import DuckDBPyRelation

from interest_tasks.clicks.plan import Plan
from interest_tasks.storage import database
from interest_tasks.storage.database import Connection
from interest_tasks.text.tokens import tokenise


def load(con: Connection, days: list[date], language: str) -> None:
    """Make `searches` and `keys` from the log's views."""
    _tokenise(con, "query_texts", con.table("people_searches").select("query").distinct(), language)
    database.create_table(con, "searches", "clicks/features/searches", days=days)
    database.create_table(con, "keys", "clicks/features/keys")


def load_shard(con: Connection, plan: Plan, shard: int) -> None:
    """Make `searches`, `keys` and `windows` for some of a plan's users."""
    plan.log.attach(con, shard, plan.shards)
    load(con, plan.days, plan.settings.language)
    database.create_table(
        con,
        "windows",
        "clicks/features/windows",
        validation_from=plan.validation_from,
        test_from=plan.test_from,
        gap_minutes=plan.settings.sessions.gap_minutes,
        train_share=plan.train_share,
        validation_share=plan.validation_share,
    )


def topic_inputs(con: Connection, language: str, stand_ins: bool) -> tuple[pa.Table, pa.Table]:
    """The `chosen` searches and their clicked ads, as `Topics` takes them."""
    _tokenise(con, "ad_texts", database.query(con, "clicks/features/clicked_keywords"), language)
    return (
        database.query(con, "clicks/features/topic_inputs").to_arrow_table(),
        database.query(con, "clicks/features/clicked_ads", stand_ins=stand_ins).to_arrow_table(),
    )


def _tokenise(con: Connection, table: str, rows: DuckDBPyRelation, language: str) -> None:
    texts = rows.to_arrow_table().column(0)
    tokens = tokenise(texts, language)
    words = pa.LargeListArray.from_arrays(
        tokens.offsets, pa.array(tokens.terms, pa.string()).take(tokens.ids)
    )
    con.register("tokenised", pa.table({"text": texts, "words": words}))
    database.create_table(con, table, "clicks/features/texts")
