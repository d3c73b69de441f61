"""Each user's themes, against SciPy."""

import time
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import cpu_seconds, measure
from benchmarks.peers import scipy_themes
from benchmarks.speed.row import Row
from interest_tasks import ragged
from interest_tasks.interests.artifacts import THEMES
from interest_tasks.interests.plan import plan_build
from interest_tasks.interests.terms.vocabulary import Vocabulary
from interest_tasks.interests.themes import cluster, clustering
from interest_tasks.stages import each_shard
from interest_tasks.storage import database
from interest_tasks.storage.workspace import Workspace
from interest_tasks.text.tokens import tokenise

LEAST_AGREEMENT = 0.8
"""Of the adjusted Rand index, which is 0 by chance. The two linkages weigh queries differently."""

_QUERIES = """
SELECT user_id, query FROM themes
WHERE latest AND md5_number_lower(user_id) % 1000 < $thousandths
QUALIFY row_number() OVER (PARTITION BY user_id ORDER BY session DESC, query) <= $most
ORDER BY user_id, query
"""


def compare(ws: Workspace, share: float) -> tuple[Row, Row]:
    """The same tokenised queries in and themes out, for `share` of the users. Then our whole stage."""
    plan = plan_build(ws)
    stage = measure(each_shard, cluster.cluster, ws, plan).cpu_seconds
    limits, vocabulary = plan.settings.themes, Vocabulary(ws, plan)
    with database.connect(ws) as con:
        shards = plan.shard_manifests(ws, THEMES)
        database.view_parquet(con, "themes", [ws.url(shard, "themes.parquet") for shard in shards])
        options = {"thousandths": share * 1000, "most": limits.max_queries}
        queries = con.sql(_QUERIES, params=options).to_arrow_table()
    tokens = tokenise(queries["query"], plan.settings.language)
    ids = vocabulary.ids(tokens.terms)[tokens.ids]
    counts, dpmi = _matrices(tokens.offsets, ids, vocabulary)
    bounds = ragged.runs(queries["user_id"].combine_chunks().dictionary_encode().indices.to_numpy())
    users = [counts[start:end] for start, end in pairwise(bounds)]

    with scipy_themes.workers(dpmi, limits.threshold) as pool:
        start = cpu_seconds()
        found = scipy_themes.cluster(pool, users)
        theirs = cpu_seconds() - start

    model = (vocabulary.similarity(), limits.threshold, limits.max_queries)
    clustering.cluster(bounds[:2], tokens.offsets, ids, *model)  # Loads the compiled code.
    start = time.process_time()
    our_themes = np.split(clustering.cluster(bounds, tokens.offsets, ids, *model), bounds[1:-1])
    ours = time.process_time() - start

    everyone = sum(shard.facts.users for shard in shards)
    checked = list(zip(our_themes, found, strict=True))[:2000]
    agreement = np.mean([adjusted_rand_score(a, b) for a, b in checked])
    scaled = f" (timed on {len(users):,} of {everyone:,} users, and scaled)" if len(users) < everyone else ""
    scale, peer = everyone / len(users), f"SciPy sparse and `linkage`{scaled}"
    evidence = f"mean adjusted Rand index {agreement:.3f} over {len(checked):,} users"
    alone = Row("Themes", peer, ours * scale, theirs * scale, 12, agreement >= LEAST_AGREEMENT, evidence)
    return alone, replace(alone, work="Themes, with our reading, tokenising and storing", ours=stage)


def _matrices(
    query_offsets: np.ndarray, ids: np.ndarray, vocabulary: Vocabulary
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Queries x terms, and the dPMI matrix's lower triangle, widened to take the unknown terms."""
    width = max(len(vocabulary), ids.max() + 1)
    offsets, partners, scores, own = vocabulary.similarity()
    offsets = np.pad(offsets, (0, width + 1 - len(offsets)), "edge").astype(np.int32)
    diagonal = sparse.diags_array(own[np.minimum(np.arange(width), len(own) - 1)], format="csr")
    lower = sparse.csr_array((scores, partners, offsets), shape=(width, width)) + diagonal
    return ragged.counts(query_offsets, ids, width), lower
