import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from interest_tasks.storage.workspace import Workspace
from tests.site import Site

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.register_profile("long", deadline=None, max_examples=40, stateful_step_count=40, database=None)
settings.load_profile("seeded")

# Encoding takes seconds for each build, so only the tests that ask for `encoder` or its setting pay for it.
os.environ["INTEREST_TASKS_LABELS__ENCODER"] = "none"


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """The default encoder. It is downloaded once, into the usual cache of the model hub."""
    from interest_tasks.interests.meaning.encoder import load
    from interest_tasks.settings.interests import DEFAULT_ENCODER

    found = load(Workspace.create(tmp_path_factory.mktemp("encoder") / "workspace"), DEFAULT_ENCODER)
    assert found, "The model hub is out of reach"
    return found


@pytest.fixture(scope="session")
def outside_data():
    folder = os.environ.get("INTEREST_TASKS_TEST_DATA")
    if not folder:
        pytest.skip("INTEREST_TASKS_TEST_DATA does not name a folder of outside data")
    return Path(folder)


@pytest.fixture(scope="session")
def small_log(tmp_path_factory):
    """Each source's path in the small simulated log. Its truth is in the folder `truth` beside them."""
    from interest_tasks.simulate.logs import simulate
    from interest_tasks.simulate.scenario import SMALL

    return simulate(tmp_path_factory.mktemp("log") / "small", SMALL)


@pytest.fixture(scope="session")
def built(tmp_path_factory, small_log):
    """That log after `run`, with 7 days held out. Shared by all tests, so only read it."""
    from interest_tasks import pipeline
    from tests.workspaces import create

    ws = create(tmp_path_factory.mktemp("built") / "workspace", small_log)
    pipeline.run(ws)
    return ws


@pytest.fixture
def workspace(built, tmp_path):
    """A private copy of `built`."""
    return Workspace.open(shutil.copytree(built.root, tmp_path / "workspace"))


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.fixture(scope="session")
def new_site(tmp_path_factory):
    """For tests that need several, and for property tests."""
    return lambda: Site(tmp_path_factory.mktemp("site"))
