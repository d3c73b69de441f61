"""A workspace with any number of users, made by copying those of the small simulated log.

The log is built and trained on as usual. Then the publication and the ad model's histories are committed again with
copies of each user, who have that user's labels and last few searches. Everyone's counts stay those of the log.
"""

import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.harness import workspace
from interest_tasks import pipeline, save
from interest_tasks.audiences.artifacts import MEMBERS, MemberFacts
from interest_tasks.audiences.rankings import publication
from interest_tasks.clicks.ads.store import Store, latest_counts, timeline_file
from interest_tasks.clicks.artifacts import LATEST_AD_COUNTS, AdCounts
from interest_tasks.clicks.views import latest
from interest_tasks.simulate.logs import simulate
from interest_tasks.simulate.scenario import SMALL
from interest_tasks.storage import database
from interest_tasks.storage.workspace import Workspace

AUDIENCES = 50
COPIED_SEARCHES = 3
_COPIES_A_SHARD = 100


def build(folder: Path) -> Workspace:
    ws = workspace(folder / "workspace", simulate(folder / "log", SMALL), holdout_days=7)
    pipeline.run(ws)
    pipeline.train_click_model(ws, ["guess"], force=True)  # The ad model is trained whichever is named.
    return ws


def multiply(ws: Workspace, users: int) -> None:
    published, version = publication.load(ws), latest(ws)
    assert version
    copies = -(-users // published.today.facts.users)
    names = [label.label for label in published.labels.values()]
    for number in range(AUDIENCES):
        first, second = names[number % len(names)], names[(7 * number + 3) % len(names)]
        save(ws, f"Audience {number}", f'"{first}" OR "{second}"', control_share=0.1 * (number % 2))
    ws.commit(MEMBERS.at(published.plan_name), copies, _write_members, published, copies)
    store = Store.open(ws, latest_counts(ws, version.facts.plan))
    ws.commit(LATEST_AD_COUNTS.at(version.facts.plan), copies, _write_histories, store, copies)


def _write_members(out: Path, published: publication.Publication, copies: int) -> MemberFacts:
    shutil.copytree(published.ws.url(published.today, ""), out, dirs_exist_ok=True)
    facts = published.today.facts
    with database.connect() as con:
        for name in ("users.parquet", "rankings.parquet"):
            con.sql(
                """
                SELECT * EXCLUDE (n, file_row_number) REPLACE (
                    if(n = 0, user_id, user_id || '~' || n) AS user_id,
                    (user_number * $copies + n)::INT AS user_number
                )
                FROM read_parquet($file, file_row_number = true), range($copies) AS t (n)
                ORDER BY file_row_number, n
                """,
                params={"file": published.ws.url(published.today, name), "copies": copies},
            ).write_parquet(str(out / name))
    return facts.model_copy(update={"users": facts.users * copies, "pairs": facts.pairs * copies})


def _write_histories(out: Path, store: Store, copies: int) -> AdCounts:
    shutil.copytree(store.ws.url(store.manifest, ""), out, dirs_exist_ok=True)
    shards = store.manifest.facts.shards
    searches = pa.concat_tables(map(store.table, range(shards)))
    owners = searches["user_id"].to_pandas()
    last = searches.take(owners.groupby(owners).tail(COPIED_SEARCHES).index.to_numpy())
    for first in range(1, copies, _COPIES_A_SHARD):
        numbers = range(first, min(first + _COPIES_A_SHARD, copies))
        ids = pa.array([f"{user}~{n}" for n in numbers for user in last["user_id"].to_pylist()])
        rows = last.take(np.tile(np.arange(len(last)), len(numbers))).drop_columns("user_id")
        pq.write_table(rows.append_column("user_id", ids), out / timeline_file(shards))
        shards += 1
    return store.manifest.facts.model_copy(update={"shards": shards})
