import os
import signal
import subprocess
import sys
import tempfile

import pytest

from interest_tasks.storage import scratch
from tests.servers.live import eventually

TASK = """
from interest_tasks.storage import scratch
with scratch.folder() as folder:
    (folder / "rows").write_text("a user")
    print(flush=True)
    input()
"""


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    folder = tmp_path / "it's a $HOME *"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_task_leaves_nothing_and_a_running_one_is_not_swept(temporary, stop):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", TASK], **pipes, start_new_session=True) as task:
        task.stdout.readline()
        scratch.sweep()
        assert [path.read_text() for path in temporary.glob("*/rows")] == ["a user"]
        os.killpg(task.pid, stop)
    eventually(lambda: not any(temporary.iterdir()), "the watcher")


def test_a_sweep_takes_what_a_power_cut_left_and_nothing_else(temporary):
    for name in ("interest-tasks-scratch-1-left", "interest-tasks-mine"):
        (temporary / name).mkdir()
        (temporary / name / "rows").touch()
    (temporary / "interest-tasks-scratch-link").symlink_to("interest-tasks-mine")
    scratch.sweep()
    assert not (temporary / "interest-tasks-scratch-1-left").exists()
    assert (temporary / "interest-tasks-mine/rows").exists()


def test_a_folder_is_private_and_goes_with_a_block_that_fails(temporary):
    with pytest.raises(KeyboardInterrupt), scratch.folder() as folder:
        assert folder.stat().st_mode & 0o077 == 0
        raise KeyboardInterrupt
    assert not any(temporary.iterdir())
