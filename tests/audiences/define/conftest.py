"""A tiny random shop, built once."""

import shutil

import numpy as np
import pandas as pd
import pytest

from interest_tasks import pipeline
from interest_tasks.storage.workspace import Workspace
from tests.workspaces import create

QUERIES = {
    "sofa": ["sofa", "leather sofa", "red sofas", "corner sofa", "sofa cushion"],
    "guitar": ["guitar", "red guitar", "guitar strings", "bass guitar", "guitar amp"],
    "tent": ["tent", "camping tent", "Tent, red", "family tent", "tent pegs"],
}
PEOPLE, DAYS = 120, 45


def write_shop(folder):
    """Users with an id that ends in 0 only shop. u1 and u2 are one person. Only u3 typed "zebra"."""
    rng = np.random.default_rng(0)
    searches, events = [], []
    for number in range(PEOPLE):
        user, likes = f"u{number}", rng.choice(list(QUERIES), 2)
        for day in rng.choice(10 if number > 110 else DAYS, 6, replace=False):
            at = pd.Timestamp("2026-01-01") + pd.Timedelta(days=day, seconds=int(rng.integers(80_000)))
            topic, place = rng.choice(likes), rng.choice(["Boston", "boston", "New York", ""])
            queries = list(rng.choice(QUERIES[topic], 3, replace=False))
            queries += ["red diabetes bracelet"] * (number % 7 == 0) + ["zebra sofa"] * (number == 3)
            for query in queries * bool(number % 10):
                at += pd.Timedelta(seconds=int(rng.integers(20, 200)))
                searches.append((user, at, query, place))
            for event in rng.choice(["view", "cart", "purchase"], 3, p=[0.6, 0.25, 0.15]):
                at += pd.Timedelta(seconds=int(rng.integers(20, 200)))
                events.append((user, at, event, f"{topic}{rng.integers(3)}"))
    tables = {
        "searches": pd.DataFrame(searches, columns=["user_id", "ts", "query", "location"]),
        "events": pd.DataFrame(events, columns=["user_id", "ts", "event", "item_id"]),
        "items": pd.DataFrame(
            [
                (f"{topic}{n}", f"{size} {topic}")
                for topic in QUERIES
                for n, size in enumerate(["Small", "Red", "Big"])
            ],
            columns=["item_id", "title"],
        ),
        "identities": pd.DataFrame({"user_id": ["u1", "u2"], "person_id": "c1"}),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    return {name: folder / f"{name}.csv" for name in tables}


@pytest.fixture(scope="session")
def shared_shop(tmp_path_factory):
    """Only read it. It has no minimum size."""
    folder = tmp_path_factory.mktemp("shop")
    ws = create(folder / "workspace", write_shop(folder), "audiences.min_size=1")
    pipeline.run(ws)
    return ws


@pytest.fixture
def shop(shared_shop, tmp_path):
    """A private copy, with a minimum size of 10."""
    folder = shutil.copytree(shared_shop.root, tmp_path / "workspace")
    return Workspace.open(folder, ["audiences.min_size=10", "audiences.export_to=../exports"])
