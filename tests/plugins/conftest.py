"""The page behind Airflow's auth manager, with no server. Only the login and DAG runs are stand-ins."""

import pytest
from fastapi import Request
from fastapi.testclient import TestClient

OWN = {"X-Audiences": "1", "Origin": "http://testserver"}


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AIRFLOW_HOME", str(tmp_path_factory.mktemp("airflow")))
        from airflow.api_fastapi.auth.managers.simple.simple_auth_manager import SimpleAuthManager
        from airflow.api_fastapi.auth.managers.simple.user import SimpleAuthManagerUser
        from airflow.api_fastapi.core_api import security

        from plugins.audiences_page import access, runs
        from plugins.audiences_page.app import app

        async def log_in(request: Request):
            if role := request.headers.get("Role"):
                return SimpleAuthManagerUser(username="someone", role=None if role == "none" else role)
            return await security.get_user(request, None, None)

        app.state.started = []
        patch.setitem(app.dependency_overrides, security.get_user, log_in)
        patch.setattr(access, "get_auth_manager", SimpleAuthManager)
        patch.setattr(runs, "unsettled", lambda *_: None)
        patch.setattr(runs, "trigger_dag", lambda dag_id, conf, **_: app.state.started.append((dag_id, conf)))
        yield app


@pytest.fixture
def visit(app, monkeypatch):
    def client(ws, role, headers=OWN):
        monkeypatch.setenv("INTEREST_TASKS_WORKSPACE", ws.root)
        return TestClient(app, headers={"Accept": "text/html", "Role": role or "", **headers})

    return client
