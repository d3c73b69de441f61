import os
import shutil
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import pytest

from interest_tasks.runtime import launcher
from interest_tasks.runtime.home import Home
from tests.plugins.conftest import app  # noqa: F401
from tests.servers.live import RARE_SCHEDULES, TIMEOUT, LiveAirflow
from tests.servers.quick import serving


@pytest.fixture(scope="session")
def start_airflow(tmp_path_factory):
    """`with start_airflow(ws) as airflow` runs what `interest-tasks ui` runs, on a free port."""

    @contextmanager
    def start(ws):
        home = Home(tmp_path_factory.mktemp("airflow"), ws)
        with patch.dict(os.environ, RARE_SCHEDULES), launcher.running(home, launcher.free_port()) as airflow:
            yield LiveAirflow(airflow.url, home.passwords(), home=home.folder)
            airflow.check()

    return start


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    # One limit for the whole process, long enough for a DAG run on a slow machine.
    expect.set_options(timeout=TIMEOUT * 1000)
    path = shutil.which("chromium")
    assert path, "chromium is not on PATH: see .ci/servers"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.set_default_timeout(120_000)
        yield context.new_page()


@pytest.fixture(scope="module")
def page_url(app):  # noqa: F811
    with serving(app) as url:
        yield url


@pytest.fixture
def browse(browser, page_url, monkeypatch):
    """`browse(ws, "/saved")` opens the page without Airflow, as a `viewer`, `user` (a seller) or `op`.

    No DAG runs: `app.state.started` lists those asked for. A script error fails the test.
    """
    problems = []
    with ExitStack() as stack:

        def open_page(ws, path="/", role="user", width=1280, theme="light"):
            monkeypatch.setenv("INTEREST_TASKS_WORKSPACE", ws.root)
            context = browser.new_context(
                base_url=page_url,
                extra_http_headers={"Role": role},
                viewport={"width": width, "height": 900},
                color_scheme=theme,
            )
            stack.enter_context(context).set_default_timeout(60_000)
            opened = context.new_page()
            opened.on("pageerror", lambda error: problems.append(error))
            opened.goto(path)
            return opened

        yield open_page
    assert problems == []
