"""Stages as data, so that a command and a DAG run the same list of them."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from interest_tasks.plans import StoredPlan
    from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stage:
    path: str
    """The function, under `interest_tasks`. It is imported only to be run: Airflow parses the DAGs often."""
    sharded: bool = False
    """It runs once for each shard of the plan's users, and takes the shard after the plan's name."""

    def __call__(self, ws: "Workspace", *arguments: object) -> None:
        resolve_name(f"interest_tasks.{self.path}")(ws, *arguments)


def run(stages: Sequence[Stage], ws: "Workspace", plan: "StoredPlan") -> None:
    """Run them in order, in this process. `runtime.wiring.tasks` does the same on Airflow."""
    for number, stage in enumerate(stages, 1):
        log.info("Step %d of %d: %s", number, len(stages), stage.path.rpartition(".")[2])
        if stage.sharded:
            each_shard(stage, ws, plan)
        else:
            stage(ws, plan.name)


def each_shard(stage: Callable[["Workspace", str, int], object], ws: "Workspace", plan: "StoredPlan") -> None:
    from interest_tasks import threads

    threads.each(partial(stage, ws, plan.name), range(plan.shards), ws.settings.concurrent_tasks)
