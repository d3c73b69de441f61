import shutil

import pandas as pd
import pytest

from interest_tasks import pipeline
from interest_tasks.storage.workspace import Workspace
from tests.audiences.define.conftest import write_shop
from tests.clicks.conftest import click_log, copy, load, trained  # noqa: F401
from tests.workspaces import create

NODES = [
    ("206", "Interest", None),
    ("300", "Interest | Music", "206"),
    ("301", "Interest | Music | Guitar", "300"),
    ("400", "Interest | Sofa", "206"),
    ("ours-1", "Interest | Tent", "206"),
]


@pytest.fixture(scope="session")
def shared_shop(tmp_path_factory):
    """u1 and u2 are the person c1. Its taxonomy is in the form of the IAB's, with a node of its own."""
    folder = tmp_path_factory.mktemp("shop")
    pd.DataFrame(NODES, columns=["id", "name", "parent_id"]).to_csv(folder / "taxonomy.csv", index=False)
    ws = create(folder / "workspace", {**write_shop(folder), "taxonomy": folder / "taxonomy.csv"})
    ws.write("interest-tasks.toml", ws.read("interest-tasks.toml") + b"[audiences]\nmin_size = 10\n")
    pipeline.run(Workspace.open(ws.root))
    return ws


@pytest.fixture
def shop(shared_shop, tmp_path):
    return Workspace.open(shutil.copytree(shared_shop.root, tmp_path / "workspace"))
