"""Format 1 left a local workspace's files open to every account on the machine."""

from contextlib import suppress
from pathlib import Path

from interest_tasks.storage import permissions
from interest_tasks.storage.workspace import Workspace

_OURS = ("audiences", "current", "data", "exports", "locks", "manifests", "privacy")
"""The workspace's folder may hold the user's own files too, which are left alone."""


def restrict(ws: Workspace) -> None:
    if not ws.is_local:
        return
    root = Path(ws.root)
    for name in _OURS:
        for path in (root / name, *sorted((root / name).rglob("*"))):
            with suppress(FileNotFoundError):
                if not path.is_symlink():
                    permissions.restrict(path, path.parent)
