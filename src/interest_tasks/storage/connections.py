"""Logins for databases and object stores, from Airflow Connections. Settings hold only a Connection's id.

Airflow's tasks and page `use` its own lookup. Any other process reads the variable `AIRFLOW_CONN_<ID>`.
"""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from interest_tasks.errors import UserError

_LIBPQ_EXTRAS = ("sslmode", "sslcert", "sslkey", "sslrootcert", "sslcrl", "sslpassword", "options", "service")
_REDIS_EXTRAS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile", "ssl_cert_reqs")


@dataclass(frozen=True)
class Login:
    """An Airflow Connection's fields, under Airflow's names. Printing one shows no secret."""

    host: str | None = None
    port: int | None = None
    schema: str | None = None
    login: str | None = field(default=None, repr=False)
    password: str | None = field(default=None, repr=False)
    extra: dict[str, Any] = field(default_factory=dict, repr=False)


def _from_environment(connection: str) -> Login | None:
    """Airflow's two forms, JSON and a URI. Importing Airflow for them takes seconds, and makes it a home."""
    variable = _variable(connection)
    if not (text := os.environ.get(variable, "").strip()):
        return None
    try:
        if text.startswith("{"):
            given = json.loads(text)
            parts = [given.get(name) for name in ("host", "port", "schema", "login", "password")]
            extra = given.get("extra") or {}
        else:
            uri = urlsplit(text)
            if not uri.scheme or "@" in uri.path + uri.fragment:
                raise ValueError
            host, schema, login, password = (
                unquote(part) if part else None
                for part in (uri.hostname, uri.path[1:], uri.username, uri.password)
            )
            parts, query = [host, uri.port, schema, login, password], dict(parse_qsl(uri.query))
            extra = query.get("__extra__", query)
        return Login(*parts, extra=dict(json.loads(extra) if isinstance(extra, str) else extra))  # type: ignore[misc]
    except (ValueError, TypeError):
        raise UserError(
            f"{variable} is not a Connection. Write it as JSON, or as a URI with its password percent-encoded."
        ) from None


_find: Callable[[str], Login | None] = _from_environment


def use(find: Callable[[str], Login | None]) -> None:
    """Look Connections up with `find` from now on."""
    global _find
    _find = find


def get(connection: str) -> Login:
    if not re.fullmatch(r"[\w.-]+", connection):
        raise UserError("A connection is named by its id in Airflow, such as warehouse, and not by its URI.")
    if found := _find(connection):
        return found
    raise UserError(
        f"There is no Connection called {connection}. Set the variable {_variable(connection)}, "
        "or for Airflow's tasks and page alone, add it under Admin > Connections."
    )


def for_postgres(connection: str) -> dict[str, Any]:
    """The arguments of `psycopg.connect`."""
    found = get(connection)
    options = {"host": found.host, "port": found.port, "dbname": found.schema}
    options |= {"user": found.login, "password": found.password}
    return _given(options | {name: found.extra.get(name) for name in _LIBPQ_EXTRAS})


def for_redis(connection: str) -> dict[str, Any]:
    """The arguments of `redis.Redis`."""
    found = get(connection)
    options = {"host": found.host, "port": found.port, "db": found.extra.get("db", found.schema)}
    options |= {"username": found.login, "password": found.password}
    options["ssl"] = str(found.extra.get("ssl")).lower() == "true"
    return _given(options | {name: found.extra.get(name) for name in _REDIS_EXTRAS})


def for_store(connection: str, protocol: str) -> dict[str, Any]:
    """The options of fsspec's file system."""
    found = get(connection)
    extra = found.extra
    if protocol in ("gs", "gcs"):
        key = extra.get("keyfile_dict")
        token = json.loads(key) if key and isinstance(key, str) else key or extra.get("key_path")
        return _given({"token": token, "project": extra.get("project")})
    if protocol not in ("s3", "s3a"):
        raise UserError(f"A Connection can give the login for s3:// and gs://, but not for {protocol}://.")
    if extra.get("role_arn"):
        raise UserError(f"The Connection {connection} has a role_arn, which is not assumed. Give it keys.")
    return _given(
        {
            "key": found.login or extra.get("aws_access_key_id"),
            "secret": found.password or extra.get("aws_secret_access_key"),
            "token": extra.get("aws_session_token"),
            "profile": extra.get("profile_name"),
            "endpoint_url": extra.get("endpoint_url"),
            "client_kwargs": _given({name: extra.get(name) for name in ("region_name", "verify")}) or None,
        }
    )


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, "")}


def _variable(connection: str) -> str:
    return f"AIRFLOW_CONN_{connection.upper()}"
