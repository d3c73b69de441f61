import os
import subprocess
import sys
import threading
import time

import pytest

from interest_tasks import threads
from interest_tasks.storage import database
from interest_tasks.storage.artifacts import ANY
from interest_tasks.storage.workspace import Workspace


def test_a_small_memory_limit_holds_back_a_large_machine(tmp_path, monkeypatch):
    monkeypatch.setattr(threads, "CORES", 64)
    ws = Workspace.create(tmp_path, 'memory_limit = "1GB"')

    def which_thread(_):
        time.sleep(0.005)
        return threading.get_ident()

    def write(folder):
        with database.connect(ws) as con:
            [(duckdb,)] = con.execute("SELECT current_setting('threads')").fetchall()
        return {"duckdb": duckdb, "python": len(set(threads.each(which_thread, range(16))))}

    assert ws.commit(ANY.at("a"), 1, write).facts == {"duckdb": 2, "python": 2}


def test_no_item_is_started_after_one_fails():
    started = []
    with pytest.raises(ZeroDivisionError):
        threads.each(lambda item: started.append(item) or 1 / item, [1, 0, 2, 3], workers=1)
    assert started == [1, 0]


def test_every_library_keeps_to_the_cores_that_the_process_may_use():
    # joblib treats this variable as it does a container's quota, which a test cannot set.
    program = """
import pyarrow, threadpoolctl
from interest_tasks.storage import database
import sklearn.cluster
with database.connect() as con:
    counts = {con.execute("SELECT current_setting('threads')").fetchone()[0], pyarrow.cpu_count()}
print(counts | {pool["num_threads"] for pool in threadpoolctl.threadpool_info()})
"""
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    printed = subprocess.check_output(
        [sys.executable, "-c", program], env=environment | {"LOKY_MAX_CPU_COUNT": "1"}
    )
    assert printed.strip() == b"{1}"
