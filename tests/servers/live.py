"""A running Airflow as a user meets it: through its REST API and its login page."""

import socket
import time
from dataclasses import dataclass, field

import httpx

TIMEOUT = 600


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, what, timeout=TIMEOUT, pause=0.5):
    """The first true value that `condition()` returns."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Waited {timeout} s for {what}"
        time.sleep(pause)
    return value


@dataclass
class LiveAirflow:
    url: str
    passwords: dict[str, str]
    tokens: dict[str, str] = field(default_factory=dict)

    def token(self, user):
        if user not in self.tokens:
            login = {"username": user, "password": self.passwords[user]}
            answer = httpx.post(f"{self.url}/auth/token", json=login, timeout=TIMEOUT, trust_env=False)
            self.tokens[user] = answer.raise_for_status().json()["access_token"]
        return self.tokens[user]

    def request(self, method, path, user="admin", headers=None, **options):
        """The response, whatever its status. With `user=None` the request is anonymous."""
        login = {"Authorization": f"Bearer {self.token(user)}"} if user else {}
        headers = login | (headers or {})
        return httpx.request(
            method, self.url + path, headers=headers, timeout=TIMEOUT, trust_env=False, **options
        )

    def api(self, method, path, **options):
        answer = self.request(method, f"/api/v2/{path}", **options)
        assert answer.is_success, answer.text
        return answer.json() if answer.content else None

    def log_in(self, page, user):
        """Log a Playwright page in, through the form."""
        page.goto(self.url)
        page.fill("input[name=username]", user)
        page.fill("input[name=password]", self.passwords[user])
        page.click("button[type=submit]")
        page.wait_for_url(lambda url: "/auth/" not in url)

    def unpause(self, dag_id):
        self.api("PATCH", f"dags/{dag_id}", json={"is_paused": False})

    def trigger(self, dag_id, **conf):
        return self.api("POST", f"dags/{dag_id}/dagRuns", json={"logical_date": None, "conf": conf})

    def runs(self, dag_id, **filters):
        """Oldest first."""
        return self.api("GET", f"dags/{dag_id}/dagRuns", params={"limit": 100, **filters})["dag_runs"]

    def tasks(self, run):
        return self.api("GET", f"{_path(run)}/taskInstances", params={"limit": 100})["task_instances"]

    def task_in_state(self, run, task_id, state):
        def found():
            return [task for task in self.tasks(run) if (task["task_id"], task["state"]) == (task_id, state)]

        return eventually(found, f"{task_id} to be {state}")[0]

    def log(self, task):
        path = f"{_path(task)}/taskInstances/{task['task_id']}/logs/{task['try_number']}"
        return str(self.api("GET", path, params={"map_index": task["map_index"]})["content"])

    def finish(self, run, expected="success"):
        """Wait for a run to end, and return the logs of its failed tasks."""
        states = ("success", "failed")
        eventually(lambda: self.api("GET", _path(run))["state"] in states, f"{run['dag_id']} to end")
        logs = "\n".join(self.log(task) for task in self.tasks(run) if task["state"] == "failed")
        assert self.api("GET", _path(run))["state"] == expected, logs
        return logs

    def next_run(self, dag_id, earlier=()):
        """Wait for a run that is not among `earlier`."""
        known = {run["dag_run_id"] for run in earlier}
        return eventually(lambda: [r for r in self.runs(dag_id) if r["dag_run_id"] not in known], dag_id)[0]


def _path(run):
    return f"dags/{run['dag_id']}/dagRuns/{run['dag_run_id']}"
