"""The users that labels and models are learnt from: the same ones however the log was sharded."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks import ragged, threads
from interest_tasks.interests.artifacts import THEMES
from interest_tasks.interests.histories import COLUMNS, Histories
from interest_tasks.interests.plan import Plan
from interest_tasks.sessions.snapshot import BUCKETS, shard_filter
from interest_tasks.storage import database
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.workspace import Workspace

MAX_USER_SEARCHES = 10_000
"""Only a user's latest searches are learnt from, so that no one fills the sample."""


@dataclass(frozen=True)
class Sample:
    histories: Histories
    table: pa.Table
    """Beside `histories`: the columns asked for."""
    share: float

    @classmethod
    def read(cls, ws: Workspace, plan: Plan, width: int, extra: tuple[str, ...] = ()) -> Self:
        wanted = plan.settings.labels.max_training_searches / max(plan.history.searches, 1)
        buckets = min(BUCKETS, math.ceil(BUCKETS * wanted))
        shards = [
            m
            for at, m in enumerate(plan.shard_manifests(ws, THEMES))
            if shard_filter(at, plan.shards)[0] < buckets
        ]
        pieces = threads.each(partial(_read_shard, ws, buckets, [*COLUMNS, *extra]), shards, threads.FEW)
        table = pa.concat_tables(pieces)
        users = table["user_id"].combine_chunks().dictionary_encode()
        offsets = ragged.runs(users.indices.to_numpy())
        offsets, rows = ragged.take(offsets, pc.sort_indices(users.dictionary).to_numpy().astype(int))
        latest = offsets[1:][ragged.owners(offsets)] - np.arange(len(rows)) <= MAX_USER_SEARCHES
        table = table.take(rows[latest])
        return cls(Histories.of(table, width), table.select(list(extra)), buckets / BUCKETS)


def _read_shard(ws: Workspace, buckets: int, columns: list[str], shard: Manifest) -> pa.Table:
    users = database.read_parquet(ws, shard, "signatures.parquet")
    chosen = users["user_id"].filter(pc.less(users["bucket"], buckets))
    themes = database.read_parquet(ws, shard, "themes.parquet", columns)
    return themes if len(chosen) == len(users) else themes.filter(pc.is_in(themes["user_id"], chosen))
