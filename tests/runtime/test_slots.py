import subprocess
import sys
import threading

import pytest

from interest_tasks.runtime.slots import slot
from interest_tasks.storage.workspace import Workspace

HOLD = """
import sys
from interest_tasks.runtime.slots import slot
from interest_tasks.storage.workspace import Workspace
with slot(Workspace.open(sys.argv[1])):
    print("held", flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def ws(tmp_path):
    return Workspace.create(tmp_path / "ws", "concurrent_tasks = 2")


def test_a_third_task_waits_until_one_of_two_is_killed(ws):
    entered = threading.Event()

    def third():
        with slot(ws):
            entered.set()

    command = [sys.executable, "-c", HOLD, ws.location]
    with slot(ws), subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout.readline() == b"held\n"
        threading.Thread(target=third, daemon=True).start()
        assert not entered.wait(0.7)
        other.kill()
        assert entered.wait(60)


def test_a_task_that_fails_gives_its_slot_back(ws):
    for _ in range(3):
        with pytest.raises(BlockingIOError), slot(ws):
            raise BlockingIOError
