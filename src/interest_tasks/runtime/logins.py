"""Airflow's simple logins, with one more rule: erasure cannot be undone, so it is for operators."""

from airflow.api_fastapi.auth.managers.base_auth_manager import ResourceMethod
from airflow.api_fastapi.auth.managers.models.resource_details import DagAccessEntity, DagDetails
from airflow.api_fastapi.auth.managers.simple.simple_auth_manager import SimpleAuthManager
from airflow.api_fastapi.auth.managers.simple.user import SimpleAuthManagerUser


class Logins(SimpleAuthManager):
    def is_authorized_dag(
        self,
        *,
        method: ResourceMethod,
        user: SimpleAuthManagerUser,
        access_entity: DagAccessEntity | None = None,
        details: DagDetails | None = None,
    ) -> bool:
        if method != "GET" and details and details.id == "forget_users":
            return self.is_authorized_variable(method=method, user=user)
        return super().is_authorized_dag(
            method=method, user=user, access_entity=access_entity, details=details
        )
