from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from interest_tasks.audiences.define import saved
from interest_tasks.audiences.define.saved import Saved
from interest_tasks.errors import UserError
from interest_tasks.storage.workspace import Workspace

RELEASED = b'{"name": "Road riders", "labels": {"L1": "bike"}, "expression": "L1", "control_share": 0.1}'


@pytest.fixture
def ws(tmp_path):
    ws = Workspace.create(tmp_path)
    ws.write("audiences/road-riders.json", RELEASED)
    return ws


def test_a_renamed_audience_keeps_its_id_which_its_old_name_cannot_take(ws):
    renamed = saved.rename(ws, "Road riders", "Spring")
    assert saved.find(ws, "spring") == saved.find(ws, "road-riders") == renamed
    assert (saved.find(ws, "Road riders"), saved.new_id(ws, "Road riders")) == (None, "road-riders-2")
    for name in ("SPRING", "road-riders"):
        with pytest.raises(UserError, match="already means"):
            saved.write(ws, Saved(name, {}, segment_id="other"))
    saved.delete(ws, "Spring")
    assert saved.new_id(ws, "Road riders") == "road-riders-2"


def test_of_editors_who_saw_the_same_state_one_wins_and_none_revives_it(ws):
    seen = saved.read(ws, "Road riders")
    with ThreadPoolExecutor(4) as pool:
        tries = [pool.submit(saved.write, ws, replace(seen, size=size), seen) for size in range(1, 5)]
    assert [one.result() for one in tries if not one.exception()] == saved.audiences(ws)
    seen = saved.read(ws, "Road riders")
    saved.delete(ws, seen)
    with pytest.raises(UserError, match="just deleted"):
        saved.write(ws, seen, over=seen)


def test_undo_goes_back_through_a_deletion_and_a_rename_to_the_released_file(ws):
    saved.rename(ws, "Road riders", "Spring")
    saved.delete(ws, "Spring")
    for _ in range(2):
        segment_id, now, _ = saved.undoable(ws, "Spring")
        saved.undo(ws, segment_id, over=now)
    assert ws.read("audiences/road-riders.json") == RELEASED
    with pytest.raises(UserError, match="nothing to undo"):
        saved.undoable(ws, "Road riders")
