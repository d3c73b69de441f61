"""The Airflow plugin that puts the Audiences page in the navigation and on each run, and guards erasure."""

import importlib
import importlib.util
import sys
from functools import cache
from typing import Any
from urllib.parse import quote, urlsplit

from airflow.configuration import conf
from airflow.plugins_manager import AirflowPlugin

from interest_tasks.resources import ROOT
from interest_tasks.runtime.timetable import LogDays

PREFIX = "/audiences"
_ICON = "data:image/svg+xml," + quote(
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" fill="#6b9bff" fill-opacity="0.45" '
    'stroke="#6b9bff" stroke-width="1.6">'
    '<circle cx="8.5" cy="12" r="7"/><circle cx="15.5" cy="12" r="7"/></svg>'
)
_DAGS = ["ingest_logs", "build_interests", "assign_interests", "train_click_model", "export_audiences"]


@cache
def _load_page() -> Any:
    from interest_tasks.runtime.connections import find
    from interest_tasks.storage import connections

    connections.use(find)
    # `plugins/` is beside the package in a checkout and inside it in a wheel, so it is found by its path.
    name = "interest_tasks_audiences_page"
    spec = importlib.util.spec_from_file_location(name, ROOT / "plugins" / "audiences_page" / "__init__.py")
    assert spec is not None
    sys.modules.setdefault(name, importlib.util.module_from_spec(spec))
    return importlib.import_module(f"{name}.app").app


async def _page(scope: Any, receive: Any, send: Any) -> None:
    """Every Airflow process loads plugins, so the page and its libraries wait for their first request."""
    from starlette.concurrency import run_in_threadpool

    app = await run_in_threadpool(_load_page)
    await app(scope, receive, send)


def _guard_erasure(app: Any) -> Any:
    """The API server builds its middleware once, after its auth manager and before the first request."""
    from airflow.api_fastapi.app import get_auth_manager

    from interest_tasks.runtime.logins import reserve_erasure

    reserve_erasure(get_auth_manager())
    return app


def _view(path: str, **view: object) -> Any:
    base = urlsplit(conf.get("api", "base_url", fallback="")).path.rstrip("/")
    return {"name": "Audiences", "href": base + PREFIX + path, "icon": _ICON, **view}


class AudiencesPlugin(AirflowPlugin):
    name = "interest_tasks"
    timetables = [LogDays]  # noqa: RUF012
    fastapi_apps = [{"name": "Audiences", "app": _page, "url_prefix": PREFIX}]  # noqa: RUF012
    fastapi_root_middlewares = [{"name": "Erasure", "middleware": _guard_erasure}]  # noqa: RUF012
    external_views = [  # noqa: RUF012
        _view("/", url_route="audiences", destination="nav", nav_top_level=True),
        _view(
            "/runs/{DAG_ID}?run_id={RUN_ID}",
            url_route="run-audiences",
            destination="dag_run",
            applies_to={"dag.dag_id": _DAGS},
        ),
    ]
