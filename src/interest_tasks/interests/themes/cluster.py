"""The `cluster` stage: every search of a shard, with the theme that its query belongs to."""

import logging
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks import ragged
from interest_tasks.interests.artifacts import THEMES, ThemeFacts
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.terms.vocabulary import Vocabulary
from interest_tasks.interests.themes import clustering
from interest_tasks.interests.themes.searches import NO_ONE, THEMED, read_searches
from interest_tasks.storage import database
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.workspace import Workspace
from interest_tasks.text.tokens import tokenise

log = logging.getLogger(__name__)

_DIGESTS = "signatures.parquet"


def cluster(ws: Workspace, plan_name: str, shard: int) -> Manifest[ThemeFacts] | None:
    """Cluster the users whose history has changed since an earlier plan, and copy the others' themes."""
    plan = Plan.open(ws, plan_name)
    if not plan.clusters:
        log.info("Nothing to do: only the paper's method assigns labels by themes")
        return None
    return ws.commit(plan.shard(THEMES, shard), plan.corpus, _cluster, ws, plan, shard)


def _cluster(out: Path, ws: Workspace, plan: Plan, shard: int) -> ThemeFacts:
    earlier = _earlier(ws, plan, shard)
    with database.connect(ws) as con:
        plan.history.attach(con, shard, plan.shards)
        reused = plan.settings.method == "paper"  # No other method's assignments have themes.
        users = database.write_parquet(con, out / _DIGESTS, "interests/themes/history_digests", wanted=reused)
        unchanged = NO_ONE
        if earlier:
            database.view_parquet(con, "digests", [str(out / _DIGESTS)])
            database.view_parquet(con, "earlier_digests", [ws.url(m, _DIGESTS) for m in earlier])
            database.view_parquet(con, "earlier_themes", [ws.url(m, "themes.parquet") for m in earlier])
            unchanged = database.query(con, "interests/themes/unchanged").to_arrow_table()
        searches = read_searches(con, unchanged)

    found, capped = find_themes(searches, Vocabulary(ws, plan), plan)
    del searches
    with database.parquet_writer(out / "themes.parquet", THEMED) as file:
        file.write_table(found, row_group_size=2**17)
        for manifest in earlier if unchanged else []:
            themes = database.read_parquet(ws, manifest, "themes.parquet")
            if kept := themes.filter(pc.is_in(themes["user_id"], unchanged["user_id"])):
                file.write_table(kept.cast(THEMED), row_group_size=2**17)
    log.info(
        "Shard %d: clustered %d users, and %d were unchanged", shard, users - len(unchanged), len(unchanged)
    )
    return ThemeFacts(users=users, unchanged=len(unchanged), unclustered_queries=capped)


def find_themes(searches: pa.Table, vocabulary: Vocabulary, plan: Plan) -> tuple[pa.Table, int]:
    """Searches with their themes, and how many queries were past a user's cap."""
    user_of = searches["user_id"].combine_chunks().dictionary_encode().indices.to_numpy()
    queries = searches["query"].combine_chunks().dictionary_encode()
    query_of = queries.indices.to_numpy()
    tokens = tokenise(queries.dictionary, plan.settings.language)
    ids = vocabulary.ids(tokens.terms)[tokens.term_of_word][tokens.word_ids]

    bounds = ragged.runs(user_of)
    users, distinct, distinct_of, latest = clustering.distinct_queries(bounds, query_of)
    offsets, positions = ragged.take(tokens.offsets, distinct)
    limits = plan.settings.themes
    themes = clustering.cluster(
        users, offsets, ids[positions], vocabulary.similarity(), limits.threshold, limits.max_queries
    )

    terms = pa.ListArray.from_arrays(tokens.offsets.astype(np.int32), np.minimum(ids, len(vocabulary)))
    table = pa.table([*searches.columns, latest, themes[distinct_of], terms.take(query_of)], schema=THEMED)
    return table, int(np.maximum(np.diff(users) - limits.max_queries, 0).sum())


def _earlier(ws: Workspace, plan: Plan, shard: int) -> list[Manifest[ThemeFacts]]:
    """The themes of the longest history made with the same dPMI, in the shards that can hold this shard's users."""
    if plan.kind == "build":
        return []
    # By last day, not by age: after a label edit the newest plan is a build, which lacks the held-out days.
    for other in sorted(Plan.stored(ws), key=lambda other: other.as_of)[::-1]:
        if other.corpus == plan.corpus and other.name != plan.name:
            first = max(0, shard * other.shards // plan.shards - (other.shards != plan.shards))
            last = shard if other.shards == plan.shards else (shard + 1) * other.shards // plan.shards + 1
            keys = (other.shard(THEMES, s) for s in range(first, min(last + 1, other.shards)))
            found = [manifest for key in keys if (manifest := ws.manifest(key)) and not manifest.lost]
            if found:
                return found
    return []
