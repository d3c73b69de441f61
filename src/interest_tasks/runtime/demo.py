"""The demo: a simulated log, run through the DAGs on the embedded Airflow."""

import logging
import shutil
import time
from pathlib import Path

from interest_tasks import settings
from interest_tasks.errors import UserError
from interest_tasks.runtime.client import Client, Run
from interest_tasks.runtime.launcher import Airflow
from interest_tasks.simulate.scenario import DEMO, Scenario
from interest_tasks.workspace import Workspace

log = logging.getLogger(__name__)

SETTINGS = """\
# The demo's workspace. docs/configuration.md lists every setting.

[sources.searches]
path = "../logs/searches/{date}.csv"

[sources.impressions]
path = "../logs/impressions/{date}.csv"

[sources.ads]
path = "../logs/ads.csv"

[sources.categories]
path = "../logs/categories.csv"

[audiences]
export_to = "../exports"
"""
AUDIENCES = {"Cyclists": "cycling AND NOT motorcycle", "Outdoors": "camping OR fishing"}


def prepare(folder: Path, scenario: Scenario = DEMO) -> Workspace:
    """Make whatever is missing of `logs/` and `workspace/` in the folder."""
    from interest_tasks.simulate.logs import simulate

    place = folder / "workspace"
    if not (place / settings.FILE).exists():
        if folder.exists() and any(path != place for path in folder.iterdir()):
            raise UserError(f"{folder} holds other files. Give the demo an empty folder.")
        Workspace.create(place, SETTINGS)
    if not (folder / "logs").exists():
        draft = folder / "logs.partial"
        shutil.rmtree(draft, ignore_errors=True)
        simulate(draft, scenario, daily=True)
        draft.rename(folder / "logs")
    return Workspace.open(place)


def run(airflow: Airflow) -> None:
    """Build, which starts the assignment, and train the click model beside it. Then export two audiences."""
    from interest_tasks.audiences import definitions, saved

    client, ws = Client(airflow.url, airflow.home.passwords()), airflow.home.ws
    earlier = len(client.runs("assign_interests"))
    _follow(airflow, client, client.trigger("build_interests"))
    clicks = client.trigger("train_click_model")
    while len(runs := client.runs("assign_interests")) == earlier:
        _pause(airflow)
    _follow(airflow, client, runs[-1])
    if not saved.audiences(ws):
        for name, expression in AUDIENCES.items():
            definitions.save(ws, name, expression, control_share=0.1)
        _follow(airflow, client, client.trigger("export_audiences"))
    _follow(airflow, client, clicks)


def _follow(airflow: Airflow, client: Client, run: Run) -> None:
    """Report each task as it finishes, until the run ends."""
    done: set[str] = set()
    while True:
        state, tasks = client.state(run), client.tasks(run)
        for task in sorted((task for task in tasks if task["end_date"]), key=lambda task: task["end_date"]):
            name = f"{run['dag_id']}.{task['task_id']}"
            if task["state"] == "failed":
                logs = airflow.home.folder / "logs" / f"dag_id={run['dag_id']}"
                raise UserError(f"{name} failed. Read its log under {logs}, or with `interest-tasks ui`.")
            if task["state"] == "success" and task["id"] not in done:
                done.add(task["id"])
                log.info("  %-38s%5.1f s", name, task["duration"])
        if state == "success":
            return
        if state == "failed":
            raise UserError(f"{run['dag_id']} failed. See why with `interest-tasks ui`.")
        _pause(airflow)


def _pause(airflow: Airflow) -> None:
    airflow.check()
    time.sleep(1)
