import pytest

import interest_tasks as it
from interest_tasks.storage.workspace import Workspace
from tests.plugins.recount import text_of


@pytest.mark.parametrize(("role", "live", "added"), [("user", "under 5", "under 5"), ("admin", "3", "1")])
def test_small_exports_are_counted_for_operators_only(visit, workspace, monkeypatch, role, live, added):
    monkeypatch.setenv("INTEREST_TASKS_AUDIENCES__MIN_SIZE", "1")
    monkeypatch.setenv("INTEREST_TASKS_AUDIENCES__EXPORT_TO", "../out")
    ws = Workspace.open(workspace.root)
    client = visit(ws, role)
    it.save(ws, "Riders", "cycling", size=3)
    it.export_saved(ws)
    assert f"{live} exported Delivery 1: +{live}, −0 ids" in text_of(client.get("/saved").text)

    it.save(ws, "Riders", "cycling", size=4, replace=True)
    assert f"{live} are still live Next export: +{added}," in text_of(client.get("/saved").text)
    review = text_of(client.post("/saved/riders/delete", json={}).text)
    assert f"{live} live now" in review
    assert f"Its {live} live users are removed" in review
    assert ("under 5 to export" if role == "user" else "4 to export") in review
