"""Promise 7, on a workspace that has been through every stage."""

import csv
import logging
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from interest_tasks import pipeline
from interest_tasks.audiences.define import definitions
from interest_tasks.audiences.export import exports
from interest_tasks.cli import app
from interest_tasks.ingest.files import load_file
from interest_tasks.operations.privacy.erasure import Erased, erase
from interest_tasks.pipeline import train_click_model
from interest_tasks.sessions.refresh import refresh
from interest_tasks.sessions.snapshot import Log
from interest_tasks.simulate.logs import simulate
from interest_tasks.simulate.scenario import SMALL
from interest_tasks.storage.workspace import Workspace
from tests.traces import traces

USER = "u-to-be-forgotten"
SECRETS = (USER, "zyxwvut", "qwertzuiop")
"""Their id, and two words that no one else typed."""
EDITS = b'[add]\ncycling = ["cycling"]\n'


def write_log(folder, scenario):
    """A simulated log, and a file with a keen cyclist's searches on each of its days."""
    sources = simulate(folder, scenario, daily=True)
    queries = ["cycling helmet", "cycling saddle zyxwvut", "road bike pedal", "qwertzuiop zyxwvut", "cycling"]
    days = sorted(path.stem for path in (folder / "searches").iterdir())
    rows = [f"{USER},{day} 12:0{n}:00,{query}\n" for day in days for n, query in enumerate(queries)]
    (folder / "searches/theirs.csv").write_text("user_id,ts,query\n" + "".join(rows))
    clicks = [f"{USER},{day} 12:00:00,ad00016,true\n" for day in days]
    (folder / "impressions/theirs.csv").write_text("user_id,ts,ad_id,clicked\n" + "".join(clicks))
    return "".join(f"[sources.{name}]\npath = '{path}'\n" for name, path in sources.items())


def exported(world, name):
    with (world.exports / "cyclists" / f"{name}.csv").open() as file:
        return {row["user_id"] for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def _finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("erasure")
    live = folder / "live"
    settings = write_log(live / "log", replace(SMALL, searches=15_000, users=400, days=10, interests=8))
    head = f"holdout_days = 2\n[audiences]\nexport_to = '{live}/exports'\nmin_size = 10\n"
    ws = Workspace.create(live / "ws", head + settings)
    ws.write("labels.toml", EDITS)
    pipeline.run(ws)
    train_click_model(ws, ["boosted"])
    definitions.save(ws, "cyclists", "cycling")
    exports.export_saved(ws)
    live.rename(folder / "finished")
    return folder


@pytest.fixture
def world(_finished):
    """A fresh copy, at the path that its plans and settings name."""
    live = shutil.copytree(_finished / "finished", _finished / "live")
    yield SimpleNamespace(ws=Workspace.open(live / "ws"), log=live / "log", exports=live / "exports")
    shutil.rmtree(live)


def test_a_forgotten_user_is_in_no_byte_even_after_a_full_backfill(world, caplog):
    ws = world.ws
    holders = {path.split("/")[1] for path in traces(ws.root, *SECRETS)}
    assert holders >= {
        "files",
        "sessions",
        "corpora",
        "profiles",
        "publications",
        "exports",
        "clicks",
    }
    others = Log.read(ws).searches - 50

    with caplog.at_level(logging.INFO):
        result = CliRunner().invoke(app, ["forget", USER, "-w", ws.root])
    assert result.exit_code == 0
    assert USER not in result.output + caplog.text
    assert traces(ws.root, *SECRETS) == []

    # Every file is delivered again, to a workspace that has lost all that it had read.
    for prefix in ("files", "days", "sessions", "robots"):
        ws.remove(prefix)
    pipeline.run(ws)
    assert traces(ws.root, *SECRETS) == []
    assert Log.read(ws).searches == others
    assert USER not in exported(world, "members")


def test_a_last_removal_is_sent_and_no_one_else_is_touched(world):
    before = exported(world, "members")
    assert USER in before
    assert erase(world.ws, [USER]).removals == 1
    assert exported(world, "000002-remove") == {USER}
    assert exported(world, "members") == before - {USER}

    assert erase(world.ws, [USER]) == Erased(requested=1, found=0, rows=0, files=0, removals=0, already=1)
    exports.export_saved(world.ws)
    assert exported(world, "members") == before - {USER}


def test_an_unreachable_destination_delays_only_the_record_of_the_export(world):
    parked = world.exports.rename(world.exports.with_name("parked"))
    world.exports.write_text("not a folder")
    with pytest.raises(OSError):
        erase(world.ws, [USER])
    assert {path.split("/")[1] for path in traces(world.ws.root, *SECRETS)} == {"exports"}

    world.exports.unlink()
    parked.rename(world.exports)
    erase(world.ws, [USER])
    assert exported(world, "000002-remove") == {USER}
    assert traces(world.ws.root, *SECRETS) == []


def test_the_current_version_can_be_relabelled_and_assigned_after_an_erasure(world):
    erase(world.ws, [USER, *sorted(exported(world, "members"))[:5]])
    world.ws.write("labels.toml", EDITS + b'roses = ["rose"]')
    pipeline.relabel(world.ws)
    pipeline.assign(world.ws)
    assert len(exported(world, "members")) > 10
    assert traces(world.ws.root, *SECRETS) == []


def test_a_running_backfill_does_not_bring_them_back(world, monkeypatch):
    (world.log / "searches/late.csv").write_text(
        f"user_id,ts,query\n{USER},2026-01-06 09:00:00,zyxwvut late\n"
    )
    has_read, erased, write = threading.Event(), threading.Event(), load_file._write

    def slow_write(*args):
        facts = write(*args)
        has_read.set()
        assert erased.wait(60)
        return facts

    monkeypatch.setattr(load_file, "_write", slow_write)
    with ThreadPoolExecutor() as pool:
        backfill = pool.submit(refresh, world.ws)
        assert has_read.wait(60)
        erase(world.ws, [USER])
        erased.set()
        backfill.result()
    assert traces(world.ws.root, *SECRETS) == []


@pytest.mark.slow
@pytest.mark.parametrize("stage", ["/pairs/", "/themes/", "/scores/", "publications/"])
def test_a_running_build_finishes_without_them(world, monkeypatch, stage):
    """The erasure comes just as a stage has stored its files, and before it has listed them."""
    store, counts = Workspace._store, []

    def store_then_erase(ws, scratch, folder):
        names = store(ws, scratch, folder)
        if stage in folder and not counts:
            counts.append(None)
            counts[0] = erase(ws, [USER])
        return names

    monkeypatch.setattr(Workspace, "_store", store_then_erase)
    pipeline.run(Workspace.open(world.ws.root, ["holdout_days=3"]))
    assert counts[0].found == 1
    assert traces(world.ws.root, *SECRETS) == []


def test_an_opt_out_keeps_a_user_from_ever_being_stored(tmp_path):
    settings = write_log(tmp_path / "log", replace(SMALL, searches=300, days=2))
    ws = Workspace.create(tmp_path / "ws", settings)
    (tmp_path / "opt-outs.txt").write_text(f"{USER}\n")
    result = CliRunner().invoke(app, ["forget", "--file", str(tmp_path / "opt-outs.txt"), "-w", ws.root])
    assert "No one matched. 1 id(s) had no rows" in result.output
    refresh(ws)
    assert traces(ws.root, *SECRETS) == []
    assert sum(manifest.facts["suppressed"] for manifest in ws.manifests("files")) == 12
