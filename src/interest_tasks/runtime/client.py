"""A small client of Airflow's REST API."""

from dataclasses import dataclass, field
from typing import Any

import httpx

Run = dict[str, Any]
TIMEOUT_SECONDS = 300


def run_path(run: Run) -> str:
    return f"dags/{run['dag_id']}/dagRuns/{run['dag_run_id']}"


@dataclass
class Client:
    url: str
    passwords: dict[str, str] = field(repr=False)
    tokens: dict[str, str] = field(default_factory=dict, repr=False)

    def token(self, user: str) -> str:
        if user not in self.tokens:
            login = {"username": user, "password": self.passwords[user]}
            answer = self.request("POST", "/auth/token", user=None, json=login)
            self.tokens[user] = answer.raise_for_status().json()["access_token"]
        return self.tokens[user]

    def request(self, method: str, path: str, user: str | None = "admin", **options: Any) -> httpx.Response:
        """The response, whatever its status. With `user=None` the request is anonymous."""
        login = {"Authorization": f"Bearer {self.token(user)}"} if user else {}
        options["headers"] = login | (options.get("headers") or {})
        # No proxy, which would see the password.
        return httpx.request(method, self.url + path, timeout=TIMEOUT_SECONDS, trust_env=False, **options)

    def api(self, method: str, path: str, **options: Any) -> Any:
        answer = self.request(method, f"/api/v2/{path}", **options).raise_for_status()
        return answer.json() if answer.content else None

    def unpause(self, dag_id: str) -> None:
        self.api("PATCH", f"dags/{dag_id}", json={"is_paused": False})

    def trigger(self, dag_id: str, drain: bool = False, **conf: object) -> Run:
        """With `drain`, the DAG runs this once even if it is paused, and is paused afterwards."""
        request = {"logical_date": None, "conf": conf, "drain_dag": drain}
        return self.api("POST", f"dags/{dag_id}/dagRuns", json=request)

    def runs(self, dag_id: str, **filters: object) -> list[Run]:
        """The latest hundred, oldest first."""
        params = {"limit": 100, "order_by": "-id", **filters}
        return self.api("GET", f"dags/{dag_id}/dagRuns", params=params)["dag_runs"][::-1]

    def state(self, run: Run) -> str:
        return self.api("GET", run_path(run))["state"]

    def tasks(self, run: Run) -> list[dict[str, Any]]:
        return self.api("GET", f"{run_path(run)}/taskInstances", params={"limit": 100})["task_instances"]
