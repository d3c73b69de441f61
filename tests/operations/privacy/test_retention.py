from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from unittest.mock import Mock

import pytest
from typer.testing import CliRunner

from interest_tasks import Change, UserError, pipeline
from interest_tasks.audiences.define import definitions
from interest_tasks.audiences.export import exports
from interest_tasks.cli import app
from interest_tasks.ingest.files import expiry
from interest_tasks.ingest.files.expiry import first_kept_day
from interest_tasks.operations.privacy import scrub
from interest_tasks.operations.privacy.retention import expire
from interest_tasks.sessions.refresh import refresh
from interest_tasks.sessions.snapshot import Log
from interest_tasks.simulate.logs import simulate
from interest_tasks.simulate.scenario import SMALL
from interest_tasks.storage.workspace import Workspace
from tests.traces import traces

FIRST_KEPT = date(2026, 1, 7)
ROWS = """user_id,ts,query
u-left-early,2026-01-05 12:00:00,cycling helmet
u-stayed,2026-01-05 12:00:00,cycling longago
u-stayed,2026-01-06 23:59:00,cycling beforemidnight
u-stayed,2026-01-07 00:00:00,cycling aftermidnight
"""


@pytest.fixture
def ws(tmp_path):
    """Eight days, from 5 January."""
    scenario = replace(SMALL, searches=10_000, users=300, days=8, interests=8)
    searches = simulate(tmp_path / "log", scenario, daily=True)["searches"]
    (tmp_path / "log/searches/theirs.csv").write_text(ROWS)
    return Workspace.create(tmp_path / "ws", f"holdout_days = 2\n[sources.searches]\npath = '{searches}'")


def keeping(ws, days):
    return Workspace.open(ws.root, [f"privacy.retention_days={days}"])


def test_counts_back_from_the_logs_last_day_but_never_from_the_future(ws):
    assert first_kept_day(ws, date(2006, 5, 15)) is None
    assert first_kept_day(keeping(ws, 15), date(2006, 5, 15)) == date(2006, 5, 1)
    assert first_kept_day(keeping(ws, 15), date(2999, 1, 1)) <= datetime.now(UTC).date() - timedelta(14)


def test_every_day_is_kept_by_default(ws):
    refresh(ws)
    result = CliRunner().invoke(app, ["expire", "-w", ws.root])
    assert "Every day is kept" in result.output
    assert len(Log.read(ws).days) == 8


def test_one_search_with_a_wrong_clock_expires_nothing(ws, tmp_path):
    (tmp_path / "log/searches/stray.csv").write_text("user_id,ts,query\nu,2026-09-01 00:00:00,tent\n")
    refresh(ws)
    assert expire(keeping(ws, 30)) == (0, 0)


def test_an_empty_workspace_has_nothing_to_expire(ws):
    assert expire(keeping(ws, 1)) == (0, 0)


def test_a_label_edit_asks_for_a_build_once_all_that_the_version_learnt_from_has_expired(ws):
    pipeline.run(ws)
    expire(keeping(ws, 1))
    with pytest.raises(UserError, match="have expired or been erased"):
        pipeline.curate(ws, Change("drop", "cycling"))
    assert ws.read("labels.toml") is None


def test_expired_searches_and_users_are_gone_and_stay_gone(ws):
    pipeline.run(ws)
    ws = keeping(ws, 6)
    assert expire(ws).days == 2
    expired = ("u-left-early", "cycling longago", "cycling beforemidnight")
    assert traces(ws.root, *expired) == []
    assert traces(ws.root, "cycling aftermidnight")
    assert expire(ws) == (0, 0)

    ws.write("labels.toml", b'add.roses = ["rose"]')
    pipeline.relabel(ws)
    ws.remove("files")
    pipeline.run(ws)
    assert Log.read(ws).days[0] == FIRST_KEPT
    assert traces(ws.root, *expired) == []


@pytest.mark.parametrize("killed_in", [None, "remove", "withdraw"])
def test_expiry_needs_nothing_from_the_days_that_have_already_gone(ws, monkeypatch, killed_in):
    ws = Workspace.open(ws.root, ["audiences.export_to=../out", "audiences.min_size=1"])
    pipeline.run(ws)
    for name, expression in [("in", "cycling"), ("out", "NOT cycling")]:
        definitions.save(ws, name, expression)
    exports.export_saved(ws)
    lists = list(Path(ws.root).parent.glob("out/*/members.csv"))
    assert any("u-left-early" in path.read_text() for path in lists)

    ws = Workspace.open(ws.root, ["privacy.retention_days=6", "audiences.min_size=1"])
    if killed_in:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(
                scrub if killed_in == "remove" else exports, killed_in, Mock(side_effect=KeyboardInterrupt)
            )
            expire(ws)
    else:
        expiry.remove_before(ws, FIRST_KEPT)
    assert expire(ws).users >= 1
    assert traces(ws.root, "u-left-early", "cycling longago", "cycling beforemidnight") == []
    assert not any("u-left-early" in path.read_text() for path in lists)
    assert any("u-stayed" in path.read_text() for path in lists)
