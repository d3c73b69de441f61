from dataclasses import replace

import pytest

from interest_tasks.audiences import label_file
from interest_tasks.audiences.label_file import Change
from interest_tasks.interests import edits
from interest_tasks.storage.workspace import Workspace

BY_HAND = (
    b'\xef\xbb\xbfdrop = ["weather"]\r\n[add]\r\nboating = ["lake"] # For Acme\r\nhiking = []\r\n'
    b'[exclude]\r\nboating = ["salt lake"]\r\n[approve]\r\nboating = ["lake"]\r\n'
)


@pytest.fixture
def ws(tmp_path):
    ws = Workspace.create(tmp_path)
    ws.write(edits.FILE, BY_HAND)
    return ws


def test_each_undo_gives_back_the_file_as_it_was_to_the_byte(ws):
    changes = [
        Change("add", "boating", ("canoe",)),
        Change("add", "boating", exclusions=("tahoe",)),
        Change("add", "weather", ("rain",)),
        Change("rename", "boating", ("boats",)),
        Change("rename", "boats", ("on the water",)),
        Change("merge", "boating", ("hiking",)),
        Change("merge", "boating", ("sailing",)),
        Change("drop", "on the water"),
    ]
    texts = []
    for change in changes:
        texts.append(ws.read(edits.FILE))
        label_file.apply(ws, change)
    for change in reversed(changes):
        label_file.apply(ws, replace(change, label=change.label.replace("boats", "on the water"), undo=True))
        assert ws.read(edits.FILE) == texts.pop()


def test_undoing_an_older_edit_keeps_the_later_ones(ws):
    before = edits.read(ws)
    label_file.apply(ws, Change("drop", "boating"))
    label_file.apply(ws, Change("drop", "golf"))
    label_file.apply(ws, Change("drop", "Boating", undo=True))
    assert edits.read(ws) == before.model_copy(update={"drop": ["weather", "golf"]})


def test_an_entry_that_was_written_by_hand_goes_whole(ws):
    label_file.apply(ws, Change("add", "boating", undo=True))
    assert edits.read(ws) == edits.Edits(drop=["weather"], add={"hiking": []})


def test_adding_again_in_another_form_edits_the_same_label_and_a_seed_is_no_longer_struck_out(ws):
    label_file.apply(ws, Change("add", "lake", ("pond",), exclusions=("Salt Lake", "tahoe")))
    found = label_file.edited(ws, Change("add", "lakes", ("salt lake",)))
    assert (found.add["lake"], found.exclude["lake"]) == (["pond", "salt lake"], ["tahoe"])
    assert "lakes" not in found.add
