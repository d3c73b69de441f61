"""The `dpmi` stage: from the shards' counts to one vocabulary and its similarity matrix."""

import logging
import math
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from interest_tasks import ragged
from interest_tasks.interests.artifacts import DPMI, PAIRS, DpmiFacts, PairFacts
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.terms import similarity
from interest_tasks.storage import database
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)


BYTES_A_PAIR = 80
"""Peak memory while the shards' counts are summed."""


def dpmi(ws: Workspace, plan_name: str) -> Manifest[DpmiFacts]:
    """Sum the shards' counts into a vocabulary and a dPMI for each pair."""
    plan = Plan.open(ws, plan_name)
    return ws.commit(DPMI.at(plan.corpus), plan.corpus, _dpmi, ws, plan)


def _dpmi(out: Path, ws: Workspace, plan: Plan) -> DpmiFacts:
    shards = plan.shard_manifests(ws, PAIRS)
    total, pairs = sum(s.facts.total for s in shards), sum(s.facts.pairs for s in shards)
    with database.connect(ws) as con:
        for name in ("terms", "spellings"):
            database.view_parquet(con, f"shard_{name}", [ws.url(s, f"{name}.parquet") for s in shards])
        vocabulary = database.query(con, "interests/terms/vocabulary").to_arrow_table()
    size, pairings = len(vocabulary), vocabulary["pairings"].to_numpy()
    own = similarity.own_dpmi(pairings, total)
    database.write_table(out / "vocabulary.parquet", vocabulary.append_column("own_dpmi", [own[:-1]]))

    parts = max(1, math.ceil(pairs * BYTES_A_PAIR / ws.settings.task_memory))
    renumberings = [_renumbering(ws, shard, vocabulary["term"]) for shard in shards]
    kept, least, seen = sparse.csr_array((size, size), dtype=np.int32), 1, 0
    for part in range(parts):
        by_shard = [_read_part(ws, s, ids, part, parts) for s, ids in zip(shards, renumberings, strict=True)]
        rarer, commoner, counts = (np.concatenate(column) for column in zip(*by_shard, strict=True))
        del by_shard
        summed = sparse.coo_array((counts, (rarer, commoner)), shape=(size, size)).tocsr()
        seen += summed.nnz
        kept = kept + summed if part else summed
        # The cut only rises as parts are added, so it ends the same however many parts there are.
        least = max(least, similarity.least_count(kept.data, plan.settings.themes.max_pairs))
        kept.data[kept.data < least] = 0
        kept.eliminate_zeros()

    rarer, commoner = ragged.owners(kept.indptr), kept.indices.astype(np.int32)
    scores = similarity.dpmi(kept.data, pairings[rarer], pairings[commoner], total)
    table = pa.table({"rarer": rarer, "commoner": commoner, "sessions": kept.data, "dpmi": scores})
    with pa.ipc.new_file(str(out / "dpmi.arrow"), table.schema) as file:
        file.write_table(table)
    log.info("%d terms, and %d pairs seen in at least %d session(s)", size, kept.nnz, least)
    return DpmiFacts(
        terms=size,
        pairs=kept.nnz,
        users=sum(s.facts.users for s in shards),
        unknown_dpmi=float(own[-1]),
        min_pair_sessions=least,
        cut={"rare_pairs": seen - kept.nnz, "long_sessions": sum(s.facts.long_sessions for s in shards)},
    )


def _renumbering(ws: Workspace, shard: Manifest[PairFacts], vocabulary: pa.ChunkedArray) -> np.ndarray:
    """The vocabulary's id for each of a shard's ids, or -1."""
    terms = database.read_parquet(ws, shard, "terms.parquet", ["id", "term"])
    ids = np.full(shard.facts.terms, -1, np.int32)
    ids[terms["id"].to_numpy()] = pc.index_in(terms["term"], vocabulary).fill_null(-1).to_numpy()
    return ids


def _read_part(
    ws: Workspace, shard: Manifest[PairFacts], ids: np.ndarray, part: int, parts: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    pairs = database.read_parquet(ws, shard, "pairs.parquet")
    a, b = ids[pairs["term_a"].to_numpy()], ids[pairs["term_b"].to_numpy()]
    rarer, commoner = np.maximum(a, b), np.minimum(a, b)
    wanted = np.flatnonzero((commoner >= 0) & (rarer % parts == part))
    return rarer[wanted], commoner[wanted], pairs["sessions"].to_numpy()[wanted]
