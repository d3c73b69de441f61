import json
import shutil
from dataclasses import replace

import pandas as pd
import pytest

from interest_tasks.pipeline import train_click_model
from interest_tasks.sessions.refresh import refresh
from interest_tasks.simulate.logs import simulate
from interest_tasks.simulate.scenario import SMALL
from interest_tasks.storage.workspace import Workspace
from tests.clicks.trained import INTERESTS, MODELS


@pytest.fixture(scope="session")
def click_log(tmp_path_factory):
    """Eight days, from 5 to 12 January, as a data frame for each source."""
    scenario = replace(SMALL, searches=5000, users=200, days=8)
    paths = simulate(tmp_path_factory.mktemp("click_log"), scenario, format="parquet")
    return {name: pd.read_parquet(path) for name, path in paths.items()}


@pytest.fixture(scope="session")
def load(tmp_path_factory):
    """Ingest such data frames into a new workspace that holds out two days."""

    def load(sources, *overrides):
        folder, text = tmp_path_factory.mktemp("clicks"), "holdout_days = 2\n[clicks]\ninterests = false\n"
        for name, rows in sources.items():
            rows.to_parquet(folder / f"{name}.parquet")
            text += f"[sources.{name}]\npath = {json.dumps(str(folder / f'{name}.parquet'))}\n"
        refresh(Workspace.create(folder / "workspace", text))
        return Workspace.open(folder / "workspace", overrides)

    return load


@pytest.fixture(scope="session")
def trained(load, click_log):
    ws = load(click_log, INTERESTS)
    train_click_model(ws, MODELS)
    return ws


@pytest.fixture
def copy(trained, tmp_path):
    return Workspace.open(shutil.copytree(trained.root, tmp_path / "copy"))
