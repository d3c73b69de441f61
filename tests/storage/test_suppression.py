import pytest

from interest_tasks.errors import UserError
from interest_tasks.storage import suppression
from interest_tasks.storage.database import connect
from interest_tasks.storage.workspace import Workspace


@pytest.fixture
def ws(tmp_path):
    return Workspace.create(tmp_path / "ws")


def suppressed(ws, ids):
    with connect(ws) as con:
        suppression.attach(ws, con)
        rows = con.execute("SELECT id FROM unnest($1) AS ids (id) WHERE is_suppressed(id)", [ids])
        return sorted(found for (found,) in rows.fetchall())


def test_matches_exactly_the_ids_of_every_request(ws):
    ids = ["007", "7", "Zoë", "zoë", "o'neil", None]
    assert suppressed(ws, ids) == []
    suppression.add(ws, ["007"])
    suppression.add(ws, ["Zoë", "o'neil"])
    assert suppressed(ws, ids) == ["007", "Zoë", "o'neil"]


def test_the_digest_changes_only_with_the_list(ws):
    empty = suppression.digest(ws)
    suppression.add(ws, ["a", "b"])
    two = suppression.digest(ws)
    suppression.add(ws, ["b"])
    assert empty != two == suppression.digest(ws)


def test_two_workspaces_cannot_be_joined_on_their_hashes(ws, tmp_path):
    other = Workspace.create(tmp_path / "other")
    for workspace in (ws, other):
        suppression.add(workspace, ["a"])
    assert suppression.digest(ws) != suppression.digest(other)


def test_a_key_from_the_environment_stays_out_of_the_workspace(ws, tmp_path, monkeypatch):
    monkeypatch.setenv(suppression.KEY_VARIABLE, "kept-elsewhere")
    suppression.add(ws, ["a"])
    assert suppressed(ws, ["a", "b"]) == ["a"]
    assert not any(b"kept-elsewhere" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


@pytest.mark.parametrize("key", ["", "another"])
def test_a_missing_or_wrong_key_is_refused_rather_than_letting_everyone_back(ws, monkeypatch, key):
    monkeypatch.setenv(suppression.KEY_VARIABLE, "right")
    suppression.add(ws, ["a"])
    monkeypatch.setenv(suppression.KEY_VARIABLE, key)
    with pytest.raises(UserError, match="another key"):
        suppressed(ws, ["a"])
    with pytest.raises(UserError, match="another key"):
        suppression.add(ws, ["b"])
