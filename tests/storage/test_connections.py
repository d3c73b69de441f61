import json

import pytest

from interest_tasks.errors import UserError
from interest_tasks.runtime.connections import find
from interest_tasks.storage import connections
from interest_tasks.storage.folder import locate

FORMS = [
    "postgresql://reader:s%40cret%2F@db.example:6543/shop?sslmode=require",
    "aws://KEY:cret@/?endpoint_url=http%3A%2F%2F127.0.0.1%3A9&region_name=eu-west-1",
    "aws://?__extra__=%7B%22verify%22%3A+false%7D",
    json.dumps({"conn_type": "postgres", "host": "db", "port": 1, "password": "cret", "extra": {"a": 1}}),
    json.dumps({"conn_type": "aws", "login": "KEY", "password": "cret", "extra": '{"a": 1}'}),
]


@pytest.fixture(autouse=True)
def outside_airflow(monkeypatch):
    monkeypatch.setattr(connections, "_find", connections._from_environment)


@pytest.mark.parametrize("text", FORMS)
def test_a_variable_is_read_as_airflow_reads_it(monkeypatch, text):
    monkeypatch.setenv("AIRFLOW_CONN_LAKE", text)
    ours, theirs = connections.get("lake"), find("lake")
    assert [value or None for value in vars(ours).values()] == [
        value or None for value in vars(theirs).values()
    ]
    assert "cret" not in repr(ours)


def test_a_login_becomes_each_librarys_options(monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_DB", FORMS[0])
    monkeypatch.setenv("AIRFLOW_CONN_LAKE", FORMS[1])
    monkeypatch.setenv("AIRFLOW_CONN_GOOGLE", json.dumps({"extra": {"keyfile_dict": '{"type": "key"}'}}))
    assert connections.for_postgres("db") == {
        "host": "db.example",
        "port": 6543,
        "dbname": "shop",
        "user": "reader",
        "password": "s@cret/",
        "sslmode": "require",
    }
    assert connections.for_store("lake", "s3") == {
        "key": "KEY",
        "secret": "cret",
        "endpoint_url": "http://127.0.0.1:9",
        "client_kwargs": {"region_name": "eu-west-1"},
    }
    assert connections.for_store("google", "gs") == {"token": {"type": "key"}}


@pytest.mark.parametrize(
    ("connection", "text", "message"),
    [
        ("other", "aws://", "no Connection called other. Set the variable AIRFLOW_CONN_OTHER"),
        ("aws://KEY:cret@", "aws://", "not by its URI"),
        ("lake", "aws://KEY:cret/x@", "AIRFLOW_CONN_LAKE is not a Connection"),
        ("lake", '{"password": "cret"', "AIRFLOW_CONN_LAKE is not a Connection"),
        ("lake", "aws://KEY:cret@/?role_arn=x", "role_arn"),
    ],
)
def test_a_connection_that_cannot_be_used_is_explained_without_its_secret(
    monkeypatch, connection, text, message
):
    monkeypatch.setenv("AIRFLOW_CONN_LAKE", text)
    with pytest.raises(UserError, match=message) as raised:
        connections.for_store(connection, "s3")
    assert "cret" not in str(raised.value)


def test_a_local_folder_needs_no_connection(tmp_path):
    assert locate(tmp_path, "missing")[1] == str(tmp_path)
