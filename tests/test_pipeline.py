from datetime import date
from pathlib import Path

import pandas as pd
import pytest

from interest_tasks import pipeline
from interest_tasks.errors import UserError
from interest_tasks.interests.artifacts import THEMES
from interest_tasks.interests.model import read_labels
from interest_tasks.interests.plan import Plan, plan_build
from interest_tasks.interests.profiles import profile
from interest_tasks.interests.themes import cluster
from interest_tasks.sessions.refresh import refresh
from interest_tasks.storage import pointers
from interest_tasks.storage.workspace import Workspace
from tests.workspaces import create, rows

HELD_OUT = "2026-01-26"


@pytest.fixture(scope="module")
def searches(small_log):
    return pd.read_csv(small_log["searches"], dtype=str, keep_default_na=False)


def load(folder, frame, *overrides, **sources):
    frame.to_csv(folder / "searches.csv", index=False)
    return create(folder / "w", {"searches": folder / "searches.csv", **sources}, *overrides)


def table(ws, view):
    return rows(ws, f"FROM {view} ORDER BY ALL")


def model_labels(ws):
    return read_labels(ws, pointers.require_version(ws))


@pytest.mark.parametrize(
    ("view", "columns"),
    [
        *{
            "searches": "search_id user_id ts query",
            "impressions": "user_id ts ad_id search_id position clicked",
            "clicks": "user_id ts ad_id",
            "ads": "ad_id keywords domain campaign",
            "sessions": "session_id user_id started_at ended_at searches bot_rule",
            "term_pairs": "term_a term_b sessions dpmi",
            "themes": "user_id theme_id query",
            "labels": "label_id label users",
            "affinities": "user_id label score",
            "profiles": "user_id label score",
            "backtest_profiles": "user_id label score",
            "label_evaluation": "label impressed clicked audience_impressed audience_clicked lift",
            "coverage": "k share",
        }.items()
    ],
)
def test_each_view_has_its_documented_columns_and_rows(built, view, columns):
    assert rows(built, f"SELECT {', '.join(columns.split())} FROM {view} LIMIT 1")


def test_a_labels_size_is_its_number_of_profiles(built):
    counted = rows(built, "SELECT label, count(*) FROM profiles GROUP BY 1 ORDER BY 1")
    assert rows(built, "SELECT label, users FROM labels WHERE users > 0 ORDER BY 1") == counted


@pytest.mark.parametrize(
    "statement", ["SELECT nope FROM labels", "FROM nowhere", "COPY labels TO 'x'", "SELEC"]
)
def test_bad_sql_gets_a_message(built, statement):
    with pytest.raises(UserError):
        rows(built, statement)


def test_nothing_in_the_held_out_window_changes_the_model_or_the_backtest(
    built, small_log, searches, tmp_path
):
    changed = searches.copy()
    late = changed["ts"] >= f"{HELD_OUT} 00:31"
    changed.loc[late, "query"] = "zebra " + changed.loc[late, "query"].str[::-1]
    changed.loc[late, "user_id"] += "-new"
    ws = load(tmp_path, changed, impressions=small_log["impressions"], ads=small_log["ads"])
    refresh(ws)
    pipeline.build(ws)
    assert model_labels(ws) == model_labels(built)
    for view in ("backtest_affinities", "term_pairs"):
        assert table(ws, view) == table(built, view)
    assert table(ws, "coverage") != table(built, "coverage")


def test_shards_memory_and_row_order_change_nothing(built, small_log, searches, tmp_path):
    others = {name: path for name, path in small_log.items() if name != "searches"}
    overrides = ("max_shard_searches=7000", "memory_limit=1GB", "concurrent_tasks=1")
    ws = load(tmp_path, searches.sample(frac=1, random_state=0), *overrides, **others)
    assert Plan.open(ws, pipeline.run(ws).version).shards > 2
    assert model_labels(ws) == model_labels(built)
    for view in ("themes", "affinities", "backtest_affinities", "label_evaluation"):
        assert table(ws, view) == table(built, view)


def test_a_second_run_commits_nothing(workspace):
    before = workspace.manifests()
    pipeline.run(workspace)
    assert [m.key for m in workspace.manifests() if m not in before and not m.key.startswith("plans/")] == []


@pytest.mark.slow
def test_one_more_day_clusters_only_its_users_and_equals_clustering_them_all(searches, tmp_path):
    ws = load(tmp_path, searches[searches["ts"] < "2026-02-01"], "method=paper")
    pipeline.run(ws)
    searches.to_csv(tmp_path / "searches.csv", index=False)
    refresh(ws)
    plan = pipeline.assign(ws)
    [stored] = plan.shard_manifests(ws, THEMES)
    assert stored.facts.unchanged > stored.facts.users / 2
    expected = [table(ws, view) for view in ("themes", "affinities")]

    for manifest in ws.manifests():
        if "/themes/" in manifest.key or manifest.key.startswith(f"profiles/{plan.name}"):
            ws.remove(manifest.key)
    assert cluster.cluster(ws, plan.name, 0).facts.unchanged == 0
    cluster.cluster(ws, plan.version, 0)
    profile.profile(ws, plan.name, 0)
    assert [table(ws, view) for view in ("themes", "affinities")] == expected


@pytest.mark.slow
def test_a_rebuild_a_week_later_keeps_label_ids(searches, tmp_path):
    ws = load(tmp_path, searches[searches["ts"] < HELD_OUT])
    pipeline.run(ws)
    before = {label.label_id for label in model_labels(ws)}
    searches.to_csv(tmp_path / "searches.csv", index=False)
    pipeline.run(ws)
    assert len(before & {label.label_id for label in model_labels(ws)}) >= 0.9 * len(before)


def test_odd_users_an_empty_day_and_no_ad_log_still_give_coverage(searches, tmp_path):
    odd = [("once", "fishing"), ("stops", "the of"), ("marks", "!!!")]
    extra = pd.DataFrame(
        [{"user_id": u, "ts": "2026-01-20 12:00:00", "query": q, "search_id": u} for u, q in odd]
    )
    ws = load(tmp_path, pd.concat([searches[~searches["ts"].str.startswith("2026-01-10")], extra]))
    pipeline.run(ws)
    assert set(odd) <= set(rows(ws, "SELECT user_id, query FROM themes"))
    assert rows(ws, "SELECT label FROM profiles WHERE user_id IN ('stops', 'marks')") == []
    assert rows(ws, "SELECT share > 0.5 FROM coverage WHERE k = 1") == [(True,)]


def test_the_papers_method_admits_members_at_its_threshold(workspace):
    ws = Workspace.open(workspace.root, ["method=paper"])
    pipeline.run(ws, force=True)
    [(lowest, highest)] = rows(
        ws, "SELECT min(score) FILTER (member), max(score) FILTER (NOT member) FROM affinities"
    )
    assert highest < 0.75 <= lowest
    assert not {label.label for label in model_labels(ws)} & {"diabetes", "poker"}


@pytest.mark.parametrize(
    ("count", "message"), [(40, "too small for any label"), (1, "too small: it spans 1 day")]
)
def test_a_log_too_small_says_so(searches, tmp_path, count, message):
    with pytest.raises(UserError, match=message):
        pipeline.run(load(tmp_path, searches.sample(count, random_state=0)))


def test_a_build_for_a_past_date_is_kept_but_not_current(workspace):
    live = pointers.require_version(workspace)
    past = Plan.open(workspace, pipeline.build(workspace, date(2026, 1, 28)).version)
    assert (pointers.require_version(workspace), past.previous) == (live, None)
    assert past.historic


def test_shards_shrink_to_fit_the_memory_limit(workspace):
    crowded = Workspace.open(workspace.root, ["memory_limit=1GB", "concurrent_tasks=200", "holdout_days=6"])
    assert plan_build(crowded).shards >= 5


def test_a_training_sample_too_large_for_the_memory_limit_is_refused(workspace, monkeypatch):
    monkeypatch.setattr("interest_tasks.interests.plan.BYTES_A_TRAINING_SEARCH", 10**6)
    with pytest.raises(UserError, match=r"labels\.max_training_searches to 8,000"):
        plan_build(workspace)
    assert plan_build(Workspace.open(workspace.root, ["labels.max_training_searches=8000"]))


def test_a_moved_workspace_still_opens(workspace, built, tmp_path):
    moved = Workspace.open(Path(workspace.root).rename(tmp_path / "moved"))
    assert table(moved, "profiles") == table(built, "profiles")


@pytest.mark.slow
@pytest.mark.parametrize("method", ["default", "paper"])
def test_real_searches_give_at_least_150_labels(outside_data, tmp_path, method):
    log = outside_data / "web2006"
    sources = {
        "searches": log / "searches.csv.gz",
        "impressions": log / "impressions.csv.gz",
        "ads": log / "ads.csv",
    }
    ws = create(tmp_path / "w", sources, "holdout_days=15", f"method={method}")
    pipeline.run(ws)
    names = {label.label for label in model_labels(ws)}
    assert len(names) >= 150
    assert not names & {"symptom", "symptoms", "hospital", "church", "casino", "pregnancy"}
