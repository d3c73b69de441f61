"""`demo` and `ui`, as typed in an empty folder."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

import psutil
import pytest

from interest_tasks.runtime.launcher import free_port, is_listening
from interest_tasks.storage import lock
from interest_tasks.storage.workspace import Workspace
from tests.servers.live import RARE_SCHEDULES, TIMEOUT, LiveAirflow, eventually

pytestmark = pytest.mark.servers

COMMAND = [sys.executable, "-P", "-m", "interest_tasks"]


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shell")
    environment = os.environ | RARE_SCHEDULES | {"XDG_STATE_HOME": str(folder / "state")}
    environment.pop("INTEREST_TASKS_WORKSPACE", None)
    return {
        "cwd": folder,
        "env": environment,
        "text": True,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT,
    }


@pytest.fixture(scope="module")
def demo(shell):
    (shell["cwd"] / "sqlalchemy.py").write_text("raise SystemExit('Airflow imported a file of the user')")
    done = subprocess.run([*COMMAND, "demo"], timeout=3 * TIMEOUT, **shell)
    assert done.returncode == 0, done.stdout
    return done.stdout


@contextmanager
def ui(shell, command=COMMAND):
    port = free_port()
    with subprocess.Popen([*command, "ui", "--port", str(port)], **shell) as process:
        try:
            said = "".join(takewhile(lambda line: "Ctrl-C" not in line, process.stdout))
            assert "Passwords:" in said, said
            passwords = json.loads(Path(re.search("Passwords: +(.+)", said)[1]).read_text())
            assert not any(password in said for password in passwords.values())
            family = psutil.Process(process.pid).children(recursive=True)
            yield process, LiveAirflow(re.search("http://127.0.0.1:[0-9]+", said)[0], passwords), family
            eventually(lambda: not any(is_alive(member) for member in family), "every process to end")
            assert not is_listening(port)
        finally:
            process.terminate()


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_the_demo_prints_audiences_with_lift_and_leaves_reports_and_exports(demo, shell):
    assert len(re.findall(r"[0-9] +\+[0-9,]+%", demo)) >= 8
    reports = re.findall(r"eport: +(.+)", demo)
    assert [Path(report).is_file() for report in reports] == [True, True]
    assert len(list(shell["cwd"].glob("demo/exports/*/members.csv"))) == 2


def test_ui_shows_the_demos_runs_on_loopback_behind_a_login_and_stops_on_ctrl_c(demo, shell):
    with ui(shell) as (process, airflow, family):
        for dag in (
            "ingest_logs",
            "build_interests",
            "assign_interests",
            "train_click_model",
            "export_audiences",
        ):
            assert airflow.runs(dag)[0]["state"] == "success"
        assert airflow.request("GET", "/api/v2/dags", user=None).status_code == 401
        sockets = [link for member in family if is_alive(member) for link in member.net_connections()]
        assert {link.laddr.ip for link in sockets if link.status == "LISTEN"} == {"127.0.0.1"}
        [home] = (shell["cwd"] / "state/interest-tasks").iterdir()
        assert home.stat().st_mode & 0o777 == 0o700

        second = subprocess.run([*COMMAND, "ui", "--port", str(free_port())], timeout=TIMEOUT, **shell)
        assert "already running" in second.stdout

        process.send_signal(signal.SIGINT)
        assert process.wait(TIMEOUT) == 0


def test_ui_notices_a_dead_scheduler_and_the_next_start_finishes_its_run(demo, shell):
    (shell["cwd"] / "ids").write_text("nobody")
    with lock.held(Workspace.open(shell["cwd"] / "demo/workspace"), "erasure"), ui(shell) as started:
        process, airflow, _ = started
        run = airflow.trigger("forget_users", ids_file="ids", dry_run=False)
        airflow.task_in_state(run, "erase", "running")
        [scheduler] = [
            c for c in psutil.Process(process.pid).children() if "scheduler" in " ".join(c.cmdline())
        ]
        scratch = Path(scheduler.environ()["TMPDIR"])
        scheduler.kill()
        assert process.wait(TIMEOUT) == 1
        assert "scheduler stopped" in process.stdout.read()
    assert not scratch.exists()

    with ui(shell) as (process, airflow, _):
        # Airflow by itself would not look for the task until five minutes had passed.
        eventually(lambda: airflow.state(run) == "success", "the run to go on", timeout=240)
        process.terminate()


def test_killing_ui_outright_leaves_no_process_behind(demo, shell):
    with ui(shell) as (process, _, family):
        assert len(family) >= 4
        process.kill()


def test_ui_names_a_mistyped_schedule_though_its_dags_loaded_before(demo, shell):
    mistyped = shell | {"env": shell["env"] | {"AIRFLOW__INTEREST_TASKS__BUILD_SCHEDULE": "on Mondays"}}
    done = subprocess.run([*COMMAND, "ui", "--port", str(free_port())], timeout=TIMEOUT, **mistyped)
    assert done.returncode == 1
    assert "cannot load build_interests.py" in done.stdout


def test_ui_refuses_a_port_in_use(demo, shell):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = subprocess.run(
            [*COMMAND, "ui", "--port", str(taken.getsockname()[1])], timeout=TIMEOUT, **shell
        )
    assert done.returncode == 1
    assert "Choose another with --port" in done.stdout
