"""Changing audiences and labels in Chromium."""

import pytest
from playwright.sync_api import expect

import interest_tasks as it
from interest_tasks import pipeline
from interest_tasks.storage.workspace import Workspace

pytestmark = pytest.mark.servers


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


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()


def edit(browse, ws, segment_id, expression):
    """A seller who has opened the audience in the builder and typed another expression."""
    page = browse(ws, f"/saved/{segment_id}")
    click(page, "Open in the builder", "link")
    with page.expect_response(lambda answer: "/builder?" in answer.url):
        page.locator("#expression").fill(expression)
    expect(page.locator("#reach b")).to_have_text(f"{it.estimate(ws, expression).users:,}")
    return page


def test_an_edit_that_leaves_too_few_after_the_control_share_says_so_and_can_be_undone(browse, ws):
    first = it.save(ws, "Riders", "cycling", size=120)
    it.export_saved(ws)
    page = browse(ws, "/saved/riders")
    click(page, "Rename, or change the control")
    page.get_by_label("Control, %").fill("40")
    click(page, "See what would change")
    expect(page.locator("#review")).to_contain_text("Its 120 live users are removed")
    assert it.read_saved(ws, "riders") == first
    click(page, "Save the change, and empty the audience")
    expect(page.locator("#exports")).to_contain_text("removal pending")
    click(page, "Undo the last edit")
    click(page, "Restore it")
    expect(page.locator("#exports")).to_contain_text("120 exported")
    assert it.read_saved(ws, "riders") == first


def test_two_sellers_see_each_others_changes_and_deletions(browse, ws):
    it.save(ws, "Riders", "NOT golf", control_share=0.1)
    page = edit(browse, ws, "riders", "NOT fishing")
    theirs = it.save(ws, "Riders", "NOT cycling", control_share=0.3, replace=True)
    click(page, "Save audience")
    expect(page.locator("#review")).to_contain_text("Someone changed Riders after you opened it")
    assert it.read_saved(ws, "riders") == theirs

    it.save(ws, "Riders", "NOT gardening", replace=True)
    click(page, "Replace it")
    expect(page.locator("#review del")).to_have_text("NOT gardening")
    click(page, "Replace it")
    page.wait_for_url("**/saved/riders?done=saved*")
    ours = it.read_saved(ws, "riders")
    assert (list(ours.labels.values()), ours.control_share) == (["fishing"], 0.3)

    page, other = edit(browse, ws, "riders", "NOT golf"), browse(ws, "/saved/riders")
    it.export_saved(ws)
    click(other, "Delete")
    click(other, "Yes, delete it")
    expect(other.locator("#entries")).to_contain_text("removal pending")
    click(page, "Save audience")
    expect(page.locator("#review")).to_contain_text("Someone deleted this audience")
    assert it.saved_audiences(ws) == []
    click(other, "Restore")
    click(other, "Restore it")
    other.wait_for_url("**/saved/riders?done=undone")
    assert it.saved_audiences(ws) == [ours]


def test_a_rename_keeps_the_segment_and_a_taken_name_offers_to_replace_it(browse, ws):
    it.save(ws, "Riders", "NOT golf", control_share=0.2)
    it.export_saved(ws)
    page = browse(ws, "/saved/riders")
    click(page, "Rename, or change the control")
    page.get_by_label("Name").fill("Spring")
    click(page, "See what would change")
    click(page, "Save the change")
    page.wait_for_url("**/saved/riders?done=saved*")
    expect(page.locator("#exports .badge")).to_contain_text(" exported")

    page.goto("/builder?expression=NOT+fishing")
    page.get_by_label("Name").fill("Spring")
    click(page, "Save audience")
    click(page, "Replace it")
    page.wait_for_url("**/saved/riders?done=saved*")
    [only] = it.saved_audiences(ws)
    assert (only.name, list(only.labels.values()), only.control_share) == ("Spring", ["fishing"], 0.2)


def test_a_merge_shows_whom_it_empties_and_an_undo_is_not_finished_until_it_is_live(browse, ws):
    users = it.estimate(ws, it.save(ws, "Strummers", "guitar AND NOT fishing")).users
    page = browse(ws, "/curation?action=merge&label=guitar")
    page.get_by_label("Label to merge into it").fill("fishing")
    click(page, "See what would change")
    expect(page.locator(".impacts .num b")).to_have_text([str(users), "under 5"])
    click(page, "Apply, and empty the audience")
    expect(page.get_by_text("not live yet")).to_be_visible()
    pipeline.republish(ws)
    expect(page.get_by_text("live", exact=True)).to_be_visible()

    click(page, "Undo")
    expect(page.locator(".impacts .num b")).to_have_text(["under 5", str(users)])
    click(page, "Apply")
    expect(page.get_by_text("taken out, still live")).to_be_visible()
    expect(page.get_by_role("button", name="Make them live")).to_be_visible()
    click(page, "Saved", "link")
    expect(page.get_by_text("saved, but not live yet")).to_be_visible()


def test_adding_under_a_labels_name_shows_the_audiences_that_it_changes(browse, ws):
    users = it.estimate(ws, it.save(ws, "Golfers", "golf")).users
    page = browse(ws, "/curation?label=golf")
    page.get_by_label("Seed keywords").fill("guitar")
    click(page, "See what would change")
    expect(page.get_by_role("button", name="Replace the label")).to_be_visible()
    before, after = map(int, page.locator(".impacts .num b").all_inner_texts())
    assert users == before < after == int(page.locator("#brief-size b").inner_text())


def test_lookalikes_save_the_result_that_is_shown(browse, ws):
    riders, gardeners = (it.members(ws, x, size=100)["user_id"].to_pylist() for x in ("cycling", "gardening"))
    page = browse(ws, "/lookalikes")
    page.get_by_label("User ids").fill("\n".join(gardeners))
    click(page, "Find lookalikes")
    expect(page.get_by_role("link", name="gardening")).to_be_visible()
    page.get_by_label("User ids").fill("\n".join(riders))
    expect(page.get_by_role("button", name="Save audience")).to_have_count(0)
    click(page, "Find lookalikes")
    page.get_by_label("Name").fill("Like them")
    click(page, "Save audience")
    page.wait_for_url("**/saved/like-them?done=saved*")
    stored, shown = it.read_saved(ws, "Like them"), it.lookalike(ws, riders).definition
    assert (stored.weights, stored.size) == (shown.rule, shown.size)
