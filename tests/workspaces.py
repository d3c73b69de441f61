"""Making and reading workspaces in tests."""

import json

from interest_tasks import views
from interest_tasks.storage.workspace import Workspace


def create(folder, sources, *overrides):
    tables = "".join(f"[sources.{name}]\npath = {json.dumps(str(path))}\n" for name, path in sources.items())
    Workspace.create(folder, f"holdout_days = 7\n{tables}")
    return Workspace.open(folder, overrides)


def rows(ws, statement):
    with views.select(ws, statement) as found:
        return found.fetchall()
