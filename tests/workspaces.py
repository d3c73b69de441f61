"""Making and reading workspaces in tests."""

import json

import pandas as pd

from interest_tasks import views
from interest_tasks.storage.workspace import Workspace


def create(folder, sources, *overrides):
    tables = "".join(f"[sources.{name}]\npath = {json.dumps(str(path))}\n" for name, path in sources.items())
    Workspace.create(folder, f"holdout_days = 7\n{tables}")
    return Workspace.open(folder, overrides)


def write_searches(folder, topics):
    """A tiny log. Each topic is a list of queries, which 20 users of its own type on three days."""
    start = pd.Timestamp("2026-01-01")
    searches = [
        (f"{topic}-{user}", start + pd.Timedelta(days=day + user % 3, hours=user, minutes=step), query)
        for topic, queries in enumerate(topics)
        for user in range(20)
        for day in (0, 4, 12)
        for step, query in enumerate(queries)
    ]
    pd.DataFrame(searches, columns=["user_id", "ts", "query"]).to_csv(folder / "searches.csv", index=False)
    return folder / "searches.csv"


def workspace_of(folder, topics):
    return create(folder / "workspace", {"searches": write_searches(folder, topics)})


def rows(ws, statement):
    with views.select(ws, statement) as found:
        return found.fetchall()
