"""A running Airflow as a user meets it: through its REST API and its login page."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from interest_tasks.runtime.client import Client, run_path

TIMEOUT = 600
# Weekly, on a day that is well away from today, so that no scheduled run walks into a test.
WEEKDAY = f"{datetime.now(UTC) - timedelta(3):%a}"
RARE_SCHEDULES = {
    f"AIRFLOW__INTEREST_TASKS__{name}_SCHEDULE": f"0 3 * * {WEEKDAY}"
    for name in ("BUILD", "CLICKS", "RETENTION")
}


def eventually(condition, what, timeout=TIMEOUT, pause=0.5):
    """The first true value that `condition()` returns."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Waited {timeout} s for {what}"
        time.sleep(pause)
    return value


@dataclass
class LiveAirflow(Client):
    home: Path | None = None

    def log_in(self, page, user):
        """Log a Playwright page in, through the form."""
        page.goto(self.url)
        page.fill("input[name=username]", user)
        page.fill("input[name=password]", self.passwords[user])
        page.click("button[type=submit]")
        page.wait_for_url(lambda url: "/auth/" not in url)

    def task_in_state(self, run, task_id, state):
        def found():
            return [task for task in self.tasks(run) if (task["task_id"], task["state"]) == (task_id, state)]

        return eventually(found, f"{task_id} to be {state}")[0]

    def log(self, task):
        path = f"{run_path(task)}/taskInstances/{task['task_id']}/logs/{task['try_number']}"
        return str(self.api("GET", path, params={"map_index": task["map_index"]})["content"])

    def finish(self, run, expected="success"):
        """Wait for a run to end, and return the logs of its failed tasks."""
        states = ("success", "failed")
        eventually(lambda: self.state(run) in states, f"{run['dag_id']} to end")
        logs = "\n".join(self.log(task) for task in self.tasks(run) if task["state"] == "failed")
        assert self.state(run) == expected, logs
        return logs

    def next_run(self, dag_id, earlier=()):
        """Wait for a run that is not among `earlier`."""
        known = {run["dag_run_id"] for run in earlier}
        return eventually(lambda: [r for r in self.runs(dag_id) if r["dag_run_id"] not in known], dag_id)[0]
