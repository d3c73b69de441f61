import pytest

from interest_tasks import threads
from interest_tasks.storage import migrations
from interest_tasks.storage.workspace import FORMAT, Workspace


@pytest.fixture
def old(tmp_path):
    ws = Workspace.create(tmp_path / "old")
    ws.write_json("format.json", {"format": 1})
    return ws


def test_many_openers_at_once_upgrade_once(old, monkeypatch):
    ran = []
    monkeypatch.setitem(migrations.STEPS, 2, [ran.append])
    opened = threads.each(Workspace.open, [old.location] * 4, workers=4)
    assert len(ran) == 1
    assert {ws.stored_format() for ws in opened} == {FORMAT}


def test_an_interrupted_upgrade_starts_again(old, monkeypatch):
    def interrupted(ws):
        raise KeyboardInterrupt

    ran = []
    monkeypatch.setitem(migrations.STEPS, 2, [ran.append, interrupted])
    with pytest.raises(KeyboardInterrupt):
        Workspace.open(old.location)
    assert old.stored_format() == 1

    monkeypatch.setitem(migrations.STEPS, 2, [ran.append])
    assert Workspace.open(old.location).stored_format() == FORMAT
    assert len(ran) == 2
