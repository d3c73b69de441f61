"""Sessions and pair counts on PySpark in local mode.

It trusts its input: unlike ours, it validates nothing, drops no duplicates, looks for no robots and stores
no sessions.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import pyarrow.parquet as pq
from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as f

from benchmarks.peers.terms import GAP, last_second, numbered_terms
from interest_tasks.threads import CORES


@contextmanager
def session(scratch: Path, memory_gb: int) -> Iterator[SparkSession]:
    """A started and warmed JVM, so that neither is timed."""
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    options: dict = {
        "spark.driver.memory": f"{memory_gb}g",
        "spark.driver.host": "127.0.0.1",
        "spark.local.dir": str(scratch),
        "spark.log.level": "ERROR",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": str(4 * CORES),
        "spark.sql.execution.arrow.pyspark.enabled": "true",
    }
    with SparkSession.builder.master(f"local[{CORES}]").config(map=options).getOrCreate() as spark:
        spark.range(100_000).groupBy(f.col("id") % 7).count().collect()
        yield spark


def count_pairs(spark: SparkSession, searches: str, until: date, max_terms: int, target: Path) -> None:
    """Write how many sessions hold each pair of terms, among those that close by the end of `until`."""
    if searches.endswith(".csv"):
        schema = "search_id STRING, user_id STRING, ts TIMESTAMP, query STRING, location STRING, page INT"
        rows = spark.read.csv(searches, schema, header=True, timestampFormat="yyyy-MM-dd HH:mm:ss")
    else:
        rows = spark.read.parquet(searches)
    second = f.unix_timestamp("ts").alias("second")
    rows = rows.select("user_id", second, f.split("query", " ").alias("words"))
    # Later searches matter only in so far as they keep a session open.
    rows = rows.where(f.col("second") <= last_second(until) + GAP).cache()

    # Python stems each distinct word once.
    words = rows.select(f.explode("words").alias("word")).distinct().toArrow()["word"].combine_chunks()
    terms, numbers = numbered_terms(words)
    lookup = spark.createDataFrame(numbers)

    in_order = Window.partitionBy("user_id").orderBy("second")
    opens = f.coalesce(f.col("second") - f.lag("second").over(in_order) > GAP, f.lit(True)).cast("int")
    sessions = (
        rows.withColumn("session", f.sum(opens).over(in_order))
        .select("user_id", "session", "second", f.explode("words").alias("word"))
        .join(f.broadcast(lookup), "word", "left")
        .groupBy("user_id", "session")
        .agg(f.max("second").alias("ended"), f.sort_array(f.collect_set("term")).alias("terms"))
        .where(f.col("ended") <= last_second(until))
        .select(f.slice("terms", 1, max_terms).alias("terms"))
    )
    (
        sessions.select("terms", f.posexplode("terms").alias("at", "a"))
        .select("a", f.explode(f.slice("terms", f.col("at") + 2, f.lit(max_terms))).alias("b"))
        .groupBy("a", "b")
        .agg(f.count("*").alias("sessions"))
        .write.parquet(str(target / "pairs"))
    )
    pq.write_table(terms, target / "terms.parquet")
    rows.unpersist()
