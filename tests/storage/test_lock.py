import time
from concurrent.futures import ThreadPoolExecutor

from interest_tasks.storage import lock
from interest_tasks.storage.workspace import Workspace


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
