import os
from pathlib import Path

import pytest

from interest_tasks.storage import database, suppression
from interest_tasks.storage.artifacts import ANY
from interest_tasks.storage.workspace import Workspace


@pytest.fixture(autouse=True)
def open_umask():
    before = os.umask(0o002)
    yield
    os.umask(before)


def filled(folder):
    def write(target):
        with database.connect() as con:
            con.sql("SELECT 'a' AS user_id").write_parquet(str(target / "searches.parquet"))
        return {}

    ws = Workspace.create(folder)
    ws.commit(ANY.at("days/1"), 1, write)
    suppression.add(ws, ["b"])
    return Path(ws.root)


def modes(*paths):
    return {path.stat().st_mode & 0o777 for top in paths for path in (top, *top.rglob("*"))}


@pytest.mark.parametrize(
    ("parent", "expected"),
    [
        (0o755, {0o700, 0o600}),
        (0o1777, {0o700, 0o600}),
        (0o750, {0o750, 0o640}),
        (0o2755, {0o750, 0o640}),
        (0o775, {0o770, 0o660}),
        (0o2770, {0o770, 0o660}),
    ],
    ids=str,
)
def test_files_are_private_unless_their_folder_is_shared_with_a_group(tmp_path, parent, expected):
    tmp_path.chmod(parent)
    assert modes(filled(tmp_path / "new/ws")) == expected
    assert tmp_path.stat().st_mode & 0o7777 == parent


@pytest.mark.parametrize("parent", [0o770, 0o2770])
def test_files_belong_to_a_shared_folders_group(tmp_path, parent):
    groups = {4242} if os.geteuid() == 0 else set(os.getgroups()) - {os.getegid()}
    if not groups:
        pytest.skip("This account is in only one group")
    os.chown(tmp_path, -1, min(groups))
    tmp_path.chmod(parent)
    assert {path.stat().st_gid for path in filled(tmp_path).rglob("*")} == {min(groups)}


@pytest.mark.parametrize(("folders", "expected"), [(0o755, {0o700, 0o600}), (0o775, {0o770, 0o660})])
def test_an_upgrade_closes_our_files_and_leaves_the_users_own(tmp_path, folders, expected):
    root = filled(tmp_path)
    (root / "notes.txt").touch()
    (root / "format.json").write_text('{"format": 1}')
    for path in (root, *root.rglob("*")):
        path.chmod(folders if path.is_dir() else folders & 0o666)
    Workspace.open(root)
    assert modes(root / "data", root / "privacy", root / "manifests") == expected
    assert modes(root / "notes.txt") == {folders & 0o666}


@pytest.mark.parametrize(("destination", "expected"), [(0o755, {0o700, 0o600}), (0o750, {0o750, 0o640})])
def test_an_upgrade_closes_earlier_exports_but_not_to_an_ad_servers_group(tmp_path, destination, expected):
    ws = Workspace.create(tmp_path / "ws", 'audiences.export_to = "../out"')
    ws.record(ANY.at("exports/golf"), 1, {})
    ws.write_json("format.json", {"format": 1})
    segment = tmp_path / "out/golf"
    segment.mkdir(0o755, parents=True)
    (segment / "members.csv").touch(0o644)
    segment.parent.chmod(destination)
    Workspace.open(ws.location)
    assert modes(segment) == expected
