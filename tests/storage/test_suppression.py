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
    with pytest.raises(UserError, match="made with another key" if key else "key is missing or empty"):
        suppressed(ws, ["a"])
    with pytest.raises(UserError, match="another key"):
        suppression.add(ws, ["b"])


def test_a_long_list_is_stored_in_parts_and_a_connection_sees_it_grow(ws, monkeypatch):
    monkeypatch.setattr(suppression, "HASHES_A_FILE", 400)
    ids = sorted(map(str, range(3000)))  # Enough for some hashes to end in a zero byte.
    with connect(ws) as con:
        for count in (1, 1500):
            suppression.add(ws, ids[:count])
            suppression.attach(ws, con)
            found = con.execute("SELECT id FROM unnest($1) AS ids (id) WHERE is_suppressed(id)", [ids])
            assert sorted(one for (one,) in found.fetchall()) == ids[:count]
    assert len(suppression.lists(ws)) == 5


def test_a_lost_list_stops_everything_until_its_users_are_forgotten_again(ws):
    suppression.add(ws, ["a"])
    ws.delete(*suppression.lists(ws))
    for use in (suppression.digest, lambda ws: suppressed(ws, ["a"])):
        with pytest.raises(UserError, match="forgotten users would come back"):
            use(ws)
    suppression.add(ws, ["a"])
    assert suppressed(ws, ["a", "b"]) == ["a"]


@pytest.mark.parametrize("left", [b"", b"{}", b"null", b"\0\0\xff"])
def test_a_damaged_list_is_never_taken_for_an_empty_one(ws, left):
    suppression.add(ws, ["a"])
    assert suppressed(ws, ["a"]) == ["a"]
    ws.write(suppression.lists(ws)[0], left)
    with pytest.raises(UserError, match=r"is damaged\. It cannot be made again"):
        suppressed(ws, ["a"])


def test_an_upgrade_splits_a_long_list_and_keeps_everyone_on_it(ws, monkeypatch):
    suppression.add(ws, "abcde")
    ws.delete("current")
    ws.write_json("format.json", {"format": 1})
    monkeypatch.setattr(suppression, "HASHES_A_FILE", 2)
    upgraded = Workspace.open(ws.location)
    assert (len(suppression.lists(upgraded)), suppressed(upgraded, list("abcdef"))) == (3, list("abcde"))
    upgraded.delete("privacy")
    with pytest.raises(UserError, match="is missing"):
        suppression.digest(upgraded)
