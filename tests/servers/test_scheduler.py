"""One workspace's first weeks on a live scheduler. Each fixture is a step, and follows the one it names."""

import shutil
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path

import pytest

from interest_tasks import pipeline
from interest_tasks.interests.plan import Plan
from interest_tasks.runtime import demo
from interest_tasks.runtime.client import run_path
from interest_tasks.sessions.health import day_health
from interest_tasks.sessions.refresh import refresh
from interest_tasks.simulate.logs import simulate
from interest_tasks.simulate.scenario import SMALL
from interest_tasks.storage import pointers
from interest_tasks.storage.workspace import Workspace
from tests.operations.outcome import published, tables
from tests.servers.live import WEEKDAY, LiveAirflow, eventually
from tests.workspaces import rows

pytestmark = pytest.mark.servers

NOTIFIER = """
from pathlib import Path
from airflow.sdk import BaseNotifier

class ToFile(BaseNotifier):
    def notify(self, context):
        Path(__file__).with_name(f"alert-{context['ti'].task_id}").write_text(str(context["exception"]))

notifier = ToFile()
"""


@dataclass
class Site:
    folder: Path
    ws: Workspace
    airflow: LiveAirflow
    scheduled_run: dict
    days: list[date]
    """The log's days. The last is the scheduled run's."""

    def configure(self, text=""):
        self.ws.write("interest-tasks.toml", f"{demo.SETTINGS}\n[operations]\n{text}".encode())

    def deliver(self, days):
        for name in (f"{source}/{day}.csv" for day in days for source in ("searches", "impressions")):
            shutil.copy(self.folder / "upstream" / name, self.folder / "draft")
            (self.folder / "draft").replace(self.folder / "logs" / name)

    def alert(self, task_id):
        path = self.folder / f"alert-{task_id}"
        return eventually(lambda: path.exists() and path.read_text(), "the notifier")

    def clear(self, run):
        self.airflow.api("POST", f"{run_path(run)}/clear", json={"dry_run": False, "only_failed": True})

    def twin(self, name):
        """A new workspace on the same files."""
        return Workspace.create(self.folder / name, f"holdout_days = 7\n{demo.SETTINGS}")


@pytest.fixture(scope="module")
def site(start_airflow, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "site_alerts.py").write_text(NOTIFIER)
    for source in ("searches", "impressions"):
        (folder / "logs" / source).mkdir(parents=True)
    ws = Workspace.create(folder / "workspace", f"{demo.SETTINGS}\n[operations]\nwait_hours = 0")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(folder), prepend=":")
        patch.setenv("AIRFLOW__INTEREST_TASKS__ON_FAILURE", "site_alerts.notifier")
        with start_airflow(ws) as airflow:
            airflow.unpause("ingest_logs")
            run = airflow.next_run("ingest_logs")
            first = date.fromisoformat(run["logical_date"][:10]) - timedelta(SMALL.days - 1)
            simulate(folder / "upstream", replace(SMALL, start=first), daily=True)
            for name in ("ads.csv", "categories.csv"):
                shutil.copy(folder / "upstream" / name, folder / "logs")
            yield Site(folder, ws, airflow, run, [first + timedelta(n) for n in range(SMALL.days)])


@pytest.fixture(scope="module")
def gave_up(site):
    return site.airflow.finish(site.scheduled_run, "failed")


@pytest.fixture(scope="module")
def scheduled(site, gave_up):
    site.configure()
    site.deliver(site.days[-8:-1])
    site.clear(site.scheduled_run)
    site.airflow.task_in_state(site.scheduled_run, "wait_for_files", "up_for_reschedule")
    site.deliver(site.days[-1:])
    site.airflow.finish(site.scheduled_run)
    site.airflow.finish(site.airflow.next_run("assign_interests"))
    return [health.day for health in day_health(site.ws)]


@pytest.fixture(scope="module")
def backfilled(site, scheduled):
    """Fourteen days, latest first, four at a time, as the form sends them from New York."""
    days = site.days[-19:-5]
    site.deliver(days)
    span = {"from_date": f"{days[0]}T00:00:00-05:00", "to_date": f"{days[-1]}T23:59:59.999-05:00"}
    site.airflow.api(
        "POST",
        "backfills",
        json={"dag_id": "ingest_logs", "run_backwards": True, "max_active_runs": 4, **span},
    )
    runs = site.airflow.runs("ingest_logs", run_type="backfill")
    for run in runs:
        site.airflow.finish(run)
    return runs


@pytest.fixture(scope="module")
def unanswered(site, backfilled, browser):
    """A build from the form, whose approval times out."""
    site.deliver(site.days[:-19])
    site.configure("approval = true\napproval_hours = 0.0001")
    with browser.new_context() as context:
        context.set_default_timeout(120_000)
        page = context.new_page()
        site.airflow.log_in(page, "seller")
        page.goto(f"{site.airflow.url}/dags/build_interests")
        page.get_by_role("button", name="Trigger").first.click()
        page.get_by_role("spinbutton", name="Held-out days").fill("7")
        page.get_by_role("spinbutton", name="Held-out days").blur()
        page.get_by_role("dialog").get_by_role("button", name="Trigger", exact=True).click()
        run = site.airflow.next_run("build_interests")
    return run, site.airflow.finish(run, "failed"), pointers.model(site.ws)


@pytest.fixture(scope="module")
def approved(site, unanswered):
    run, earlier = unanswered[0], site.airflow.runs("assign_interests")
    site.configure("approval = true")
    site.clear(run)
    site.airflow.task_in_state(run, "evaluate", "awaiting_input")
    path = f"{run_path(run)}/taskInstances/evaluate/-1/hitlDetails"
    question = site.airflow.api("GET", path)
    site.airflow.api("PATCH", path, json={"chosen_options": ["Approve"], "params_input": {}})
    site.airflow.finish(run)
    site.airflow.finish(site.airflow.next_run("assign_interests", earlier))
    return question


def test_a_file_that_never_comes_fails_the_day_once_and_reaches_the_notifier(site, gave_up):
    assert f"still has nothing for {site.days[-1]}" in gave_up
    assert "still has nothing" in site.alert("wait_for_files")


def test_a_scheduled_run_waits_for_a_late_file_and_rechecks_four_days(site, scheduled):
    assert site.scheduled_run["run_type"] == "scheduled"
    assert scheduled == site.days[-5:]


def test_a_backfill_gives_the_tables_of_one_pass_and_starts_no_other_dag(site, backfilled):
    assert sorted(run["logical_date"][:10] for run in backfilled) == [str(day) for day in site.days[-19:-5]]
    assert len(site.airflow.runs("assign_interests")) == 1
    assert site.airflow.runs("build_interests", run_type="asset_triggered") == []
    twin = site.twin("one-pass")
    refresh(twin)
    views = ("searches", "impressions", "sessions")
    assert tables(site.ws, *views) == tables(twin, *views)


def test_a_build_that_no_one_approves_does_not_become_current(unanswered):
    _, logs, pointer = unanswered
    assert "had no answer" in logs
    assert pointer is None


def test_an_approved_build_from_the_form_publishes_what_the_command_line_does(site, approved):
    assert Plan.open(site.ws, pointers.require_version(site.ws)).holdout_days == 7
    twin = site.twin("command-line")
    pipeline.run(twin)
    assert published(site.ws) == published(twin)
    assert all(f"    {label}\n" in approved["body"] for (label,) in rows(site.ws, "SELECT label FROM labels"))


def test_a_backfilled_build_is_of_its_own_week_and_never_current(site, approved):
    before, due = pointers.model(site.ws), next(day for day in site.days[-14:] if f"{day:%a}" == WEEKDAY)
    earlier = site.airflow.runs("assign_interests")
    span = {"from_date": f"{due}T00:00:00Z", "to_date": f"{due}T23:00:00Z"}
    site.airflow.api(
        "POST", "backfills", json={"dag_id": "build_interests", "dag_run_conf": {"holdout_days": 3}, **span}
    )
    site.airflow.finish(*site.airflow.runs("build_interests", run_type="backfill"))
    assert site.airflow.runs("assign_interests") == earlier
    assert [plan.until for plan in Plan.stored(site.ws) if plan.historic] == [due - timedelta(1)]
    assert pointers.model(site.ws) == before


def test_a_one_off_from_the_form_asks_no_one_starts_nothing_and_shows_its_own_report(site, approved):
    airflow, before, earlier = site.airflow, pointers.model(site.ws), site.airflow.runs("assign_interests")
    run = airflow.trigger("build_interests", method="paper", holdout_days=7)
    airflow.finish(run)
    assert "did not go live" in airflow.log(airflow.task_in_state(run, "evaluate", "success"))
    assert (pointers.model(site.ws), airflow.runs("assign_interests")) == (before, earlier)
    [paper] = [plan.version for plan in Plan.stored(site.ws) if plan.settings.method == "paper"]
    tab = airflow.request("GET", "/audiences/runs/build_interests", params={"run_id": run["dag_run_id"]})
    assert tab.headers["location"].endswith(f"/reports/evaluation?version={paper}")


def test_a_load_with_nothing_new_skips_the_days_and_still_starts_the_assignment(site, approved):
    airflow, earlier = site.airflow, site.airflow.runs("assign_interests")
    run = airflow.trigger("ingest_logs")
    airflow.finish(run)
    skipped = {task["task_id"] for task in airflow.tasks(run) if task["state"] == "skipped"}
    assert skipped == {"sessionize", "filter_bots"}
    airflow.finish(airflow.next_run("assign_interests", earlier))


def test_task_logs_give_row_counts(site, scheduled):
    assert "5 day(s) loaded" in site.airflow.log(
        site.airflow.task_in_state(site.scheduled_run, "ingest", "success")
    )


def test_a_flooded_day_is_not_published_until_it_is_forced(site, approved):
    airflow, before, day = site.airflow, pointers.publication(site.ws), site.days[-1] + timedelta(1)
    flood = "".join(f"flood{n},flood{n},{day} 00:00:00,cycling\n" for n in range(20_000))
    (site.folder / f"logs/searches/{day}.csv").write_text(f"search_id,user_id,ts,query\n{flood}")
    earlier = airflow.runs("assign_interests")
    airflow.finish(airflow.trigger("ingest_logs", first_day=str(day), last_day=str(day)))
    stopped = airflow.next_run("assign_interests", earlier)
    assert f"flooded on {day}" in airflow.finish(stopped, "failed")
    publish = airflow.task_in_state(stopped, "publish", "failed")
    assert publish["try_number"] == 1
    assert publish["state_reason"].startswith("The gate stopped")
    assert f"flooded on {day}" in airflow.log(publish).rpartition("'frames'")[2]
    assert "--force" in site.alert("publish")
    assert pointers.publication(site.ws) == before
    airflow.finish(airflow.trigger("assign_interests", force=True))
    assert pointers.publication(site.ws) != before


@pytest.mark.parametrize(("user", "status"), [("seller", 403), ("operator", 200)])
def test_only_an_operator_may_start_or_stop_erasure(site, user, status):
    dag = "/api/v2/dags/forget_users"
    paused = site.airflow.request("GET", dag, user).json()["is_paused"]
    assert site.airflow.request("PATCH", dag, user, json={"is_paused": paused}).status_code == status
    if status == 403:
        run = {"logical_date": None, "conf": {"ids_file": "ids.txt", "dry_run": False}}
        assert site.airflow.request("POST", f"{dag}/dagRuns", user, json=run).status_code == 403


def test_forgetting_is_a_dry_run_at_first_and_leaves_no_id_in_airflow(site, approved):
    airflow, user = site.airflow, rows(site.ws, "SELECT user_id FROM profiles ORDER BY ALL")[0][0]
    airflow.api("POST", "variables", json={"key": "forget_users_secret", "value": user})
    airflow.finish(airflow.trigger("forget_users"))
    notes = [run["note"] or "" for run in airflow.api("GET", "dags/forget_users/dagRuns")["dag_runs"]]
    assert any(note.startswith("1 of 1 id(s) matched. This was a dry run") for note in notes)
    assert user in {row[0] for row in rows(site.ws, "SELECT user_id FROM profiles ORDER BY ALL")}
    airflow.finish(airflow.trigger("forget_users", dry_run=False))
    assert user not in {row[0] for row in rows(site.ws, "SELECT user_id FROM profiles ORDER BY ALL")}
    assert airflow.api("GET", "variables")["total_entries"] == 0
    files = [path for path in airflow.home.rglob("*") if path.is_file()]
    assert [path for path in files if user.encode() in path.read_bytes()] == []
