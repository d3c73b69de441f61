"""The `count_pairs` stage: which terms a shard's users typed, and which they typed in one session."""

import logging
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from interest_tasks import ragged
from interest_tasks.interests.artifacts import PAIRS, PairFacts
from interest_tasks.interests.plan import Plan
from interest_tasks.storage import database
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.workspace import Workspace
from interest_tasks.text.tokens import tokenise

log = logging.getLogger(__name__)


def count_pairs(ws: Workspace, plan_name: str, shard: int) -> Manifest[PairFacts]:
    """Count one shard's terms, and the sessions that hold each pair of them."""
    plan = Plan.open(ws, plan_name)
    return ws.commit(plan.shard(PAIRS, shard), plan.corpus, _count_pairs, ws, plan, shard)


def _count_pairs(out: Path, ws: Workspace, plan: Plan, shard: int) -> PairFacts:
    with database.connect(ws) as con:
        plan.history.attach(con, shard, plan.shards)
        searches = database.query(con, "interests/terms/searches").to_arrow_table()
        tokens = tokenise(searches["query"], plan.settings.language)
        users, sessions = (
            searches[name].combine_chunks().dictionary_encode() for name in ("user_id", "session_id")
        )
        days = searches["day"].cast(pa.int32()).to_numpy()
        word_days = _latest(tokens.word_ids, np.repeat(days, np.diff(tokens.offsets)), len(tokens.words))
        del searches

        # Term ids are this shard's own, in order of length and then text. A session over the cap keeps its
        # lowest ids, so it keeps the same terms in whichever shard it falls.
        terms = pa.array(tokens.terms, pa.string())
        order = np.argsort(pc.utf8_length(terms).take(by_text := pc.sort_indices(terms)), kind="stable")
        order = by_text.to_numpy()[order]
        term_of_word = np.argsort(order).astype(np.int32)[tokens.term_of_word]
        word_terms = ragged.grouping(term_of_word, len(terms)).T.tocsr()
        words = ragged.entries(tokens.offsets, tokens.word_ids, len(tokens.words))
        held = _by(sessions, words) @ word_terms
        held.sort_indices()
        sizes = np.minimum(np.diff(held.indptr), plan.settings.themes.max_session_terms)
        term = held.indices[np.arange(held.nnz) < np.repeat(held.indptr[:-1] + sizes, np.diff(held.indptr))]
        lists = pa.ListArray.from_arrays(ragged.offsets_of(sizes).astype(np.int32), term)
        con.register("sessions", pa.table({"terms": lists}))
        counted = database.query(con, "interests/terms/count_pairs").to_arrow_table()
    database.write_table(out / "pairs.parquet", counted)
    pairs = len(counted)
    del counted

    pairings = np.bincount(term, np.repeat(sizes - 1, sizes), len(terms)).astype(np.int64)
    user_words = _by(users, words)
    uses = np.bincount(term_of_word, np.bincount(tokens.word_ids), len(terms)).astype(np.int64)
    ids = np.arange(len(terms), dtype=np.int32)
    term_rows = {"id": ids, "term": terms.take(order), "uses": uses, "pairings": pairings}
    word_rows = {"term": terms.take(tokens.term_of_word), "word": pa.array(tokens.words, pa.string())}
    term_days = _latest(term_of_word, word_days, len(terms))
    _write_used(out / "terms.parquet", term_rows, user_words @ word_terms, users.dictionary, term_days)
    _write_used(out / "spellings.parquet", word_rows, user_words, users.dictionary, word_days)
    log.info("Shard %d: %d sessions hold %d terms and %d pairs", shard, len(sizes), len(terms), pairs)
    long_sessions = int((np.diff(held.indptr) > sizes).sum())
    return PairFacts(
        terms=len(terms),
        pairs=pairs,
        total=int(pairings.sum()),
        users=len(users.dictionary),
        long_sessions=long_sessions,
    )


def _by(owner: pa.DictionaryArray, rows: sparse.csr_array) -> sparse.csr_array:
    return ragged.grouping(owner.indices.to_numpy(), len(owner.dictionary)) @ rows


def _latest(groups: np.ndarray, days: np.ndarray, size: int) -> np.ndarray:
    latest = np.zeros(size, np.int32)
    np.maximum.at(latest, groups, days)
    return latest


def _write_used(
    target: Path,
    columns: dict[str, object],
    used: sparse.csr_array,
    user_ids: pa.Array,
    last_days: np.ndarray,
) -> None:
    """Store a row for each column of `used`, which is users x words, with how many people used it."""
    typed = used.tocsc()
    people = np.diff(typed.indptr)
    # A word that only one person used carries their id and its last day, so erasure and retention delete it.
    owner = user_ids.take(pa.array(typed.indices[typed.indptr[:-1]], mask=people > 1))
    day = pa.array(last_days, pa.date32(), mask=people > 1)
    database.write_table(target, pa.table({**columns, "users": people, "user_id": owner, "day": day}))
