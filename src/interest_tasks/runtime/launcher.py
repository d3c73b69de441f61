"""Starts Airflow's components on loopback, watches them and stops them."""

import ctypes
import logging
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

import psutil

from interest_tasks.errors import UserError
from interest_tasks.resources import ROOT
from interest_tasks.runtime.home import Home, loopback

log = logging.getLogger(__name__)

# The log servers cannot be bound to loopback, and one machine does not need them.
COMPONENTS = (
    ["api-server"],
    ["scheduler", "--skip-serve-logs"],
    ["dag-processor"],
    ["triggerer", "--skip-serve-logs"],
)
START_SECONDS = 300
_PR_SET_PDEATHSIG = 1


@dataclass
class Airflow:
    home: Home
    port: int
    processes: dict[str, subprocess.Popen] = field(default_factory=dict)
    started: str = field(default_factory=lambda: f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S}")

    @property
    def url(self) -> str:
        return f"http://{loopback()}:{self.port}"

    def check(self) -> None:
        for name, process in self.processes.items():
            if process.poll() is not None:
                raise UserError(
                    f"Airflow's {name} stopped with code {process.returncode}, so the rest was shut down. "
                    f"See {self.home.log_file(name)}, then start again."
                )

    def watch(self) -> None:
        """Wait until a component dies."""
        while True:
            self.check()
            time.sleep(1)

    def start(self, command: list[str]) -> None:
        with self.home.log_file(command[0]).open("w") as output:
            self.processes[command[0]] = subprocess.Popen(
                [sys.executable, "-m", "airflow", *command],
                env=self.home.environment(self.port),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,  # Ctrl-C reaches only us, and we stop the components in order.
                preexec_fn=_stop_with_parent if sys.platform == "linux" else None,
            )

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not (is_listening(self.port) and self._has_dags()):
            self.check()
            if time.monotonic() > deadline:
                raise UserError(f"Airflow did not start in time. See the logs in {self.home.folder}.")
            time.sleep(0.5)

    def stop(self) -> None:
        # The API server goes last: tasks that are being stopped still report to it.
        for name, process in reversed(self.processes.items()):
            stop_tree(process, grace_seconds=15 if name == "scheduler" else 2)

    def _has_dags(self) -> bool:
        with closing(sqlite3.connect(self.home.folder / "airflow.db", timeout=60)) as db:
            [(found,)] = db.execute("SELECT count(DISTINCT dag_id) FROM serialized_dag")
            errors = "SELECT filename, stacktrace FROM import_error WHERE timestamp > ?"
            for name, trace in db.execute(errors, [self.started]):
                raise UserError(f"Airflow cannot load {name}: {trace.strip().splitlines()[-1]}")
        return found >= len(list((ROOT / "dags").glob("*.py")))


@contextmanager
def running(home: Home, port: int) -> Iterator[Airflow]:
    """An Airflow that is ready for use. No process of it outlives the block."""
    airflow = Airflow(home, port)
    log.info("Starting Airflow")
    with home.claim():
        if is_listening(port):
            raise UserError(f"Port {port} is in use. Choose another with --port.")
        try:
            for command in COMPONENTS:
                airflow.start(command)
            airflow.wait_until_ready()
            yield airflow
        finally:
            airflow.stop()


def stop_tree(leader: subprocess.Popen, grace_seconds: float) -> None:
    """Stop a session's leader and all that it started, also what it left behind if it has died."""
    members = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if os.getsid(process.pid) == leader.pid:
                members += [process, *process.children(recursive=True)]
    for number in (signal.SIGTERM, signal.SIGKILL) if grace_seconds else (signal.SIGKILL,):
        for process in set(members):
            with suppress(psutil.Error):
                process.send_signal(number)
        with suppress(subprocess.TimeoutExpired):
            leader.wait(grace_seconds or None)


def _stop_with_parent() -> None:
    """Have the kernel stop this process even if the launcher is killed outright."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((loopback(), 0))
        return probe.getsockname()[1]


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((loopback(), port)) == 0
