"""The page's slow work runs as DAG runs, under the name of whoever asked for it."""

from dataclasses import dataclass

from airflow.api.common.trigger_dag import trigger_dag
from airflow.exceptions import DagNotFound
from airflow.models.dag import DagModel
from airflow.models.dagrun import DagRun
from airflow.utils.session import create_session
from airflow.utils.types import DagRunTriggeredByType
from sqlalchemy import select

from interest_tasks.errors import UserError

from .access import Visitor


@dataclass(frozen=True)
class Run:
    dag_id: str
    state: str
    """Airflow's own, or `paused` for a run that waits for its DAG to be switched on."""


def start(visitor: Visitor, dag_id: str, **conf: object) -> None:
    visitor.require_trigger(dag_id)  # `trigger_dag` checks no permission.
    try:
        trigger_dag(
            dag_id, conf=conf, triggered_by=DagRunTriggeredByType.UI, triggering_user_name=visitor.name
        )
    except DagNotFound:
        raise UserError(f"Airflow has no {dag_id} DAG. Ask an operator to add the package's DAGs.") from None


def unsettled(*dag_ids: str) -> Run | None:
    """The first of these DAGs whose latest run is under way or has failed."""
    with create_session() as session:
        for dag_id in dag_ids:
            runs = select(DagRun.state, DagModel.is_paused).join(DagModel, DagModel.dag_id == DagRun.dag_id)
            run = session.execute(
                runs.where(DagRun.dag_id == dag_id).order_by(DagRun.id.desc()).limit(1)
            ).first()
            if run and run.state != "success":
                return Run(dag_id, "paused" if run.is_paused and run.state != "failed" else run.state)
    return None
