"""The log as the tables that every click query reads: `searches`, `keys` and `windows`."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyRelation

from interest_tasks.clicks.plan import Plan
from interest_tasks.interests.keywords import match_tokens
from interest_tasks.storage import database
from interest_tasks.storage.database import Connection
from interest_tasks.text.tokens import tokenise


@dataclass(frozen=True)
class Lexicon:
    """What it takes to read a query or an ad: the log's language, and the labels' keywords."""

    language: str
    keywords: list[str]


def load(con: Connection, days: list[date], lexicon: Lexicon) -> None:
    """Make `searches` and `keys` from the log's views."""
    _tokenise(con, "query_texts", con.table("people_searches").select("query").distinct(), lexicon)
    database.create_table(con, "searches", "clicks/features/searches", days=days)
    database.create_table(con, "keys", "clicks/features/keys")


def load_shard(con: Connection, plan: Plan, shard: int, lexicon: Lexicon) -> None:
    """Make `searches`, `keys` and `windows` for some of a plan's users."""
    plan.log.attach(con, shard, plan.shards)
    load(con, plan.days, lexicon)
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


def topic_inputs(con: Connection, lexicon: Lexicon, stand_ins: bool) -> tuple[pa.Table, pa.Table]:
    """The `chosen` searches and their clicked ads, as `Topics` takes them."""
    _tokenise(con, "ad_texts", database.query(con, "clicks/features/clicked_keywords"), lexicon)
    return (
        database.query(con, "clicks/features/topic_inputs").to_arrow_table(),
        database.query(con, "clicks/features/clicked_ads", stand_ins=stand_ins).to_arrow_table(),
    )


def _tokenise(con: Connection, table: str, rows: DuckDBPyRelation, lexicon: Lexicon) -> None:
    texts = rows.to_arrow_table().column(0)
    tokens = tokenise(texts, lexicon.language)
    found = match_tokens(tokens, [[keyword] for keyword in lexicon.keywords])
    words = _lists(tokens.offsets, tokens.ids, tokens.terms)
    keywords = _lists(found.indptr, found.indices, lexicon.keywords)
    con.register("tokenised", pa.table({"text": texts, "words": words, "keywords": keywords}))
    database.create_table(con, table, "clicks/features/texts")


def _lists(offsets: np.ndarray, ids: np.ndarray, names: list[str]) -> pa.LargeListArray:
    return pa.LargeListArray.from_arrays(offsets, pa.array(names, pa.string()).take(ids))
