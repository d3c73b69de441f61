import os
import shutil
from contextlib import contextmanager
from unittest.mock import patch

import pytest

from interest_tasks.runtime import launcher
from interest_tasks.runtime.home import Home
from tests.servers.live import RARE_SCHEDULES, LiveAirflow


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
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium")
    assert path, "chromium is not on PATH: see .ci/servers"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.set_default_timeout(120_000)
        yield context.new_page()
