"""Who may do what, decided by Airflow's auth manager. Airflow itself leaves a plugin's routes open."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated
from urllib.parse import urlsplit

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.auth.managers.models.base_user import BaseUser
from airflow.api_fastapi.auth.managers.models.resource_details import DagAccessEntity, DagDetails
from airflow.api_fastapi.core_api.security import GetUserDep
from fastapi import Depends, HTTPException, Request

from interest_tasks.runtime.logins import team_of

GUARD_DAG = "assign_interests"
BUILD_DAG = "build_interests"
EXPORT_DAG = "export_audiences"
WRITE_HEADER = "X-Audiences"


@dataclass(frozen=True)
class Visitor:
    user: BaseUser

    @property
    def name(self) -> str:
        return self.user.get_name()

    @cached_property
    def seller(self) -> bool:
        """May save audiences, which `assign_interests` exports. Every other change needs this role too."""
        return self.may_trigger(GUARD_DAG)

    @cached_property
    def curator(self) -> bool:
        return self.seller and self.may_trigger(BUILD_DAG)

    @cached_property
    def exporter(self) -> bool:
        return self.seller and self.may_trigger(EXPORT_DAG)

    @cached_property
    def operator(self) -> bool:
        """May also edit connections, and so could read the raw log anyway: sees user ids and queries."""
        return self.seller and get_auth_manager().is_authorized_connection(method="PUT", user=self.user)

    def may_view(self, dag_id: str) -> bool:
        return get_auth_manager().is_authorized_dag(method="GET", details=_details(dag_id), user=self.user)

    def may_trigger(self, dag_id: str) -> bool:
        return get_auth_manager().is_authorized_dag(
            method="POST", access_entity=DagAccessEntity.RUN, details=_details(dag_id), user=self.user
        )

    def require_trigger(self, dag_id: str) -> None:
        if not self.may_trigger(dag_id):
            raise HTTPException(403, f"This needs permission to trigger the {dag_id} DAG.")


def viewer(request: Request, user: GetUserDep) -> Visitor:
    """Guards every route: anything but a GET also needs a seller, and must come from this page."""
    visitor = Visitor(user)
    if not visitor.may_view(GUARD_DAG):
        raise HTTPException(403, f"Audiences needs permission to view the {GUARD_DAG} DAG.")
    if request.method != "GET":
        visitor.require_trigger(GUARD_DAG)
        if not _is_from_this_page(request):
            raise HTTPException(403, "Changes can only be made from the Audiences page itself.")
    request.state.visitor = visitor
    return visitor


VisitorDep = Annotated[Visitor, Depends(viewer)]


def operator(visitor: VisitorDep) -> None:
    if not visitor.operator:
        raise HTTPException(
            403,
            "Only operators, who may edit Airflow's connections, see users and queries or approve labels.",
        )


def _details(dag_id: str) -> DagDetails:
    return DagDetails(id=dag_id, team_name=team_of(dag_id))


def _is_from_this_page(request: Request) -> bool:
    # The header alone would stop other sites only until someone lets one of them in through CORS.
    if WRITE_HEADER not in request.headers:
        return False
    if site := request.headers.get("Sec-Fetch-Site"):
        return site == "same-origin"
    origin = request.headers.get("Origin")
    return origin is None or urlsplit(origin).netloc == request.headers.get("Host")
