"""The `profile` stage: score every user of a shard for every label, and keep the members and runners-up."""

import logging
from collections import Counter
from contextlib import ExitStack
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from interest_tasks import threads
from interest_tasks.interests.artifacts import DPMI, SCORES, THEMES, ScoreFacts
from interest_tasks.interests.model import read_labels
from interest_tasks.interests.plan import Plan
from interest_tasks.storage import database
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

TABLES = ("scores", "users", "keyword_counts")


def profile(ws: Workspace, plan_name: str, shard: int) -> Manifest[ScoreFacts]:
    plan = Plan.open(ws, plan_name)
    return ws.commit(plan.shard(SCORES, shard), plan.name, _profile, ws, plan, shard)


def attach(ws: Workspace, con: database.Connection, plan: Plan) -> None:
    """Show a plan's shards as the views `scores`, `users`, `keyword_counts` and `user_themes`."""
    shards = plan.shard_manifests(ws, SCORES)
    for table in TABLES:
        database.view_parquet(con, table, [ws.url(shard, f"{table}.parquet") for shard in shards])
    themes = [ws.url(shard, "themes.parquet") for shard in plan.shard_manifests(ws, THEMES)]
    database.view_parquet(con, "themed_searches", themes)
    database.create_view(con, "user_themes", "interests/profiles/user_themes")


def sizes(ws: Workspace, plan: Plan) -> dict[str, int]:
    """Each label's number of members, by id."""
    total: Counter[str] = Counter()
    for shard in plan.shard_manifests(ws, SCORES):
        total.update(shard.facts.members)
    return dict(total)


def _profile(out: Path, ws: Workspace, plan: Plan, shard: int) -> ScoreFacts:
    # Readers of profiles, the web page among them, do not wait for SciPy.
    from interest_tasks.interests.histories import COLUMNS, Histories
    from interest_tasks.interests.keywords import encode
    from interest_tasks.interests.profiles import membership, train
    from interest_tasks.interests.terms.vocabulary import Vocabulary

    vocabulary, labels = Vocabulary(ws, plan), read_labels(ws, plan.version)
    groups = [encode(label.keys, vocabulary.index) for label in labels]
    stored = ws.require(plan.shard(THEMES, shard))
    themes = database.read_parquet(ws, stored, "themes.parquet", [*COLUMNS, "query"])
    histories = Histories.of(themes, len(vocabulary)).blocks(len(labels))
    ends = accumulate(len(block.user) for block in histories)
    blocks = list(zip(histories, pairwise([0, *ends]), strict=True))
    runners = membership.runners_up(ws.require(DPMI.at(plan.corpus)).facts.users)
    score, active_days = train.scorer(ws, plan), plan.settings.labels.active_days

    def work(part: tuple[Histories, tuple[int, int]]) -> list[pa.Table]:
        block, (start, end) = part
        found = score(block, themes["query"][start:end].combine_chunks())
        return membership.tables(found, block, labels, groups, plan.today, active_days, runners)

    members, users, active = np.zeros(len(labels), int), 0, 0
    with ExitStack() as stack:
        files = [
            stack.enter_context(pq.ParquetWriter(out / f"{name}.parquet", schema, store_schema=False))
            for name, schema in zip(TABLES, membership.SCHEMAS, strict=True)
        ]
        for start in range(0, len(blocks), 16):
            found = threads.each(work, blocks[start : start + 16])
            scores, people, typed = (pa.concat_tables(tables) for tables in zip(*found, strict=True))
            for file, table in zip(files, (scores, people, typed), strict=True):
                file.write_table(table)
            for chunk in scores["label_id"].filter(scores["member"]).chunks:
                members += np.bincount(chunk.indices.to_numpy(), minlength=len(labels))
            users, active = users + len(people), active + int(people["active"].to_numpy().sum())
    log.info(
        "Shard %d: %d users, %d of them active, hold %d memberships", shard, users, active, members.sum()
    )
    counts = {label.label_id: int(count) for label, count in zip(labels, members, strict=True)}
    return ScoreFacts(users=users, active_users=active, members=counts)
