from unittest import mock

import interest_tasks as it
from interest_tasks.audiences.browse import overview
from interest_tasks.audiences.export import members
from interest_tasks.storage.workspace import Workspace


def test_what_waits_is_worked_out_once_and_again_after_an_edit_or_an_export(workspace):
    ws = Workspace.open(workspace.root, ["audiences.export_to=../out"])

    def waiting(size):
        it.save(ws, "Riders", "cycling", size=size, replace=True)
        [status] = overview.entry(ws, it.read_saved(ws, "Riders")).exports
        with mock.patch.object(members, "as_sent", side_effect=AssertionError("worked out again")):
            assert overview.entry(ws, it.read_saved(ws, "Riders")).exports == [status]
        return status.additions, status.removals

    assert waiting(120) == (120, 0)
    assert waiting(130) == (130, 0)
    it.export_saved(ws)
    assert waiting(130) == (0, 0)
    assert waiting(120) == (0, 10)
