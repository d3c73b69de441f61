"""docker/compose.yaml as plain processes on loopback, with SeaweedFS for S3.

Every service runs the file's own command, variables and health check. Only addresses and folders differ.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from interest_tasks.resources import ROOT
from interest_tasks.runtime.launcher import free_port, is_listening, kill_tree
from tests.servers.live import RARE_SCHEDULES, LiveAirflow, eventually

HOST = "127.0.0.1"
BUCKET = "interest-tasks"
PORTS = {"postgres": 5432, "redis": 6379, "api-server": 8080, "serve": 8090}


def compose(env_file, *arguments):
    command = ["docker-compose", "-f", ROOT / "docker/compose.yaml", "--env-file", env_file, *arguments]
    return subprocess.run(command, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True)


class Cluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.processes, self.environments = folder, {}, {}
        self.spare_ports = {free_port() for _ in range(30)}
        self.ports = {name: self.spare_ports.pop() for name in (*PORTS, "s3")}
        self.workspace = f"s3://{BUCKET}/workspace"
        self.aws = {
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_ENDPOINT_URL": f"http://{HOST}:{self.ports['s3']}",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        subprocess.run([ROOT / "docker/make-env", self.workspace, folder / "env"], check=True)
        text = compose(folder / "env", "config", "--format", "json").stdout.replace("$$", "$")
        for name, port in PORTS.items():
            text = text.replace(f"{name}:{port}", f"{HOST}:{self.ports[name]}")
        self.services = json.loads(text)["services"]

    def start_s3(self, accounts=None):
        """`accounts` gives more accounts' rights. An account's name is also its key and its secret."""
        (self.folder / "s3").mkdir()
        identities = [
            {"name": name, "credentials": [{"accessKey": name, "secretKey": name}], "actions": actions}
            for name, actions in {"test": ["Admin"], "reader": ["Read", "List"], **(accounts or {})}.items()
        ]
        (self.folder / "s3.json").write_text(json.dumps({"identities": identities}))
        ports = [
            f"-{part}.port{kind}={self.spare_ports.pop()}"
            for part in ("master", "volume", "filer")
            for kind in ("", ".grpc")
        ]
        ports += [
            f"-s3.port={self.ports['s3']}",
            f"-s3.port.grpc={self.spare_ports.pop()}",
            "-s3.port.iceberg=0",
        ]
        options = [
            f"-ip={HOST}",
            f"-ip.bind={HOST}",
            "-master.telemetry=false",
            "-master.volumeSizeLimitMB=64",
        ]
        self._start(
            "s3",
            ["weed", "server", "-dir=s3", "-volume.max=32", "-s3", "-s3.config=s3.json", *options, *ports],
            cwd=self.folder,
        )
        eventually(lambda: is_listening(self.ports["s3"]), "SeaweedFS")

    def start_airflow(self, workers):
        self.start_postgres()
        redis = ["--bind", HOST, "--port", str(self.ports["redis"]), "--save", ""]
        self._start("redis", self.services["redis"]["command"] + redis, cwd=self.folder)
        assert self._start_service("migrate").wait() == 0, (self.folder / "migrate.log").read_text()
        self._start_service("api-server")
        for name in ("scheduler", "dag-processor", "triggerer"):
            self._start_service(name)
        for name in workers:
            self._start_service("worker", name, "--celery-hostname", name)
        eventually(lambda: self._alive() and is_listening(self.ports["api-server"]), "the API server")
        passwords = json.loads(self.services["api-server"]["environment"]["PASSWORDS"])
        airflow = LiveAirflow(f"http://{HOST}:{self.ports['api-server']}", passwords)
        dags = len(list((ROOT / "dags").glob("*.py")))
        eventually(lambda: self._alive() and airflow.api("GET", "dags")["total_entries"] == dags, "the DAGs")
        return airflow

    def start_serve(self):
        """With an account that can only read. Returns its URL and token."""
        self.aws |= {"AWS_ACCESS_KEY_ID": "reader", "AWS_SECRET_ACCESS_KEY": "reader"}
        self._start_service("serve", "serve", "--host", HOST, "--port", str(self.ports["serve"]))
        eventually(lambda: self._alive() and is_listening(self.ports["serve"]), "the server")
        return f"http://{HOST}:{self.ports['serve']}", self.environments["serve"][
            "INTEREST_TASKS_SERVE_TOKEN"
        ]

    def is_healthy(self, service, name=None):
        kind, *command = self.services[service]["healthcheck"]["test"]
        environment = self.environments[name or service]
        return subprocess.run(command, shell=kind == "CMD-SHELL", env=environment).returncode == 0

    def _alive(self):
        for name, process in self.processes.items():
            assert not process.poll(), (self.folder / f"{name}.log").read_text()[-3000:]
        return True

    def _start(self, name, command, **options):
        with (self.folder / f"{name}.log").open("w") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True, **options)
        self.processes[name] = process
        self.callback(kill_tree, process)
        return process

    def _start_service(self, service, name=None, *arguments):
        """Each has its own home and scratch folder, as a container does. They share only the task logs."""
        name = name or service
        home = self.folder / name
        (home / "tmp").mkdir(parents=True)
        self.environments[name] = environment = {
            **self.services[service]["environment"],
            **self.aws,
            **RARE_SCHEDULES,
            # The same code as the test's, and the same BLAS kernels, which choose a score's last digit.
            **{key: value for key, value in os.environ.items() if key.startswith(("PYTHON", "OPENBLAS_"))},
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "HOME": str(home),
            "HOSTNAME": name,
            "TMPDIR": str(home / "tmp"),
            "AIRFLOW_HOME": str(home),
            "AIRFLOW__API__HOST": HOST,
            "AIRFLOW__API__PORT": str(self.ports["api-server"]),
            "AIRFLOW__CORE__HOSTNAME_CALLABLE": "interest_tasks.runtime.home.loopback",
            "AIRFLOW__LOGGING__BASE_LOG_FOLDER": str(self.folder / "logs"),
            # Less patience, so that the test does not sit through the waits.
            "AIRFLOW__INTEREST_TASKS__RETRY_SECONDS": "1",
            "AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT": "25",
        }
        return self._start(name, [*self.services[service]["command"], *arguments], env=environment, cwd=home)

    def start_redis(self):
        """One with a password, apart from Airflow's. Returns the arguments of `redis.Redis`."""
        port, password = self.spare_ports.pop(), os.urandom(8).hex()
        options = ["--bind", HOST, "--port", str(port), "--save", "", "--requirepass", password]
        self._start("cache", ["redis-server", *options], cwd=self.folder)
        eventually(lambda: is_listening(port), "Redis")
        return {"host": HOST, "port": port, "password": password}

    def start_postgres(self):
        """Returns the arguments of `psycopg.connect`."""
        # PostgreSQL refuses to run as root, and another user cannot enter pytest's folders.
        user = "nobody" if os.geteuid() == 0 else None
        folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        settings, port = self.services["postgres"]["environment"], str(self.ports["postgres"])
        (folder / "password").write_text(settings["POSTGRES_PASSWORD"])
        if user:
            shutil.chown(folder, user)
            shutil.chown(folder / "password", user)
        name = settings["POSTGRES_USER"]
        create = [
            "initdb",
            "-D",
            "data",
            "-U",
            name,
            "--pwfile=password",
            "--auth=scram-sha-256",
            "-E",
            "UTF8",
            "--no-locale",
            "--no-sync",
        ]
        subprocess.run(create, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)
        self._start(
            "postgres",
            ["postgres", "-D", "data", "-F", "-h", HOST, "-p", port, "-k", ""],
            cwd=folder,
            user=user,
        )
        # Killed outright, it would leave its shared memory behind.
        self.callback(
            subprocess.run, ["pg_ctl", "stop", "-D", "data", "-m", "immediate"], cwd=folder, user=user
        )
        client = {"PATH": os.environ["PATH"], "PGPORT": port, "PGPASSWORD": settings["POSTGRES_PASSWORD"]}
        self.environments["postgres"] = client
        eventually(lambda: self._alive() and self.is_healthy("postgres"), "PostgreSQL")
        subprocess.run(["createdb", "-h", HOST, "-U", name, name], env=client, check=True)
        return {"host": HOST, "port": int(port), "user": name, "password": client["PGPASSWORD"]}
