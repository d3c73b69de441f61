"""Sessions and pair counts on Polars' streaming engine.

Like the Spark peer, it validates nothing, drops no duplicates, looks for no robots and stores no sessions.
"""

from datetime import date
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.peers.terms import GAP, last_second, numbered_terms


def count_pairs(searches: str, until: date, max_terms: int, target: Path) -> None:
    """Write how many sessions hold each pair of terms, among those that close by the end of `until`."""
    is_csv = searches.endswith(".csv")
    files = (
        pl.scan_csv(searches, schema_overrides={"ts": pl.Datetime}) if is_csv else pl.scan_parquet(searches)
    )
    user, second = pl.col("user_id"), pl.col("second")
    opens = ((user != user.shift()) | (second.diff() > GAP)).fill_null(True)
    rows = (
        files.select(user.hash(), pl.col("ts").dt.epoch("s").alias("second"), "query")
        .filter(second <= last_second(until) + GAP)
        .sort("user_id", "second")
        .with_columns(session=opens.cum_sum())
        .filter(second.max().over("session") <= last_second(until))
        .select("session", word=pl.col("query").str.split(" "))
        .explode("word")
        .collect(engine="streaming")
    )
    terms, lookup = numbered_terms(rows["word"].unique().to_arrow().cast(pa.string()))
    held = (
        rows.lazy()
        .join(pl.DataFrame(lookup).lazy(), on="word")
        .select("session", a="term")
        .unique()
        .sort("session", "a")
        .with_row_index("at")
        .filter(pl.col("at") - pl.col("at").min().over("session") < max_terms)
        .drop("at")
        .collect(engine="streaming")
        .lazy()
    )
    (target / "pairs").mkdir(parents=True)
    (
        held.join(held.rename({"a": "b"}), on="session")
        .filter(pl.col("a") < pl.col("b"))
        .group_by("a", "b")
        .len("sessions")
        .sink_parquet(target / "pairs/all.parquet", engine="streaming")
    )
    pq.write_table(terms, target / "terms.parquet")
