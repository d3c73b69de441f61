"""Starts Airflow's components on loopback, watches them and stops them."""

import ctypes
import logging
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

import psutil

from interest_tasks.errors import UserError
from interest_tasks.resources import ROOT
from interest_tasks.runtime.home import AIRFLOW, Home, loopback
from interest_tasks.storage import scratch

log = logging.getLogger(__name__)

# The log servers cannot be bound to loopback, and one machine does not need them.
COMPONENTS = (["api-server"], ["scheduler", "--skip-serve-logs"], ["dag-processor"])
TRIGGERER = ["triggerer", "--skip-serve-logs"]
"""No task needs it, so nothing waits for it. Without it, Airflow's home page reports a fault."""
START_SECONDS = 300
_PR_SET_PDEATHSIG = 1


@dataclass
class Airflow:
    home: Home
    port: int
    scratch: str
    """The tasks' temporary folder. We delete it: stopping Airflow also kills the processes that would."""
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

    def pause(self, seconds: float = 0.5) -> None:
        time.sleep(seconds)
        self.check()

    def start(self, command: list[str]) -> None:
        with self.home.log_file(command[0]).open("w") as output:
            self.processes[command[0]] = subprocess.Popen(
                [*AIRFLOW, *command],
                env=self.home.environment(self.port) | {"TMPDIR": self.scratch},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,  # Ctrl-C reaches only us, and we stop the components.
                preexec_fn=_stop_with_parent if sys.platform == "linux" else None,
            )

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not (is_listening(self.port) and self._has_dags()):
            self.pause(0.1)
            if time.monotonic() > deadline:
                raise UserError(f"Airflow did not start in time. See the logs in {self.home.folder}.")

    def stop(self) -> None:
        """At once: every task is safe to kill, and the next start runs it again."""
        for process in reversed(self.processes.values()):
            kill_tree(process)

    def _has_dags(self) -> bool:
        """Whether all were read since this start: the database also holds those of the last one."""
        with self.home.database() as db:
            [(found,)] = db.execute("SELECT count(*) FROM dag WHERE last_parsed_time > ?", [self.started])
            errors = "SELECT filename, stacktrace FROM import_error WHERE timestamp > ?"
            for name, trace in db.execute(errors, [self.started]):
                raise UserError(f"Airflow cannot load {name}: {trace.strip().splitlines()[-1]}")
        return found >= len(list((ROOT / "dags").glob("*.py")))


@contextmanager
def running(home: Home, port: int) -> Iterator[Airflow]:
    """An Airflow that is ready for use. No process of it outlives the block."""
    log.info("Starting Airflow")
    with home.claim(), scratch.folder() as temporary:
        airflow = Airflow(home, port, str(temporary))
        if is_listening(port):
            raise UserError(f"Port {port} is in use. Choose another with --port.")
        try:
            for command in COMPONENTS:
                airflow.start(command)
            airflow.wait_until_ready()
            yield airflow
        finally:
            airflow.stop()


def kill_tree(leader: subprocess.Popen) -> None:
    """Kill a session's leader and all that it started, also what it left behind if it has died."""
    while members := _family(leader.pid):  # Until none is left: one may just have started another.
        for process in members:
            with suppress(psutil.Error):
                process.kill()
    leader.wait()


def _family(session: int) -> list[psutil.Process]:
    """The session's living processes, and their children that have a session of their own."""
    members = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if os.getsid(process.pid) == session and process.status() != psutil.STATUS_ZOMBIE:
                members += [process, *process.children(recursive=True)]
    return members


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
