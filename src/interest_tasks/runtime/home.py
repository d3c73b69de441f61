"""The embedded Airflow's folder: its secrets, its database and the variables that configure it."""

import base64
import fcntl
import json
import os
import secrets
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Self

from interest_tasks.errors import UserError
from interest_tasks.storage.artifacts import fingerprint
from interest_tasks.storage.workspace import Workspace

AIRFLOW = [sys.executable, "-P", "-m", "airflow"]
"""With -P, a file such as `random.py` in the current folder does not stand in for a library."""
ROLES = {"admin": "admin", "operator": "op", "seller": "user", "viewer": "viewer"}
BUNDLES = [{"name": "interest-tasks", "classpath": "interest_tasks.runtime.bundle.Bundle", "kwargs": {}}]
_CHOOSE_A_FOLDER = "Set XDG_STATE_HOME to a folder that you can write to."


def loopback() -> str:
    """Airflow's `hostname_callable`."""
    return "127.0.0.1"


@dataclass(frozen=True)
class Home:
    folder: Path
    ws: Workspace

    @classmethod
    def of(cls, ws: Workspace) -> Self:
        """Each workspace has its own. It lies outside, because workspaces get copied and shared."""
        try:
            state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "interest-tasks")
        except RuntimeError:
            raise UserError(f"This account has no home for Airflow's files. {_CHOOSE_A_FOLDER}") from None
        return cls(state / f"{Path(ws.root).name}-{fingerprint(ws.location)}", ws)

    @property
    def passwords_file(self) -> Path:
        return self.folder / "passwords.json"

    def passwords(self) -> dict[str, str]:
        return _secrets(self.passwords_file, {name: secrets.token_urlsafe(15) for name in ROLES})

    def log_file(self, name: str) -> Path:
        return self.folder / f"{name}.log"

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Be the only user of this folder, and make it ready."""
        try:
            (self.folder / "config").mkdir(parents=True, exist_ok=True)
            self.folder.chmod(0o700)
            lock = (self.folder / "lock").open("w")
        except OSError as error:
            raise UserError(
                f"Airflow cannot keep its files in {self.folder}: {error.strerror}. {_CHOOSE_A_FOLDER}"
            ) from None
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UserError(
                    f"Airflow is already running for {self.ws.location}. Stop it first."
                ) from None
            local_settings = self.folder / "config" / "airflow_local_settings.py"
            local_settings.write_text("import interest_tasks.runtime.local_settings\n")
            self.passwords()
            self._migrate()
            with self.database() as db:
                # Airflow would take five minutes to see that the last scheduler is gone, and redo its tasks.
                db.execute("UPDATE job SET state = 'failed' WHERE state = 'running'")
            yield

    def database(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(self.folder / "airflow.db", timeout=60, isolation_level=None))

    def environment(self, port: int = 8080) -> dict[str, str]:
        """This process's variables and our options, less those meant for any other Airflow."""
        keys = _secrets(
            self.folder / "secrets.json",
            {
                "API_AUTH__JWT_SECRET": secrets.token_urlsafe(64),
                "API__SECRET_KEY": secrets.token_urlsafe(32),
                "CORE__FERNET_KEY": base64.urlsafe_b64encode(secrets.token_bytes(32)).decode(),
            },
        )
        options = keys | {
            "API__HOST": loopback(),
            "API__PORT": port,
            "API__INSTANCE_NAME": "interest-tasks",
            "CORE__DAGS_ARE_PAUSED_AT_CREATION": False,
            "CORE__EXECUTION_API_SERVER_URL": f"http://{loopback()}:{port}/execution/",
            "CORE__HOSTNAME_CALLABLE": f"{__name__}.loopback",
            "CORE__LOAD_EXAMPLES": False,
            "CORE__PARALLELISM": self.ws.settings.concurrent_tasks,
            "CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": self.passwords_file,
            "CORE__SIMPLE_AUTH_MANAGER_USERS": ",".join(f"{name}:{role}" for name, role in ROLES.items()),
            "DAG_PROCESSOR__DAG_BUNDLE_CONFIG_LIST": json.dumps(BUNDLES),
            "DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": 600,
            "DATABASE__CHECK_MIGRATIONS": False,
            "DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{self.folder}/airflow.db?timeout=60",
            "SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": 0.25,
            # Heavy tasks take every core, and the API server answers them late.
            "WORKERS__EXECUTION_API_TIMEOUT": 60,
            # A worker often sleeps for one heartbeat after its task has ended, which by default is 5 s.
            "WORKERS__MIN_HEARTBEAT_INTERVAL": 1,
            "WORKERS__MAX_FAILED_HEARTBEATS": 150,
        }
        ours = ("AIRFLOW__INTEREST_TASKS__", "AIRFLOW__SMTP__", "AIRFLOW_CONN_")
        return {
            **{k: v for k, v in os.environ.items() if not k.startswith("AIRFLOW") or k.startswith(ours)},
            **{f"AIRFLOW__{name}": str(value) for name, value in options.items()},
            "AIRFLOW_HOME": str(self.folder),
            "INTEREST_TASKS_WORKSPACE": self.ws.location,
        }

    def _migrate(self) -> None:
        mark = self.folder / f"migrated-{version('apache-airflow-core')}"
        if mark.exists():
            return
        with self.log_file("migrate").open("w") as log:
            command = [*AIRFLOW, "db", "migrate"]
            result = subprocess.run(command, env=self.environment(), stdout=log, stderr=log, umask=0o077)
        if result.returncode:
            raise UserError(f"Airflow could not prepare its database. See {self.log_file('migrate')}.")
        mark.touch()


def _secrets(path: Path, fresh: dict[str, str]) -> dict[str, str]:
    """What the file holds. On first use it is filled with `fresh`, for its owner's eyes only."""
    if not path.exists():
        draft = path.with_suffix(".tmp")
        draft.touch(0o600)
        draft.write_text(json.dumps(fresh, indent=2))
        draft.replace(path)
    return json.loads(path.read_text())
