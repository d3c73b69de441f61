"""Start a workspace: look at the files, and write settings that say how they were understood."""

from pathlib import Path

import tomlkit

from interest_tasks.workspace import Workspace


def init(location: str | Path, paths: dict[str, str]) -> Workspace:
    sources = {
        n: {"path": p if "://" in p else str(Path(p).expanduser().absolute())} for n, p in paths.items()
    }
    return Workspace.create(location, tomlkit.dumps({"sources": sources}))
