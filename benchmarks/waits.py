"""What users wait for, start-up included, on a simulated log: each command, and each DAG beside its command.

Prints two Markdown tables.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from datetime import datetime
from pathlib import Path

from interest_tasks.audiences.browse import listings
from interest_tasks.audiences.define import definitions
from interest_tasks.audiences.define.expressions import quote
from interest_tasks.audiences.export import members
from interest_tasks.runtime import launcher
from interest_tasks.runtime.client import Client
from interest_tasks.runtime.home import Home
from interest_tasks.simulate.scenario import SCENARIOS
from interest_tasks.storage.workspace import Workspace

SETTINGS = (
    "--searches log/searches.csv --impressions log/impressions.csv --ads log/ads.csv "
    "--set audiences.min_size=10"
)
COMMANDS = {
    "`--help`": "--help",
    "`init`": f"init first {SETTINGS}",
    "`run`, with numba's first compile": "run",
    "`run` with nothing new": "run",
    "`status`": "status",
    "`sql`": "sql 'SELECT count(*) FROM profiles'",
    "`audience`, exported": "audience {expression} --export members.csv",
    "`labels add`, published": "labels add anglers fishing rod",
    "`clicks train`, with numba's first compile": "clicks train",
    "`clicks predict`": "clicks predict",
    "`forget`, one user": "forget --file one.txt",
}
DAGS: dict[str, tuple[str, dict[str, object]]] = {
    "ingest_logs": ("ingest", {}),
    "build_interests": ("build", {}),
    "assign_interests": ("assign", {}),
    "export_audiences": ("saved export", {}),
    "train_click_model": ("clicks train", {}),
    "forget_users": ("forget --file one.txt", {"ids_file": "one.txt", "dry_run": False}),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenario", choices=SCENARIOS, default="demo")
    parser.add_argument("--no-clicks", action="store_true", help="Leave out the click model, which is slow.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["NUMBA_CACHE_DIR"] = f"{folder}/numba"
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An install has its bytecode.
        _time_command(f"simulate log --scenario {options.scenario} --seed 7")
        _commands(options.no_clicks)
        _dags(options.no_clicks)


def _commands(no_clicks: bool) -> None:
    print("| Command | Seconds |\n|---|---|")
    for name, command in COMMANDS.items():
        if "{expression}" in command:
            ws = Workspace.open("first")
            expression = " OR ".join(_largest_labels(ws)[:3])
            command = command.format(expression=shlex.quote(expression))
            Path("one.txt").write_text(members.members(ws, expression)["user_id"][0].as_py())
        if not (no_clicks and command.startswith("clicks")):
            print(f"| {name} | {_time_command(command):.1f} |", flush=True)


def _dags(no_clicks: bool) -> None:
    """On two new workspaces, with numba's cache filled. A run is timed from its trigger to its end.

    The first also waits for the API server to build its routes for tasks, as it does once after each start.
    """
    for name in ("by-command", "by-dag"):
        _time_command(f"init {name} {SETTINGS} --set audiences.export_to=../{name}-exports")
    home = Home(Path("airflow").resolve(), Workspace.open("by-dag"))
    for name in ("`ui`, the first time", "`ui` again"):
        start = time.perf_counter()
        with launcher.running(home, launcher.free_port()):
            print(f"| {name} | {time.perf_counter() - start:.1f} |", flush=True)

    by_command = {}
    for dag_id, (command, _) in DAGS.items():
        if not (no_clicks and command.startswith("clicks")):
            _prepare(Workspace.open("by-command"), dag_id)
            by_command[dag_id] = _time_command(command, "by-command")

    print("\n| DAG | Tasks | Seconds | Command | Seconds |\n|---|---|---|---|---|")
    with launcher.running(home, launcher.free_port()) as airflow:
        client = Client(airflow.url, home.passwords())
        for dag_id in DAGS:  # So that no schedule, and no run, starts another run.
            client.api("PATCH", f"dags/{dag_id}", json={"is_paused": True})
        for dag_id, seconds in by_command.items():
            command, conf = DAGS[dag_id]
            _prepare(home.ws, dag_id)
            tasks, by_dag = _time_dag(airflow, client, dag_id, conf)
            print(f"| `{dag_id}` | {tasks} | {by_dag:.1f} | `{command}` | {seconds:.1f} |", flush=True)


def _prepare(ws: Workspace, dag_id: str) -> None:
    if dag_id == "export_audiences":
        for number, label in enumerate(_largest_labels(ws)[:5]):
            definitions.save(ws, f"Audience {number}", label)


def _largest_labels(ws: Workspace) -> list[str]:
    return [quote(found.label) for found in sorted(listings.labels(ws), key=lambda found: -found.users)]


def _time_command(command: str, workspace: str = "first") -> float:
    arguments = [sys.executable, "-m", "interest_tasks", *shlex.split(command)]
    environment = os.environ | {"INTEREST_TASKS_WORKSPACE": workspace}
    start = time.perf_counter()
    done = subprocess.run(arguments, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"`{command}` failed:\n{done.stderr}")
    return time.perf_counter() - start


def _time_dag(airflow: launcher.Airflow, client: Client, dag_id: str, conf: dict) -> tuple[int, float]:
    """How many tasks ran, and the seconds."""
    run = client.trigger(dag_id, True, **conf)
    while client.state(run) not in ("success", "failed"):
        airflow.pause(1)
    [run], tasks = client.runs(dag_id, run_type="manual"), client.tasks(run)
    if run["state"] == "failed":
        sys.exit(f"{dag_id} failed in {[task['task_id'] for task in tasks if task['state'] == 'failed']}")
    seconds = (
        datetime.fromisoformat(run["end_date"]) - datetime.fromisoformat(run["queued_at"])
    ).total_seconds()
    return sum(task["state"] == "success" for task in tasks), seconds


if __name__ == "__main__":
    main()
