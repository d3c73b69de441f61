"""The rule for erasure, on a manager that answers each of the three questions in its own way."""

from types import SimpleNamespace

import pytest


@pytest.fixture
def manager(tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    from interest_tasks.runtime.logins import reserve_erasure

    manager = SimpleNamespace(
        is_authorized_dag=lambda user, **_: user != "stranger",
        batch_is_authorized_dag=lambda requests, user: user != "stranger",
        get_authorized_dag_ids=lambda user, **_: set() if user == "stranger" else {"forget_users", "other"},
        is_authorized_variable=lambda user, method, **_: method == "GET" or user != "seller",
    )
    reserve_erasure(manager)
    return manager


@pytest.mark.parametrize(
    ("user", "method", "dag_id", "allowed"),
    [
        ("seller", "POST", "forget_users", False),
        ("seller", "PUT", "forget_users", False),
        ("seller", "DELETE", "forget_users", False),
        ("seller", "GET", "forget_users", True),
        ("seller", "POST", "other", True),
        ("operator", "POST", "forget_users", True),
        ("stranger", "POST", "forget_users", False),
    ],
)
def test_changing_the_erasure_dag_also_needs_its_variable(manager, user, method, dag_id, allowed):
    request = {"method": method, "details": SimpleNamespace(id=dag_id)}
    assert manager.is_authorized_dag(user=user, **request) == allowed
    assert manager.batch_is_authorized_dag([request], user=user) == allowed
    assert (dag_id in manager.get_authorized_dag_ids(user=user, method=method)) == allowed
