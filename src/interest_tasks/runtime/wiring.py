"""What all DAGs share: defaults, assets, form fields, and the way from a task to its stage function."""

import logging
import os
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from airflow.sdk import DAG, Asset, CronTriggerTimetable, Param, conf, get_current_context, task
from airflow.sdk.definitions.retry_policy import RetryDecision, RetryPolicy

from interest_tasks.errors import UserError
from interest_tasks.stages import Stage

if TYPE_CHECKING:
    from interest_tasks.plans import StoredPlan
    from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

SECTION = "interest_tasks"
"""Our section of Airflow's configuration. Parsing a DAG never waits for, or fails on, the workspace."""

LOG = Asset("interest_tasks_log")
MODEL = Asset("interest_tasks_model")

FORCE = Param(
    False,
    type="boolean",
    title="Force",
    description="Go live even if the gate objects, or this is a one-off. Read the last run's message first.",
)
HOLDOUT_DAYS = Param(
    None,
    type=["null", "integer"],
    minimum=1,
    title="Held-out days",
    description="Judge on the log's last N days. Empty: the workspace's setting.",
)


class FailOnUserError(RetryPolicy):
    """A retry cannot mend a UserError. Airflow shows our reason atop the task's page, and ends its log with it."""

    def evaluate(
        self, exception: BaseException, try_number: int, max_tries: int, context: Any = None
    ) -> RetryDecision:
        if not isinstance(exception, UserError):
            return RetryDecision.default()
        # Airflow has logged the traceback and opened a folded group, and its own line runs off the screen.
        log.info("::endgroup::")
        log.error("%s", textwrap.fill(str(exception), 90, break_long_words=False, break_on_hyphens=False))
        return RetryDecision.fail(str(exception))


def day_param(title: str, description: str) -> Param:
    return Param(None, type=["null", "string"], format="date", title=title, description=description)


def day(text: str | None) -> date | None:
    return date.fromisoformat(text) if text else None


def define(dag_id: str, runbook: str | None, **options: Any) -> DAG:
    """A DAG with our defaults. The runbook's first line is its description."""
    notifier = conf.get(SECTION, "on_failure", fallback=None)
    task_defaults = {
        "owner": "interest-tasks",
        "retries": 2,
        "retry_policy": FailOnUserError(),
        "retry_delay": timedelta(seconds=conf.getint(SECTION, "retry_seconds", fallback=60)),
        "on_failure_callback": resolve_name(notifier) if notifier else None,
    }
    defaults: dict[str, Any] = {"catchup": False, "max_active_runs": 1, "tags": {"interest-tasks"}}
    summary = (runbook or "").partition("\n")[0]
    return DAG(dag_id, description=summary, doc_md=runbook, default_args=task_defaults, **defaults | options)


def cron(option: str, default: str) -> CronTriggerTimetable:
    return CronTriggerTimetable(conf.get(SECTION, option, fallback=default), timezone="UTC")


def params() -> dict[str, Any]:
    return get_current_context()["params"]


def run_type() -> str:
    """`scheduled`, `backfill`, `manual` and so on."""
    return get_current_context()["dag_run"].run_type


def run_start() -> datetime:
    return get_current_context()["dag_run"].start_date or datetime.now(UTC)


@contextmanager
def workspace(**overrides: object) -> Iterator["Workspace"]:
    """The workspace, once this machine has room for the task."""
    from interest_tasks.runtime.connections import find
    from interest_tasks.runtime.slots import slot
    from interest_tasks.storage import connections
    from interest_tasks.storage.workspace import Workspace

    location = os.environ.get("INTEREST_TASKS_WORKSPACE")
    if not location:
        raise UserError("Set INTEREST_TASKS_WORKSPACE in the environment of every Airflow worker.")
    connections.use(find)
    ws = Workspace.open(location, [f"{key}={value}" for key, value in overrides.items() if value])
    with slot(ws):
        yield ws


def as_task(stage: Stage, **options: Any) -> Any:
    """A task that calls `stage(ws[, plan[, part]])`, and has the name of the stage's function."""

    def run(plan: str | None = None, part: Any = None) -> None:
        with workspace() as ws:
            stage(ws, *(given for given in (plan, part) if given is not None))

    doc = f"Calls `interest_tasks.{stage.path}`."
    return task(task_id=stage.path.rpartition(".")[2], doc_md=doc, **options)(run)


def tasks(stages: Iterable[Stage], plan: Any) -> list[Any]:
    """A task for each stage, mapped over shards if the stage is. `plan` is a task that returns `announce(...)`."""
    name = name_of(plan)
    return [
        as_task(s).partial(plan=name).expand(part=plan) if s.sharded else as_task(s)(name) for s in stages
    ]


def name_of(plan: Any) -> Any:
    return plan["name"]


def announce(plan: "StoredPlan") -> list[int]:
    """Hand a plan to the tasks after it. Airflow can map only over what a task returns."""
    get_current_context()["ti"].xcom_push("name", plan.name)
    return list(range(plan.shards))
