"""Under FAB's stock roles, a User may trigger every DAG. Our two rules must hold all the same."""

import subprocess
import sys

import pytest

from interest_tasks.runtime import launcher
from interest_tasks.runtime.home import Home
from tests.servers.live import RARE_SCHEDULES, LiveAirflow
from tests.workspaces import rows

pytestmark = pytest.mark.servers

ADD_USERS = """
from airflow.providers.fab.auth_manager.cli_commands.utils import get_application_builder

with get_application_builder() as builder:
    users = builder.sm
    users.sync_roles()
    users.bulk_sync_roles([{"role": "Assigner", "perms": [
        ("can_read", "DAGs"), ("can_edit", "DAG:assign_interests"), ("can_create", "DAG Runs")
    ]}])
    for name, role in {"operator": "Op", "seller": "User", "assigner": "Assigner"}.items():
        assert users.add_user(name, name, name, f"{name}@example.com", users.find_role(role), "password")
"""


class FabHome(Home):
    def environment(self, port=8080):
        manager = "airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager"
        return super().environment(port) | RARE_SCHEDULES | {"AIRFLOW__CORE__AUTH_MANAGER": manager}


def test_a_seller_cannot_erase_nor_start_a_dag_through_the_page_without_its_permission(workspace, tmp_path):
    home = FabHome(tmp_path / "airflow", workspace)
    with home.claim():
        subprocess.run([sys.executable, "-c", ADD_USERS], env=home.environment(), check=True)
    [(user,)] = rows(workspace, "SELECT min(user_id) FROM searches")
    (tmp_path / "ids").write_text(user)
    form = {"ids_file": str(tmp_path / "ids"), "dry_run": False}

    with launcher.running(home, launcher.free_port()) as started:
        airflow = LiveAirflow(started.url, dict.fromkeys(["operator", "seller", "assigner"], "password"))
        airflow.tokens["admin"] = airflow.token("operator")  # The client's own requests are the operator's.
        run = airflow.trigger("forget_users", **form)
        airflow.finish(run)
        assert (user,) not in rows(workspace, "SELECT DISTINCT user_id FROM searches")

        dag, names = "dags/forget_users", {"dag_id": "forget_users", "dag_run_id": run["dag_run_id"]}
        path = f"{dag}/dagRuns/{run['dag_run_id']}"
        dates = {"from_date": "2026-01-01T00:00:00Z", "to_date": "2026-01-09T00:00:00Z"}
        for method, route, body in [
            ("POST", f"{dag}/dagRuns", {"logical_date": None, "conf": form}),
            ("POST", f"{path}/clear", {"dry_run": False}),
            ("POST", f"{dag}/clearTaskInstances", {"dry_run": False, "only_failed": False}),
            ("POST", "dags/~/clearDagRuns", {"dry_run": False, "dag_runs": [names]}),
            ("PATCH", path, {"state": "queued"}),
            ("PATCH", "dags/~/dagRuns", {"actions": [{"action": "delete", "entities": [names]}]}),
            ("POST", "backfills", {"dag_id": "forget_users", "dag_run_conf": form, **dates}),
            ("PATCH", dag, {"is_paused": True}),
        ]:
            assert airflow.request(method, f"/api/v2/{route}", "seller", json=body).status_code == 403, route
        paused = airflow.api("PATCH", "dags?dag_id_pattern=~", user="seller", json={"is_paused": True})
        assert len(paused["dags"]) == 6
        assert not airflow.api("GET", dag, user="seller")["is_paused"]

        def post(user, route, **body):
            return airflow.request(
                "POST", f"/audiences/{route}", user, headers={"X-Audiences": "1"}, json=body
            )

        edit = {"action": "rename", "label": "cycling", "other": "pedalling"}
        assert post("assigner", "saved", name="Riders", expression="cycling").status_code == 204
        assert "build_interests" in post("assigner", "curation", **edit).json()["detail"]
        assert "export_audiences" in post("assigner", "exports").json()["detail"]
        assert post("seller", "curation", **edit).status_code == 204
        assert [run["triggering_user_name"] for run in airflow.runs("build_interests")] == ["seller"]
