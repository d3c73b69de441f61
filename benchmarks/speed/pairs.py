"""From search files to pair counts, against PySpark and Polars."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.harness import cpu_seconds, measure
from benchmarks.peers import polars_pairs, spark_pairs
from benchmarks.speed.row import Row
from interest_tasks.interests.artifacts import DPMI
from interest_tasks.interests.plan import Plan, plan_build
from interest_tasks.interests.terms import count_pairs, dpmi
from interest_tasks.interests.terms.vocabulary import Vocabulary
from interest_tasks.sessions.refresh import refresh
from interest_tasks.stages import each_shard
from interest_tasks.storage import database
from interest_tasks.storage.workspace import Workspace

# We keep the terms that two people used, and the pairs seen often enough to fit under the cap.
_DIFFERENCES = """
WITH theirs AS (
    SELECT greatest(a.id, b.id) AS rarer, least(a.id, b.id) AS commoner, sessions
    FROM their_pairs
    JOIN their_ids AS a ON their_pairs.a = a.their_id
    JOIN their_ids AS b ON their_pairs.b = b.their_id
    WHERE sessions >= $least
)
SELECT count(*), count_if(theirs.sessions IS DISTINCT FROM ours.sessions)
FROM ours FULL JOIN theirs USING (rarer, commoner)
"""


def compare(ws: Workspace, searches: str, scratch: Path, memory_gb: int) -> list[Row]:
    ours = measure(_ours, ws).cpu_seconds
    plan = plan_build(ws)
    task = (searches, plan.as_of, plan.settings.themes.max_session_terms)

    def row(peer: str, theirs: float, target: float, folder: Path) -> Row:
        total, different = _differences(ws, plan, folder)
        evidence = f"{different:,} of {total:,} pair counts differ"
        return Row("Sessions and pair counts", peer, ours, theirs, target, not different, evidence)

    polars = measure(polars_pairs.count_pairs, *task, scratch / "polars").cpu_seconds
    with spark_pairs.session(scratch / "spark", memory_gb) as session:
        start = cpu_seconds()
        spark_pairs.count_pairs(session, *task, scratch / "spark")
        spark = cpu_seconds() - start
    return [
        row("PySpark, local", spark, 5, scratch / "spark"),
        row("Polars, streaming", polars, 0.67, scratch / "polars"),
    ]


def _ours(ws: Workspace) -> None:
    refresh(ws)
    plan = plan_build(ws)
    each_shard(count_pairs.count_pairs, ws, plan)
    dpmi.dpmi(ws, plan.name)


def _differences(ws: Workspace, plan: Plan, scratch: Path) -> tuple[int, int]:
    vocabulary = Vocabulary(ws, plan)
    ids = vocabulary.ids(pq.read_table(scratch / "terms.parquet")["term"].to_pylist())
    with database.connect() as con:
        con.register("ours", vocabulary.pairs())
        con.register("their_terms", pa.table({"their_id": np.arange(len(ids)), "id": ids}))
        con.table("their_terms").filter(f"id < {len(vocabulary)}").create_view("their_ids")
        con.read_parquet(f"{scratch}/pairs/*.parquet").create_view("their_pairs")
        least = ws.require(DPMI.at(plan.corpus)).facts.min_pair_sessions
        return con.execute(_DIFFERENCES, {"least": least}).fetchall()[0]
