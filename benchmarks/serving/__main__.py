"""`interest-tasks serve` under load from wrk, with a million users.

    python -m benchmarks.serving [--users N] [--keep FOLDER]

With `--keep`, the workspace is made only once. Routes take turns, so that all meet the same noise. Rankings are of
20 ads, for a held-out search with its user's two searches before it, and are sent one at a time.
"""

import argparse
import json
import os
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np
import psutil

from benchmarks.serving import crowd
from interest_tasks import Workspace, segments, sql
from interest_tasks.audiences.rankings import publication
from interest_tasks.runtime.launcher import free_port
from interest_tasks.serve.guard import TOKEN_VARIABLE
from interest_tasks.storage import database

ROUNDS, SECONDS = 3, 2
ADS = 20
TOKEN = secrets.token_hex(24)
HEADERS = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
CONNECTIONS = {"ping": 16, "segments": 16, "rank_ads": 1}

PAGES = """
WITH shown AS (
    SELECT search_id, list({'ad_id': ad_id, 'position': position, 'clicked': clicked} ORDER BY position) AS ads
    FROM impressions GROUP BY search_id
), sessions AS (
    SELECT search_id, user_id, list({'ts': ts::VARCHAR, 'query': query, 'page': page, 'ads': coalesce(ads, [])})
        OVER (PARTITION BY user_id ORDER BY ts, search_id ROWS 2 PRECEDING) AS session
    FROM searches LEFT JOIN shown USING (search_id)
), batch AS (
    SELECT search_id, list({'ad_id': ad_id, 'position': position, 'probability': probability}) AS scored
    FROM ad_predictions WHERE model = 'boosted' GROUP BY search_id
)
SELECT user_id, session, scored FROM sessions JOIN batch USING (search_id) ORDER BY hash(search_id) LIMIT 500
"""


class Load(NamedTuple):
    per_second: float
    cpu_microseconds: float
    """The server's, for each request."""
    median_ms: float
    p99_ms: float


def prepare(folder: Path, users: int) -> None:
    crowd.multiply(crowd.build(folder), users)
    write_requests(folder)


def write_requests(folder: Path) -> None:
    ws, rng = Workspace.open(folder / "workspace"), np.random.default_rng(0)
    ids = database.read_parquet(ws, publication.load(ws).today, "users.parquet", ["user_id"])[0]
    some = ids.take(rng.integers(len(ids), size=50_000)).to_pylist()
    (folder / "segments").write_text("\n".join(json.dumps({"user_id": user}) for user in some))
    pages, ads = sql(ws, PAGES).to_pylist(), sql(ws, "SELECT ad_id FROM ads")[0].to_pylist()
    bodies = (
        {
            "user_id": page["user_id"],
            "session": page["session"],
            "ad_ids": rng.choice(ads, ADS, False).tolist(),
        }
        for page in pages
    )
    (folder / "rank_ads").write_text("\n".join(map(json.dumps, bodies)))
    (folder / "batch.json").write_text(json.dumps(pages))


@contextmanager
def server(ws: Workspace) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    port = free_port()
    command = [sys.executable, "-m", "interest_tasks", "serve", "-w", ws.root, "--port", str(port)]
    process = psutil.Popen(command, env=os.environ | {TOKEN_VARIABLE: TOKEN})
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=HEADERS, trust_env=False) as client:
            while True:
                assert process.poll() is None, "The server has stopped"
                with suppress(httpx.ConnectError):
                    client.get("/ping")
                    break
                time.sleep(0.2)
            yield client, process
    finally:
        process.terminate()
        process.wait()


def cpu_seconds(process: psutil.Process) -> float:
    """Of all its threads, to the nanosecond. This is the clock that Linux's clock_getcpuclockid gives."""
    return time.clock_gettime(~process.pid << 3 | 2)


def load(client: httpx.Client, process: psutil.Process, folder: Path, route: str, seconds: int) -> Load:
    command = ["wrk", "-t1", f"-c{CONNECTIONS[route]}", f"-d{seconds}s", "--timeout=30s"]
    command += ["-s", str(Path(__file__).with_name("bodies.lua"))]
    command += [f"-H{name}: {value}" for name, value in HEADERS.items()]
    command += [str(client.base_url.join(route)), *(["--", str(folder / route)] if route != "ping" else [])]
    before = cpu_seconds(process)
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    requests, microseconds, failed, median, p99 = map(float, printed.splitlines()[-1].split())
    assert not failed, printed
    cpu = (cpu_seconds(process) - before) / requests
    return Load(requests / microseconds * 1e6, cpu * 1e6, median / 1000, p99 / 1000)


def compare_with_batch(client: httpx.Client, folder: Path) -> None:
    differences = []
    for page in json.loads((folder / "batch.json").read_text()):
        scored = page.pop("scored")
        page |= {"ad_ids": [ad["ad_id"] for ad in scored], "positions": [ad["position"] for ad in scored]}
        served = client.post("/rank_ads", json=page).raise_for_status().json()["ads"]
        chances = {(ad["ad_id"], ad["position"]): ad["probability"] for ad in served}
        differences += [abs(chances[ad["ad_id"], ad["position"]] - ad["probability"]) for ad in scored]
    print(f"Largest difference from the batch, in {len(differences):,} scores: {max(differences):g}")


def time_rankings(client: httpx.Client, process: psutil.Process, folder: Path) -> None:
    """Unlike the waits that wrk sees, these times leave out other programs' turns on a busy machine."""
    clock = [cpu_seconds(process)]
    for body in (folder / "rank_ads").read_text().splitlines() * 3:
        client.post("/rank_ads", content=body).raise_for_status()
        clock.append(cpu_seconds(process))
    median, p99 = np.percentile(np.diff(clock) * 1000, [50, 99])
    print(f"The server's CPU time for a ranking: {median:.2f} ms, and for 99% at most {p99:.2f} ms")


def time_python(ws: Workspace, folder: Path) -> None:
    users = [json.loads(line)["user_id"] for line in (folder / "segments").read_text().splitlines()[:2000]]
    start = time.process_time()
    segments(ws, users[0])
    loaded = time.process_time()
    count = sum(len(data["segment"]) for user in users for data in segments(ws, user))
    each = (time.process_time() - loaded) / len(users) * 1e6
    print(f"{publication.load(ws).today.facts.users:,} users, in {count / len(users):.1f} segments each")
    print(f"segments() in Python: {loaded - start:.1f} CPU s at first, then {each:.0f} CPU µs")


def main(folder: Path, users: int) -> None:
    if not (folder / "batch.json").exists():
        prepare(folder, users)
    ws = Workspace.open(folder / "workspace")
    time_python(ws, folder)
    with server(ws) as (client, process):
        print(f"The server took {cpu_seconds(process):.0f} CPU s to start")
        compare_with_batch(client, folder)
        time_rankings(client, process, folder)
        rounds = [
            {route: load(client, process, folder, route, SECONDS) for route in CONNECTIONS}
            for _ in range(ROUNDS)
        ]
        print(f"It holds {process.memory_info().rss / 1e9:.1f} GB\n\nMedians of {ROUNDS} rounds:")
    print(f"{'route':<10}{'connections':>12}{'a second':>10}{'CPU µs':>8}{'median ms':>11}{'99% ms':>8}")
    usual = {
        route: Load(*map(statistics.median, zip(*(one[route] for one in rounds), strict=True)))
        for route in CONNECTIONS
    }
    for route, (rate, cpu, median, p99) in usual.items():
        print(f"{route:<10}{CONNECTIONS[route]:>12}{rate:>10,.0f}{cpu:>8.0f}{median:>11.2f}{p99:>8.2f}")
    empty, lookups = usual["ping"], usual["segments"]
    print(
        f"Lookups run at {lookups.per_second / empty.per_second:.2f} of the empty route's rate, "
        f"or by CPU time {empty.cpu_microseconds / lookups.cpu_microseconds:.2f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main((options.keep or Path(scratch)).resolve(), options.users)
