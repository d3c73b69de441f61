"""One rule on top of any auth manager: erasure cannot be undone, so `forget_users` is for operators.

Airflow's stock roles let whoever may trigger one DAG trigger all, and a task cannot tell who cleared it.
But the API server asks its auth manager before each change to a DAG, its runs, tasks or backfills, through
one of three methods. So the rule is added to those.
"""

from collections.abc import Sequence
from typing import Any

from airflow.api_fastapi.auth.managers.base_auth_manager import BaseAuthManager
from airflow.api_fastapi.auth.managers.models.batch_apis import IsAuthorizedDagRequest
from airflow.api_fastapi.auth.managers.models.resource_details import DagDetails, VariableDetails
from airflow.configuration import conf
from airflow.models.dag import DagModel

ERASURE_DAG = "forget_users"
ERASURE_VARIABLE = "forget_users_secret"


def reserve_erasure(manager: BaseAuthManager) -> None:
    """From now on, only those who may also edit the DAG's variable may do more than view the DAG."""
    allows_one = manager.is_authorized_dag
    allows_all = manager.batch_is_authorized_dag
    allowed_ids = manager.get_authorized_dag_ids

    def is_barred(user: Any, method: str, details: DagDetails | None) -> bool:
        if method == "GET" or details is None or details.id != ERASURE_DAG:
            return False
        variable = VariableDetails(key=ERASURE_VARIABLE, team_name=team_of(ERASURE_DAG))
        return not manager.is_authorized_variable(method="PUT", details=variable, user=user)

    def is_authorized_dag(*, method: Any, user: Any, details: DagDetails | None = None, **rest: Any) -> bool:
        allowed = allows_one(method=method, user=user, details=details, **rest)
        return allowed and not is_barred(user, method, details)

    def batch_is_authorized_dag(requests: Sequence[IsAuthorizedDagRequest], *, user: Any) -> bool:
        barred = any(is_barred(user, request["method"], request.get("details")) for request in requests)
        return not barred and allows_all(requests, user=user)

    def get_authorized_dag_ids(*, user: Any, method: Any = "GET", **rest: Any) -> set[str]:
        ids = allowed_ids(user=user, method=method, **rest)
        return ids - {ERASURE_DAG} if is_barred(user, method, DagDetails(id=ERASURE_DAG)) else ids

    for stricter in (is_authorized_dag, batch_is_authorized_dag, get_authorized_dag_ids):
        setattr(manager, stricter.__name__, stricter)


def team_of(dag_id: str) -> str | None:
    return DagModel.get_team_name(dag_id) if conf.getboolean("core", "multi_team") else None
