from datetime import date, timedelta

from interest_tasks.ingest import drops, ingest
from interest_tasks.operations.status import spans, status
from interest_tasks.storage import pointers
from interest_tasks.storage.workspace import Workspace


def test_days_in_a_row_are_joined():
    assert spans(date(2026, 1, n) for n in (5, 6, 7, 9)) == "2026-01-05 to 2026-01-07, 2026-01-09"
    assert spans([]) == "none"


def test_an_empty_workspace_says_what_to_run(tmp_path):
    lines = status(Workspace.create(tmp_path))
    assert "interest-tasks ingest" in lines["Days loaded"]
    assert "interest-tasks run" in lines["Current version"]


def test_missing_stale_and_uncovered_days_and_rejects_are_shown(site):
    ws, gap = site.open(), site.last_day - timedelta(8)
    site.file("searches").write_text((site.folder / "late-searches").read_text() + "s,u,never,bikes,,1\n")
    ingest.ingest(ws)
    drops.drop(ws, gap)
    lines = status(ws)
    assert lines["Days loaded"] == f"15, from 2026-01-05 to {site.last_day}"
    assert lines["Missing"] == str(gap)
    assert lines["Stale"] == f"{gap + timedelta(1)} to {gap + timedelta(2)}, {site.last_day}"
    assert str(site.last_day) in lines["Not in every source"]
    assert lines["Left out"].startswith("1 rejected")
    assert lines["Current version"] == pointers.require_version(ws)
