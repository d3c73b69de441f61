"""Whatever happens to either side, consumers end with the right members and no number changes its contents."""

import json
import shutil
from contextlib import suppress

import pytest

import interest_tasks as it
from interest_tasks.audiences.export import files
from interest_tasks.operations.privacy.erasure import erase
from interest_tasks.operations.privacy.retention import expire
from interest_tasks.storage.workspace import Workspace
from tests.lifecycle.ad_server import AdServer, users_in
from tests.traces import traces


class Project:
    """A workspace with its exports beside it, and a consumer who has loaded the first delivery."""

    def __init__(self, folder):
        self.folder, self.server = folder, AdServer()

    def open(self, export_to="../exports"):
        return Workspace.open(self.folder / "ws", [f"audiences.export_to={export_to}"] * bool(export_to))

    def export(self, expression=None, name="riders"):
        if expression:
            it.save(self.open(), name, expression, size=110, replace=True)
        it.export_saved(self.open())

    def load(self):
        """Apply the new deliveries and delete them, as the docs advise. Returns the members of `riders`."""
        self.server.collect(self.folder / "exports")
        for path in self.folder.glob("exports/[!.]*/0*"):
            path.unlink()
        for path in self.folder.glob("exports/*/members.csv"):
            assert users_in(path) == self.server.targeted[path.parent.name]
        return self.server.targeted["riders"]

    def members(self):
        return set(it.members(self.open(), it.read_saved(self.open(), "riders"))["user_id"].to_pylist())

    def back_up(self):
        shutil.copytree(self.folder / "ws", self.folder / "backup")

    def restore(self):
        shutil.rmtree(self.folder / "ws")
        (self.folder / "backup").rename(self.folder / "ws")

    def store_as_format_1(self):
        for path in self.folder.glob("ws/manifests/exports/*.json"):
            stored = json.loads(path.read_text())
            for name in ("export_to", "workspace", "full"):
                del stored["facts"][name]
            path.write_text(json.dumps(stored))
        (self.folder / "exports/riders/.delivery").unlink()


@pytest.fixture
def project(built, tmp_path):
    shutil.copytree(built.root, tmp_path / "project/ws")
    project = Project(tmp_path / "project")
    project.export("cycling")
    project.load()
    return project


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_deleting_loaded_deliveries_changes_nothing(project):
    before = contents(project.folder / "exports")
    project.export()
    assert contents(project.folder / "exports") == before


@pytest.mark.parametrize(
    "mishap",
    [
        lambda folder: shutil.rmtree(folder.parent),
        lambda folder: (folder / "members.csv").unlink(),
        lambda folder: (folder / "members.csv").write_bytes(b""),
        lambda folder: (folder / "members.csv").write_text("user_id,segment_id\nu1,riders\n"),
    ],
)
def test_a_destination_that_lost_its_files_is_refilled(project, mishap):
    mishap(project.folder / "exports/riders")
    project.export()
    assert users_in(project.folder / "exports/riders/000002-add.csv") == project.members()
    assert project.load() == project.members()


def test_removals_that_were_lost_before_they_were_loaded_are_repeated(project):
    held = project.load()
    project.export("fishing")
    project.export("gardening")
    shutil.rmtree(project.folder / "exports")
    project.export()
    added, removed = (users_in(project.folder / f"exports/riders/000004-{n}.csv") for n in ("add", "remove"))
    assert held - removed | added == project.members()


def test_a_deleted_audiences_folder_does_not_come_back_for_ever(project):
    it.delete_saved(project.open(), "riders")
    for _ in range(2):
        project.export()
        assert project.load() == set()
        shutil.rmtree(project.folder / "exports/riders")
    project.export()
    assert not (project.folder / "exports/riders").exists()


def test_a_restored_workspace_carries_on_from_the_destination(project):
    project.back_up()
    project.export("fishing")
    project.export("gardening", name="saved-later")
    project.load()
    project.restore()
    project.export()
    assert project.load() == project.members()
    assert project.server.targeted["saved-later"] == set()


@pytest.mark.parametrize("written", range(4))
@pytest.mark.parametrize("then", ["restored", "members lost"])
def test_a_delivery_that_was_cut_short_survives_a_second_mishap(project, monkeypatch, written, then):
    project.back_up()
    allowed, encode = iter(range(written)), files.encode

    def failing(table, kind):
        if next(allowed, None) is None:
            raise OSError("No space left on device")
        return encode(table, kind)

    with monkeypatch.context() as patch, suppress(OSError):
        patch.setattr(files, "encode", failing)
        project.export("fishing")
    project.restore() if then == "restored" else (project.folder / "exports/riders/members.csv").unlink()
    project.export("gardening")
    assert project.load() == project.members()


def test_a_deleted_record_is_replaced_by_what_the_destination_lists(project):
    user, *others = sorted(project.members())
    shutil.rmtree(project.folder / "ws/data/exports")
    erase(project.open(), [user])
    assert project.load() == set(others)


def test_a_backup_does_not_bring_back_a_forgotten_user(project):
    user = min(project.members())
    project.back_up()
    erase(project.open(), [user])
    project.load()
    project.restore()
    project.export()
    assert user not in project.load() | project.members()
    expire(project.open())
    assert traces(project.folder / "ws", user) == []


def test_forgetting_after_a_restore_reaches_what_was_exported_since(project):
    project.back_up()
    project.export("fishing")
    user, *others = sorted(project.load())
    project.restore()
    erase(project.open(), [user])
    assert project.load() == set(others)


def test_another_workspaces_segments_are_left_alone(project, workspace):
    other = Workspace.open(workspace.root, [f"audiences.export_to={project.folder}/exports"])
    it.save(other, "theirs", "fishing", size=110)
    it.export_saved(other)
    project.export()
    assert project.load() == project.members()
    assert len(project.server.targeted["theirs"]) == 110


def test_an_unwritable_segment_holds_up_no_other(project):
    project.export("cycling", name="blocked")
    user = min(project.load())
    blocked = project.folder / "exports/blocked"
    parked = blocked.rename(project.folder / "parked")
    blocked.write_text("not a folder")
    with pytest.raises(OSError, match="blocked"):
        erase(project.open(), [user])
    assert user not in project.load()
    assert {path.split("/")[2] for path in traces(project.folder / "ws", user)} == {"blocked"}
    with pytest.raises(OSError, match="blocked"):
        project.export("fishing")
    assert project.load() == project.members()

    blocked.unlink()
    parked.rename(blocked)
    erase(project.open(), [user])
    project.load()
    assert user not in project.server.targeted["blocked"]
    assert traces(project.folder / "ws", user) == []


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
@pytest.mark.parametrize("export_to", ["../exports", None])
@pytest.mark.parametrize("is_format_1", [False, True])
def test_removals_follow_a_project_that_is_moved_or_copied(
    project, tmp_path, relocate, export_to, is_format_1
):
    if is_format_1:
        project.store_as_format_1()
    user, *others = sorted(project.members())
    old, project.folder = project.folder, relocate(project.folder, tmp_path / "new")
    before = contents(old)
    assert erase(project.open(export_to), [user]).removals == 1
    assert users_in(project.folder / "exports/riders/000002-add.csv") == set()
    assert project.load() == set(others)
    assert contents(old) == before


def test_a_full_path_given_once_follows_a_move_but_not_a_copy(project, tmp_path):
    it.export_saved(project.open(project.folder / "exports"))
    user, before = min(project.members()), contents(project.folder / "exports")
    with pytest.raises(it.UserError, match="moved or copied"):
        erase(Workspace.open(shutil.copytree(project.folder / "ws", tmp_path / "copy")), [user])
    assert contents(project.folder / "exports") == before
    erase(Workspace.open(shutil.move(project.folder / "ws", tmp_path / "moved")), [user])
    assert user not in project.load()


def test_removals_reach_the_configured_destination_after_an_export_elsewhere(project):
    user, *others = sorted(project.members())
    it.export_saved(project.open("../test"))
    erase(project.open("../exports"), [user])
    for place in ("exports", "test"):
        assert users_in(project.folder / place / "riders/members.csv") == set(others)
    assert users_in(max(project.folder.glob("exports/riders/*-remove.csv"))) == {user}
