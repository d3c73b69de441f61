import pytest

from interest_tasks.errors import UserError
from interest_tasks.runtime import demo
from interest_tasks.storage.workspace import Workspace


def test_the_demo_leaves_a_folder_with_other_files_alone(tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(UserError, match="Give the demo an empty folder"):
        demo.prepare(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_the_demo_does_not_take_a_real_workspace_for_its_own(tmp_path):
    Workspace.create(tmp_path / "workspace")
    with pytest.raises(UserError, match="not the demo's workspace"):
        demo.prepare(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["workspace"]
