"""Whatever an assignment or a label edit takes from earlier ones, its result equals that of starting afresh."""

import shutil

import numpy as np
import pandas as pd
import pytest

import interest_tasks as it
from interest_tasks import Change, pipeline, stages, views
from interest_tasks.audiences.artifacts import MONTH
from interest_tasks.audiences.rankings import publish_activity
from interest_tasks.interests import fit
from interest_tasks.interests.artifacts import THEMES
from interest_tasks.interests.labels import ranking
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles import membership, profile, reuse
from interest_tasks.operations import versions
from interest_tasks.operations.privacy import erasure, retention
from interest_tasks.sessions.refresh import refresh
from interest_tasks.storage import database, pointers
from interest_tasks.storage.workspace import Workspace
from tests.audiences.define.conftest import QUERIES
from tests.workspaces import create, rows

TOPICS = QUERIES | {"golf": ["golf", "golf clubs", "red golf bag", "golf tent", "golf shoes"]}
DAYS = pd.date_range("2026-01-02", "2026-04-22", freq="5D")
RULES = {
    'searched "red sofa" at least 2 times': "searches WHERE query = 'red sofas'",
    "located in boston at least 2 times": "searches WHERE location = 'Boston'",
    "bought tent at least 2 times": "events WHERE event = 'purchase' AND item_id = 'tent'",
}


def deliver(folder, name, columns, found):
    (folder / name).parent.mkdir(exist_ok=True)
    pd.DataFrame(found, columns=columns.split()).to_csv(folder / name, index=False)


def deliver_day(folder, day, seed=0):
    """Half of the users are active. Users 0 to 3 leave after January."""
    rng, searches, events = np.random.default_rng([day.day_of_year, seed]), [], []
    for number in rng.choice(np.arange(0 if day.month == 1 else 4, 60), 30, replace=False):
        topic = list(TOPICS)[(number + rng.choice(4, p=[0.6, 0.2, 0.1, 0.1])) % 4]
        at, place = day + pd.Timedelta(seconds=int(rng.integers(80_000))), rng.choice(["Boston", "Ely", ""])
        for step, query in enumerate(rng.choice(TOPICS[topic], 2, replace=False)):
            searches.append((f"u{number}", at + pd.Timedelta(minutes=step), query, place))
        events.append((f"u{number}", at, rng.choice(["view", "view", "purchase"]), topic))
    deliver(folder, f"searches/{day:%F}.csv", "user_id ts query location", searches)
    deliver(folder, f"events/{day:%F}.csv", "user_id ts event item_id", events)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("increments")
    for day in DAYS[:-1]:
        deliver_day(folder, day)
    deliver(folder, "items/all.csv", "item_id title", [(topic, f"Big {topic}") for topic in TOPICS])
    deliver(folder, "identities/all.csv", "user_id person_id", [("u10", "ann"), ("u11", "ann")])
    create(folder / "w", {name: f"../{name}" for name in ("searches", "events", "items", "identities")})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(membership, "runners_up", lambda users: 1)
        pipeline.run(opened(folder), force=True)
        yield folder


@pytest.fixture
def folder(shop, tmp_path):
    return shutil.copytree(shop, tmp_path / "shop")


def opened(folder, *overrides):
    return Workspace.open(folder / "w", ["audiences.min_size=1", *overrides])


def scores(ws, plan):
    with database.connect(ws) as con:
        profile.attach(ws, con, plan)
        return con.sql("FROM scores ORDER BY ALL").fetchall()


def scored_afresh(ws, plan, monkeypatch):
    """From all the plan's history, with no earlier scores."""
    with monkeypatch.context() as patch:
        patch.setattr(Plan, "clusters", True)
        patch.setattr(reuse, "_closest", lambda *_: (None, set()))
        again = plan.model_copy(update={"name": "afresh"}).store(ws)
        stages.run(fit.APPLY, ws, again)
    found = scores(ws, again), themes(ws, again)
    for prefix in ("profiles/afresh", "plans/afresh"):
        ws.remove(prefix)
    return found


def themes(ws, plan):
    with database.connect(ws) as con:
        views.theme_views.attach(ws, con, plan)
        return con.sql("FROM user_themes ORDER BY ALL").fetchall()


def check_assignment(ws, monkeypatch):
    plan = Plan.open(ws, pointers.publication(ws))
    assert not ws.manifest(plan.shard(THEMES, 0))
    assert (scores(ws, plan), themes(ws, plan)) == scored_afresh(ws, plan, monkeypatch)
    with database.connect(ws) as con:
        views.attach(ws, con)
        for rule, source in RULES.items():
            done = f"active_users JOIN (FROM {source}) USING (user_id)"
            people = f"SELECT person FROM {done} GROUP BY 1 HAVING count(*) > 1"
            expected = con.sql(f"SELECT user_id FROM active_users WHERE person IN ({people})").fetchall()
            assert {(user,) for user in it.members(ws, rule)["user_id"].to_pylist()} == set(expected) != set()


def months(ws):
    return {month.folder for month in ws.manifests(MONTH)}


def test_one_more_day_indexes_one_month_and_equals_reading_all_history(folder, monkeypatch):
    ws = opened(folder)
    before = months(ws)
    deliver_day(folder, DAYS[-1])
    refresh(ws)
    plan = pipeline.assign(ws, force=True)
    assert len(months(ws) - before) == 1
    assert plan.window.searches < 0.6 * plan.history.searches
    check_assignment(ws, monkeypatch)


def test_why_shows_the_themes_of_someone_whose_evidence_has_expired(shop):
    found = it.explain(opened(shop), "u0")
    assert (found.affinities, found.first_day.month) == ([], 1)
    typed = rows(opened(shop), "SELECT DISTINCT query FROM searches WHERE user_id = 'u0'")
    assert {(query,) for theme in found.themes for query in theme.queries} == set(typed)


@pytest.mark.slow
def test_late_files_corrections_links_erasure_and_expiry_equal_a_rebuild(folder, monkeypatch):
    links = [("u10", "ann"), ("u11", "ann"), ("u0", "bob"), ("u20", "bob")]
    ws = opened(folder)

    def expire():
        nonlocal ws
        ws = opened(folder, "privacy.retention_days=90")
        assert retention.expire(ws).days

    for step in (
        lambda: deliver_day(folder, DAYS[1] + pd.Timedelta(days=1)),
        lambda: [deliver_day(folder, day, seed=1) for day in (DAYS[7], DAYS[-3])],
        lambda: deliver(folder, "identities/all.csv", "user_id person_id", links),
        lambda: erasure.erase(ws, ["u11", "u30"]),
        expire,
    ):
        step()
        ws.collect_garbage(grace_seconds=0)
        assert it.explain(ws, "u20").themes
        refresh(ws)
        pipeline.assign(ws, force=True)
        check_assignment(ws, monkeypatch)

    monkeypatch.setattr(publish_activity, "GRACE_SECONDS", 0)
    monkeypatch.setattr(versions, "KEPT_ASSIGNMENTS", 1)
    before = months(ws)
    versions.prune(ws)
    assert months(ws) < before
    check_assignment(ws, monkeypatch)


@pytest.mark.slow
@pytest.mark.parametrize("builds_again", [False, True])
def test_expired_days_that_are_loaded_again_get_their_themes_back(folder, builds_again):
    ws = opened(folder, "method=paper")
    pipeline.run(ws, force=True)
    names = pointers.require_version, pointers.publication
    before = [themes(ws, Plan.open(ws, name(ws))) for name in names]
    scored = scores(ws, Plan.open(ws, pointers.publication(ws)))

    assert retention.expire(opened(folder, "privacy.retention_days=60")).days
    refresh(ws)
    (pipeline.run if builds_again else pipeline.assign)(ws, force=True)

    assert scores(ws, Plan.open(ws, pointers.publication(ws))) == scored
    assert themes(ws, Plan.open(ws, pointers.publication(ws))) == before[1]
    assert (themes(ws, Plan.open(ws, pointers.require_version(ws))) == before[0]) == builds_again


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [
        Change("add", "outdoors", ("tent", "golf")),
        Change("drop", "sofa"),
        Change("merge", "tent", ("golf",)),
        Change("rename", "sofa", ("couches",)),
    ],
    ids=lambda change: change.action,
)
def test_an_edit_scores_only_what_it_changes_and_equals_scoring_everything(folder, monkeypatch, change):
    ws, found, find = opened(folder), [], reuse.Reuse.find
    before = months(ws)
    monkeypatch.setattr(reuse.Reuse, "find", lambda *given: found.append(find(*given)) or found[-1])
    monkeypatch.delattr(ranking, "by_merit")
    it.curate(ws, change, force=True)
    assert [one.changed.sum() for one in found] == [change.action in ("add", "merge")] * 2
    assert [one.short.any() for one in found] == [change.action in ("drop", "merge")] * 2
    assert months(ws) == before
    for name in (pointers.require_version(ws), pointers.publication(ws)):
        plan = Plan.open(ws, name)
        assert scores(ws, plan) == scored_afresh(ws, plan, monkeypatch)[0]
