"""What needs no server. tests/servers/test_warehouses.py has the rest."""

import sys

import pytest

from interest_tasks.errors import UserError


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"path": "postgresql://me:s3/cret@db/shop", "table": "t"}, "take the password out"),
        ({"path": "postgres://db/shop?password=cret", "table": "t"}, "take the password out"),
        ({"path": "postgresql://db", "table": "t", "connection": "postgres://me:cret@db"}, "connection"),
        ({"path": "postgresql://db/shop"}, "either its `table` or its `query`"),
        ({"path": "logs", "query": "term"}, "columns.query"),
    ],
)
def test_a_database_that_is_wrongly_given_is_explained_without_its_password(site, source, message):
    site.settings["sources"]["searches"] = source
    with pytest.raises(UserError, match=message) as raised:
        site.load()
    assert "cret" not in str(raised.value)


def test_a_missing_postgres_extra_is_named(site, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    site.settings["sources"]["searches"] = {"path": "postgresql://", "table": "searches"}
    with pytest.raises(UserError, match=r"interest-tasks\[postgres\]"):
        site.load()
