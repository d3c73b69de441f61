"""The first release, taken from git's history, writes a workspace. Today's code must open it and carry on."""

import io
import os
import re
import shutil
import subprocess
import sys
import tarfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import interest_tasks as it
from interest_tasks import views
from interest_tasks.resources import ROOT
from interest_tasks.sessions.refresh import refresh_sessions
from interest_tasks.simulate.logs import simulate
from interest_tasks.simulate.scenario import SMALL
from interest_tasks.storage import database
from interest_tasks.storage.folder import Folder
from tests.commands import blocks, command, shown_on
from tests.lifecycle.ad_server import AdServer, users_in
from tests.traces import traces
from tests.workspaces import rows

pytestmark = pytest.mark.slow

RELEASE = "367b3d5"
VIEWS = """searches impressions clicks ads categories rejects sessions term_pairs themes labels affinities profiles
backtest_affinities backtest_profiles label_evaluation coverage coverage_by_activity click_evaluation
click_predictions click_scores""".split()  # noqa: SIM905
SETTINGS = """\
holdout_days = 4
audiences = { export_to = "../exports", min_size = 10 }
[sources]
searches.path = "../daily/searches/{date}.csv"
impressions.path = "../daily/impressions/{date}.csv"
ads.path = "../daily/ads.csv"
categories.path = "../daily/categories.csv"
"""
SCENARIO = replace(SMALL, searches=16_000, users=600, days=18)
LAST_DAY = "2026-01-22"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"This copy lacks git's history, which holds the release {RELEASE}")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def written(release, tmp_path_factory):
    """The project as the release left it. Its last day's files have not come yet."""
    folder = tmp_path_factory.mktemp("format-1")
    simulate(folder / "logs", SCENARIO)
    simulate(folder / "daily", SCENARIO, daily=True)
    for source in ("searches", "impressions"):
        (folder / f"daily/{source}/{LAST_DAY}.csv").rename(folder / f"late-{source}")
    (folder / "workspace").mkdir()
    (folder / "workspace/interest-tasks.toml").write_text(SETTINGS)
    (folder / "workspace/format.json").write_text('{"format": 1}')
    script = Path(__file__).with_name("write_format_1.py")
    environment = os.environ | {"PYTHONPATH": str(release / "src")}
    environment.pop("INTEREST_TASKS_LABELS__ENCODER")  # The release has no such setting.
    subprocess.run([sys.executable, script], cwd=folder, env=environment, check=True)
    return folder


@pytest.fixture
def project(written, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(written, tmp_path / "project"))
    monkeypatch.setenv("INTEREST_TASKS_WORKSPACE", "workspace")
    return Path.cwd()


def killed_at_every_change(monkeypatch):
    """Open the workspace again and again. Each try dies before the first change that no try has reached."""
    reached = set()

    def dying(change):
        def changed(ws, *args, **kwargs):
            point = change.__name__, re.sub(r"-\d+\.\w{8}", "", str(args[:1]))
            if "locks/" not in point[1] and point not in reached:
                reached.add(point)
                raise KeyboardInterrupt
            change(ws, *args, **kwargs)

        return changed

    with monkeypatch.context() as patch:
        for name in ("write", "put", "delete"):
            patch.setattr(Folder, name, dying(getattr(Folder, name)))
        while True:
            with suppress(KeyboardInterrupt):
                return it.Workspace.open("workspace"), len(reached)


def test_every_view_has_the_same_rows_without_the_source_files_wherever_the_upgrade_is_killed(
    project, monkeypatch
):
    shutil.rmtree("daily")
    ws, kills = killed_at_every_change(monkeypatch)
    assert kills > 2 * SCENARIO.days - 4
    ws.collect_garbage(grace_seconds=0)
    assert not list(project.glob("workspace/data/days/**/*.parquet"))
    with database.connect(ws) as con:
        views.attach(ws, con)
        for view in VIEWS:
            before = con.from_arrow(pq.read_table(f"views/{view}.parquet"))
            now = con.table(view).select(*(f'"{column}"' for column in before.columns))
            assert now.order("ALL").fetchall() == before.order("ALL").fetchall(), view

    searches = rows(ws, "SELECT user_id, ts, query FROM searches ORDER BY ALL")
    ws.remove("sessions")
    refresh_sessions(ws)
    assert rows(ws, "SELECT user_id, ts, query FROM searches ORDER BY ALL") == searches


@pytest.mark.parametrize("sources", ["kept", "gone"])
def test_it_carries_on_with_the_next_day(project, sources):
    forgotten, ad_server = Path("forgotten.txt").read_text(), AdServer()
    ad_server.collect(project / "exports")
    for source in ("searches", "impressions"):
        for path in Path("daily", source).iterdir() if sources == "gone" else ():
            path.unlink()
        Path(f"late-{source}").rename(f"daily/{source}/{LAST_DAY}.csv")
    ws = it.Workspace.open("workspace")
    earlier = f"SELECT user_id, ts, query FROM searches WHERE ts < '{LAST_DAY}' ORDER BY ALL"
    searches, labels = rows(ws, earlier), rows(ws, "SELECT label_id, label FROM labels ORDER BY ALL")

    with pytest.raises(it.UserError, match="Run `interest-tasks assign`"):
        it.estimate(ws, 'searched "cycling"')
    command("ingest")
    command("assign")
    assert it.estimate(ws, 'searched "cycling" in the last 30 days').users >= 10
    command("clicks", "predict")
    with pytest.raises(it.UserError, match="has no ad model"):
        it.rank_ads(ws, [{"ts": LAST_DAY, "query": "bike"}], ["ad00001"])

    assert rows(ws, earlier) == searches
    assert rows(ws, "SELECT label_id, label FROM labels ORDER BY ALL") == labels
    assert str(rows(ws, "SELECT max(last_seen) FROM profiles")[0][0]) == LAST_DAY
    assert str(rows(ws, "SELECT max(ts)::DATE FROM click_scores")[0][0]) == LAST_DAY
    ad_server.collect(project / "exports")
    for segment in ("outdoor-folk", "like-cyclists"):
        members = set(it.members(ws, it.read_saved(ws, segment))["user_id"].to_pylist())
        assert ad_server.targeted[segment] == users_in(Path("exports", segment, "members.csv")) == members
    assert traces("workspace", forgotten) == []


def test_its_versions_can_be_replaced_and_gone_back_to(project):
    ws = it.Workspace.open("workspace")
    added = "SELECT count(*) FROM labels WHERE label = 'road racing' AND users > 0"
    command("rollback")
    assert rows(ws, added) == [(0,)]
    command("rollback", "--release")
    command("ingest", "--restore", "2026-01-07")
    command("run")
    assert rows(ws, added) == [(1,)]
    assert rows(ws, "SELECT count(*) > 0 FROM searches WHERE ts::DATE = '2026-01-07'") == [(True,)]


@pytest.mark.parametrize(
    "page", ["README", "architecture", "audiences", "click-prediction", "input", "operations", "privacy"]
)
def test_the_commands_in_its_docs_still_work(release, project, page):
    shown = shown_on(next(release.rglob(f"{page}.md")))
    assert shown
    for words in shown:
        command(*words)


def test_the_python_in_its_docs_still_works(release, project):
    for page in ("audiences", "click-prediction"):
        (block,) = blocks(release / f"docs/{page}.md", "python")
        exec(block, {})
    ws = it.Workspace.open("workspace")
    members = it.members(ws, "cycling", size=25, control=False)["user_id"].to_pylist()
    assert it.labels(ws, search="cycling")[0].label == it.label_details(ws, "cycling").listing.label
    assert it.estimate(ws, "cycling", size=25, campaign=None).users == len(members) == 25
    assert "cycling" in it.lookalike(ws, members, size=100).traits
    assert "cycling" in [affinity.label for affinity in it.explain(ws, members[0]).affinities]
    assert "gardening" in [old.label for old in it.preview(ws, it.Change("drop", "gardening")).gone]
    it.delete_saved(ws, "Cyclists")
    assert sorted(it.export_saved(ws)) == sorted(saved.segment_id for saved in it.saved_audiences(ws))


def test_every_setting_in_its_docs_is_still_one(release):
    def listed(folder):
        return set(
            re.findall(r"^\| `([\w.]+)` \|", (folder / "docs/configuration.md").read_text(), re.MULTILINE)
        )

    assert listed(release) <= listed(ROOT)
