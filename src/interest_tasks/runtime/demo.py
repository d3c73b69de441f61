"""The demo: a simulated log, run through the DAGs on the embedded Airflow."""

import logging
import shutil
from dataclasses import replace
from pathlib import Path

from interest_tasks import settings
from interest_tasks.errors import UserError
from interest_tasks.runtime.client import Client, Run
from interest_tasks.runtime.launcher import Airflow
from interest_tasks.simulate.scenario import DEMO, Scenario
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

_MARK = "# The demo's workspace."
SETTINGS = f"""\
{_MARK} docs/configuration.md lists every setting.

[sources.searches]
path = "../logs/searches/{{date}}.csv"

[sources.impressions]
path = "../logs/impressions/{{date}}.csv"

[sources.ads]
path = "../logs/ads.csv"

[sources.categories]
path = "../logs/categories.csv"

[clicks]
max_training_searches = 60_000  # A sample keeps the demo short.

[audiences]
export_to = "../exports"
"""
_SHOP_SETTINGS = """
[sources.events]
path = "../logs/events/{date}.csv"

[sources.items]
path = "../logs/items.csv"

[sources.identities]
path = "../logs/identities.csv"
"""
SCENARIO = replace(DEMO, events=150_000)


def prepare(folder: Path, scenario: Scenario = SCENARIO) -> Workspace:
    """Make whatever is missing of `logs/` and `workspace/` in the folder."""
    from interest_tasks.simulate.logs import simulate

    place = folder / "workspace"
    if not (place / settings.FILE).exists():
        if folder.exists() and any(path != place for path in folder.iterdir()):
            raise UserError(f"{folder} holds other files. Give the demo an empty folder.")
        Workspace.create(place, SETTINGS + _SHOP_SETTINGS if scenario.events else SETTINGS)
    elif _MARK.encode() not in (place / settings.FILE).read_bytes():
        raise UserError(f"{place} is not the demo's workspace. Give the demo an empty folder.")
    if not (folder / "logs").exists():
        draft = folder / "logs.partial"
        shutil.rmtree(draft, ignore_errors=True)
        simulate(draft, scenario, daily=True)
        draft.rename(folder / "logs")
    return Workspace.open(place)


def run(airflow: Airflow) -> None:
    """Load the log, build audiences and train the click model side by side, and export two audiences."""
    client = Client(airflow.url, airflow.home.passwords())
    for dag_id in ("build_interests", "assign_interests", "export_audiences", "train_click_model"):
        client.unpause(dag_id)
    # It stays paused: its schedule would wait for a day that the demo never has.
    _follow_with_assignment(airflow, client, "ingest_logs", drain=True)
    clicks = client.trigger("train_click_model")
    _follow_with_assignment(airflow, client, "build_interests")
    _save_audiences(airflow.home.ws)
    _follow(airflow, client, client.trigger("export_audiences"))
    _follow(airflow, client, clicks)


def _save_audiences(ws: Workspace) -> None:
    from interest_tasks.audiences.browse import listings
    from interest_tasks.audiences.define import definitions, saved
    from interest_tasks.audiences.define.expressions import quote

    if saved.audiences(ws):
        return
    large = [
        listing for listing in listings.labels(ws) if listing.users >= 1.5 * ws.settings.audiences.min_size
    ]
    first, second, third = (listing.label for listing in large[:3])
    definitions.save(ws, f"{first.title()} fans", f"{quote(first)} AND NOT {quote(second)}")
    spring = f"({quote(second)} OR {quote(third)}) AND NOT bought {quote(second)} in the last 7 days"
    definitions.save(ws, "Spring campaign", spring, control_share=0.1)


def _follow_with_assignment(airflow: Airflow, client: Client, dag_id: str, drain: bool = False) -> None:
    """Run a DAG, and then the `assign_interests` run that it sets off."""
    earlier = {run["dag_run_id"] for run in client.runs("assign_interests")}
    # On the day of its schedule, a DAG starts a run as soon as it is switched on. Ours would wait in silence.
    under_way = [] if drain else client.runs(dag_id, run_type="scheduled", state="running")
    _follow(airflow, client, under_way[0] if under_way else client.trigger(dag_id, drain))
    while not (new := [run for run in client.runs("assign_interests") if run["dag_run_id"] not in earlier]):
        airflow.pause()
    _follow(airflow, client, new[-1])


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
        airflow.pause(1)
