"""dPMI and clustering, against a naive transcription of section 4.1 of the first paper."""

import math
from collections import Counter
from datetime import datetime, timedelta
from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from interest_tasks import ragged, stages
from interest_tasks.interests import fit
from interest_tasks.interests.artifacts import DPMI
from interest_tasks.interests.plan import plan_build
from interest_tasks.interests.terms.similarity import Similarity, least_count
from interest_tasks.interests.terms.vocabulary import Vocabulary
from interest_tasks.interests.themes import cluster, clustering, query_sums
from interest_tasks.sessions.refresh import refresh
from interest_tasks.storage import database
from tests.workspaces import create


def naive_dpmi(sessions):
    together = Counter(pair for session in sessions for pair in permutations(set(session), 2))
    total = sum(together.values())

    def dpmi(a, b):
        fa, fb = (sum(n for (first, _), n in together.items() if first == w) / total for w in (a, b))
        fab = fa if a == b else together[a, b] / total
        if not fab:
            return 0
        return math.log(fab / (fa * fb)) * fab / (fab + 1 / total) * min(fa, fb) / (min(fa, fb) + 1 / total)

    return dpmi


def naive_clusters(queries, dpmi, threshold):
    def similarity(pair):
        x, y = ([term for query in cluster for term in queries[query]] for cluster in pair)
        return sum(dpmi(a, b) for a in x for b in y) / max(len(x) * len(y), 1)

    clusters = [frozenset([query]) for query in range(len(queries))]
    while (
        len(clusters) > 1 and similarity(best := max(combinations(clusters, 2), key=similarity)) >= threshold
    ):
        clusters = [cluster for cluster in clusters if cluster not in best] + [best[0] | best[1]]
    return set(clusters)


def clusters(queries, matrix, threshold, max_queries=100, unknown=2.0):
    lower = sparse.csr_array(np.tril(matrix, -1).astype(np.float32))
    own = np.append(np.diag(matrix), unknown).astype(np.float32)
    similarity = Similarity(lower.indptr.astype(np.int64), lower.indices, lower.data, own)
    offsets = ragged.offsets_of(np.array([len(query) for query in queries]))
    terms = np.array([term for query in queries for term in query], np.int32)
    found = clustering.cluster(
        np.array([0, len(queries)]), offsets, terms, similarity, threshold, max_queries
    )
    return {frozenset(np.flatnonzero(found == theme).tolist()) for theme in set(found)}


@given(st.integers(0, 10**6), st.floats(0.1, 1.5))
def test_clustering_makes_the_papers_greedy_merges(seed, threshold):
    rng = np.random.default_rng(seed)
    matrix = np.tril(rng.normal(0.5, 1.5, (30, 30)) * (rng.random((30, 30)) < 0.6), -1)
    matrix = matrix + matrix.T + np.diag(rng.uniform(1, 5, 30))
    queries = [rng.integers(0, 30, rng.integers(0, 5)).tolist() for _ in range(rng.integers(1, 16))]
    assert clusters(queries, matrix, threshold) == naive_clusters(
        queries, lambda a, b: matrix[a, b], threshold
    )


@pytest.mark.parametrize("seed", range(5))
def test_many_queries_of_common_and_rare_terms_make_the_same_merges(seed, monkeypatch):
    monkeypatch.setattr(clustering, "COMMON_TERMS", 70)
    rng = np.random.default_rng(seed)
    matrix = np.tril(rng.normal(0.5, 1.5, (200, 200)) * (rng.random((200, 200)) < 0.6), -1)
    matrix = matrix + matrix.T + np.diag(rng.uniform(1, 5, 200))
    queries = [rng.integers(0, 200, rng.integers(2, 5)).tolist() for _ in range(2 * query_sums.TILE + 9)]
    counts = np.array([np.bincount(query, minlength=200) for query in queries])
    expected = [frozenset([query]) for query in range(len(queries))]
    while True:
        shares = np.array([(total := counts[list(one)].sum(axis=0)) / total.sum() for one in expected])
        means = np.tril(shares @ matrix @ shares.T, -1)
        if means.max() < 0.6:
            break
        a, b = np.unravel_index(means.argmax(), means.shape)
        expected[b] |= expected.pop(a)
    assert 1 < len(expected) < len(queries) / 2
    assert clusters(queries, matrix, 0.6, max_queries=200) == set(expected)


def test_a_querys_terms_past_the_cap_are_ignored():
    long = [0] * clustering.MAX_QUERY_TERMS + [1] * 200
    assert clusters([long, [0], [1]], np.eye(2) * 2, 1) == {frozenset({0, 1}), frozenset({2})}


def test_each_users_distinct_queries_are_listed_latest_first():
    found = clustering.distinct_queries(np.array([0, 4, 6]), np.array([2, 0, 2, 1, 2, 2], np.int32))
    assert [part.tolist() for part in found] == [
        [0, 3, 4],
        [1, 2, 0, 2],
        [1, 2, 1, 0, 3, 3],
        [0, 1, 1, 1, 0, 1],
    ]


def test_an_unknown_term_matches_only_itself():
    assert clusters([[5], [5], [6], [0]], np.eye(2), 1) == {frozenset({0, 1}), frozenset({2}), frozenset({3})}


def test_queries_past_the_cap_join_the_nearest_theme_or_stand_alone():
    matrix = np.array([[3, 0, 2, 0], [0, 3, 1.5, 0], [2, 1.5, 3, 0], [0, 0, 0, 3]])
    found = clusters([[0], [1], [2], [3], [1, 1]], matrix, 1, max_queries=2)
    assert found == {frozenset({0, 2}), frozenset({1, 4}), frozenset({3})}


@given(st.lists(st.integers(1, 6), max_size=30), st.integers(1, 30))
def test_the_pair_cap_is_the_lowest_cut_that_fits(counts, most):
    expected = next(cut for cut in range(1, 8) if sum(count >= cut for count in counts) <= most)
    assert least_count(np.array(counts, int), most) == expected


def learn_pairs(folder, sessions, *overrides):
    """Each session is a user of its own, and each of its terms a search."""
    start = datetime(2026, 3, 1, 9)
    lines = [
        f"u{s},{start + timedelta(minutes=i)},{term}"
        for s, one in enumerate(sessions)
        for i, term in enumerate(one)
    ]
    (folder / "log.csv").write_text("\n".join(["user_id,ts,query", *lines, ""]))
    ws = create(folder / "w", {"searches": folder / "log.csv"}, *overrides)
    refresh(ws)
    plan = plan_build(ws, holdout_days=0)
    stages.run(fit.LEARN[:2], ws, plan)
    return ws, plan


@pytest.mark.parametrize("seed", range(3))
def test_stored_dpmi_is_the_papers_formula_summed_over_shards(tmp_path, seed):
    rng = np.random.default_rng(seed)
    sessions = [[f"w{term}" for term in rng.zipf(1.5, rng.integers(1, 7)) % 90] for _ in range(80)]
    ws, plan = learn_pairs(tmp_path, sessions, "max_shard_searches=100")
    vocabulary, dpmi = Vocabulary(ws, plan), naive_dpmi(sessions)
    terms = vocabulary.terms
    assert plan.shards > 1
    assert set(terms) == {
        t for t, users in Counter(t for one in sessions for t in set(one)).items() if users > 1
    }
    stored = {
        (terms[row["rarer"]], terms[row["commoner"]]): row["dpmi"] for row in vocabulary.pairs().to_pylist()
    }
    for b, a in combinations(terms, 2):
        assert stored.get((a, b), 0) == pytest.approx(dpmi(a, b), abs=1e-5)
    assert vocabulary.similarity().own[:-1] == pytest.approx([dpmi(t, t) for t in terms], abs=1e-5)


def test_a_long_session_is_cut_and_counted(tmp_path):
    ws, plan = learn_pairs(tmp_path, [["tent", "peg", "sleeping"]] * 2, "themes.max_session_terms=2")
    assert Vocabulary(ws, plan).pairs()["sessions"].to_pylist() == [2]
    assert ws.require(DPMI.at(plan.corpus)).facts.cut["long_sessions"] == 2


def test_a_log_without_any_pair_still_has_themes(tmp_path):
    ws, plan = learn_pairs(tmp_path, [["tent"], ["the"]])
    found = database.read_parquet(ws, cluster.cluster(ws, plan.name, 0), "themes.parquet")
    assert found.select(["user_id", "query", "theme_id"]).to_pydict() == {
        "user_id": ["u0", "u1"],
        "query": ["tent", "the"],
        "theme_id": [0, 0],
    }
