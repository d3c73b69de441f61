"""Changing audiences and labels in Chromium."""

import pytest
from playwright.sync_api import expect

import interest_tasks as it
from interest_tasks.storage.workspace import Workspace

pytestmark = pytest.mark.servers
expect.set_options(timeout=60_000)


@pytest.fixture
def ws(workspace, monkeypatch):
    monkeypatch.setenv("INTEREST_TASKS_AUDIENCES__EXPORT_TO", "../exports")
    return Workspace.open(workspace.root)


def test_the_badge_tells_saved_from_live_and_says_why_an_export_failed(browse, ws, tmp_path):
    def shows(*texts):
        page.reload()
        for text in texts:
            expect(page.locator("#entries")).to_contain_text(text)

    it.save(ws, "Riders", "cycling", size=120)
    page = browse(ws, "/saved")
    shows("saved, not yet exported", "+120, −0")
    it.export_saved(ws)
    shows("120 exported", "Last export", "UTC")
    it.save(ws, "Riders", "cycling", size=110, replace=True)
    shows("saved, not live yet", "120 are still live", "+0, −10")

    (tmp_path / "blocked").touch()
    with pytest.raises(OSError, match="blocked"):
        it.export_saved(Workspace.open(ws.root, ["audiences.export_to=../blocked"]))
    shows("export failed", "blocked")
    it.export_saved(ws)
    shows("110 exported")
