"""Who may do what, decided by Airflow's auth manager. Airflow itself leaves a plugin's routes open."""

from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.auth.managers.models.resource_details import DagAccessEntity, DagDetails
from airflow.api_fastapi.core_api.security import GetUserDep
from airflow.configuration import conf
from airflow.models.dag import DagModel
from fastapi import Depends, HTTPException, Request

GUARD_DAG = "assign_interests"
WRITE_HEADER = "X-Audiences"


@dataclass(frozen=True)
class Visitor:
    name: str
    seller: bool
    """May trigger the DAG: also saves, exports and curates."""
    operator: bool
    """May also edit connections, and so could read the raw log anyway: sees user ids and queries."""


def viewer(request: Request, user: GetUserDep) -> Visitor:
    """Guards every route: anything but a GET also needs a seller, and must come from this page."""
    manager = get_auth_manager()
    team = DagModel.get_team_name(GUARD_DAG) if conf.getboolean("core", "multi_team") else None
    dag = DagDetails(id=GUARD_DAG, team_name=team)
    if not manager.is_authorized_dag(method="GET", details=dag, user=user):
        raise HTTPException(403, f"Audiences needs permission to view the {GUARD_DAG} DAG.")
    seller = manager.is_authorized_dag(
        method="POST", access_entity=DagAccessEntity.RUN, details=dag, user=user
    )
    if request.method != "GET":
        if not seller:
            raise HTTPException(403, f"Changes need permission to trigger the {GUARD_DAG} DAG.")
        if not _is_from_this_page(request):
            raise HTTPException(403, "Changes can only be made from the Audiences page itself.")
    is_operator = seller and manager.is_authorized_connection(method="PUT", user=user)
    request.state.visitor = Visitor(user.get_name(), seller, is_operator)
    return request.state.visitor


VisitorDep = Annotated[Visitor, Depends(viewer)]


def operator(visitor: VisitorDep) -> None:
    if not visitor.operator:
        raise HTTPException(403, "Only operators, who may edit Airflow's connections, see users and queries.")


def _is_from_this_page(request: Request) -> bool:
    # The header alone would stop other sites only until someone lets one of them in through CORS.
    if WRITE_HEADER not in request.headers:
        return False
    if site := request.headers.get("Sec-Fetch-Site"):
        return site == "same-origin"
    origin = request.headers.get("Origin")
    return origin is None or urlsplit(origin).netloc == request.headers.get("Host")
