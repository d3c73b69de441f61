import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from interest_tasks import threads
from interest_tasks.storage import lock
from interest_tasks.storage.workspace import Workspace
from tests.servers.live import eventually


def test_a_dead_holders_lock_is_taken_over_by_one_waiter_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(lock, "PATIENCE", 1.0)
    ws = Workspace.create(tmp_path)
    ws.write("locks/count", b"its holder was killed")

    def count(pause):
        with lock.held(ws, "count"):
            before = ws.read_json("count") or 0
            time.sleep(pause)
            ws.write_json("count", before + 1)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, [1.5, 0.01, 0.01, 0.01]))  # The slow one outlasts the patience, but is alive.
    assert ws.read_json("count") == 4
    assert ws.read("locks/count") is None


def test_a_holder_that_was_taken_for_dead_stops_writing_and_leaves_the_lock(tmp_path, monkeypatch):
    monkeypatch.setattr(lock, "PATIENCE", 0.1)
    ws = Workspace.create(tmp_path)
    ws.write("kept", b"before")
    with pytest.raises(lock.LockLost), lock.held(ws, "erasure"):
        with monkeypatch.context() as stalled:
            stalled.setattr(lock._Claim, "_new_beat", lambda _: b"the next holder")
            eventually(lambda: ws.read("locks/erasure") == b"the next holder", "the takeover")
        for change in (lambda: ws.write("kept", b"after"), lambda: ws.delete("kept")):
            with pytest.raises(lock.LockLost):
                threads.together(change)
        time.sleep(0.05)  # Several heartbeats, none of which may take the lock back.
    assert (ws.read("kept"), ws.read("locks/erasure")) == (b"before", b"the next holder")


def test_an_empty_lock_file_is_taken_over_and_the_wait_is_announced_once(tmp_path, monkeypatch, caplog):
    caplog.set_level("INFO", "interest_tasks")
    monkeypatch.setattr(lock, "PATIENCE", 0.1)
    ws = Workspace.create(tmp_path)
    ws.write("locks/erasure", b"")
    with lock.held(ws, "erasure"):
        assert ws.read("locks/erasure")
    assert caplog.text.count("Waiting for locks/erasure") == 1
