"""The `profile` stage: score every user of a shard for every label, and keep the members and runners-up."""

import logging
from collections import Counter
from contextlib import ExitStack
from itertools import accumulate
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from threadpoolctl import threadpool_limits

from interest_tasks import threads
from interest_tasks.interests.artifacts import DPMI, SCORES, THEMES, ScoreFacts
from interest_tasks.interests.model import read_labels
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles import items
from interest_tasks.interests.themes.searches import read_searches
from interest_tasks.storage import database
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

TABLES = ("scores", "users", "keyword_counts")
SEARCHES = "searches.parquet"
BROWSERS_AT_ONCE = 10_000
"""The users in a block of those who never search."""


def profile(ws: Workspace, plan_name: str, shard: int) -> Manifest[ScoreFacts]:
    plan = Plan.open(ws, plan_name)
    return ws.commit(plan.shard(SCORES, shard), plan.name, _profile, ws, plan, shard)


def attach(ws: Workspace, con: database.Connection, plan: Plan) -> None:
    """Show a plan's shards as the views `scores`, `users`, `keyword_counts` and `scored_searches`.

    Only a plan that clusters counts keywords. The views of `items.attach` come too.
    """
    shards = plan.shard_manifests(ws, SCORES)
    for table in TABLES:
        database.view_parquet(con, table, [ws.url(shard, f"{table}.parquet") for shard in shards])
    if SEARCHES in shards[0].files:
        searches = [ws.url(shard, SEARCHES) for shard in shards]
    else:
        searches = [ws.url(shard, "themes.parquet") for shard in plan.shard_manifests(ws, THEMES)]
    database.view_parquet(con, "scored_searches", searches)
    items.attach(ws, con, plan)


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
    from interest_tasks.interests.profiles import browsing, events, membership, paper, reuse, train
    from interest_tasks.interests.terms.vocabulary import Vocabulary

    vocabulary, labels = Vocabulary(ws, plan), read_labels(ws, plan.version)
    groups = [encode(label.keys, vocabulary.index) for label in labels]
    if plan.clusters:
        themes = ws.require(plan.shard(THEMES, shard))
        searches = database.read_parquet(ws, themes, "themes.parquet", [*COLUMNS, "query"])
    else:
        with database.connect(ws) as con:
            plan.window.attach(con, shard, plan.shards)
            searches = read_searches(con)
        with database.parquet_writer(out / SEARCHES, searches.schema, statistics=True) as file:
            file.write_table(searches, row_group_size=database.ROW_GROUP)
    searchers = Histories.of(searches, len(vocabulary))
    browsed = browsing.Browsing.none(searchers.users)
    if plan.log.has_events:
        with database.connect(ws) as con:
            items.attach(ws, con, plan, shard)
            browsed = browsing.Browsing.read(con, plan, searchers.user_ids, labels)
    user_ids = pa.concat_arrays([searchers.user_ids, browsed.others])
    runners = membership.runners_up(ws.require(DPMI.at(plan.corpus)).facts.users)
    limits, earlier, digests = plan.settings.labels, None, {}
    if plan.settings.method == "paper":
        classifier = train.load_classifier(ws, plan)
    else:
        judge = train.load_judge(ws, plan)
        digests = reuse.digests(ws, plan, judge)
        earlier = reuse.Reuse.find(ws, plan, shard, judge, digests, user_ids, runners)
        log.info("Shard %d: scoring %d of %d labels", shard, earlier.changed.sum(), len(labels))

    histories = searchers.blocks(earlier.labels_a_user if earlier else len(labels))
    for start in range(0, len(browsed.others), BROWSERS_AT_ONCE):
        histories.append(Histories.of_no_searches(browsed.others[start:][:BROWSERS_AT_ONCE], len(vocabulary)))
    del searchers
    first_searches = accumulate((len(block.user) for block in histories), initial=0)
    first_users = accumulate((block.users for block in histories), initial=0)
    blocks = list(zip(histories, first_searches, first_users, strict=False))

    def work(part: tuple[Histories, int, int]) -> list[pa.Table]:
        block, first_search, first_user = part
        queries = searches["query"].slice(first_search, len(block.user)).combine_chunks()
        searched = events.NO_SEARCHES
        if earlier:
            searched = earlier.score(block, queries, first_user)
        elif len(queries):
            searched = paper.affinities(classifier, limits.paper_threshold, block, plan.today)
        found = events.combine(searched, browsed.opened(first_user, block.users), labels)
        last_event = browsed.last_day[first_user:][: block.users]
        rows = membership.rows(
            found, labels, membership.active(block, plan.today, limits.active_days, last_event)
        )
        if earlier:
            rows = earlier.complete(rows, first_user, block.users)
        stored = membership.best(rows, labels, runners)
        return membership.tables(stored, block, last_event, labels, groups, plan.today, limits.active_days)

    members, users, active = np.zeros(len(labels), int), 0, 0
    # The blocks already fill the cores, and BLAS's own threads would only wait for each other.
    with threadpool_limits(1, "blas"), ExitStack() as stack:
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
    return ScoreFacts(users=users, active_users=active, members=counts, digests=digests)
