"""Format 1 left local workspaces and exports open to every account on the machine."""

from contextlib import suppress
from pathlib import Path

from interest_tasks.storage import permissions
from interest_tasks.storage.workspace import Workspace

_OURS = ("audiences", "current", "data", "exports", "locks", "manifests", "privacy")


def restrict(ws: Workspace) -> None:
    """The workspace's folder and the destination may hold the user's own files too, which are left alone."""
    folders = [Path(ws.root, name) for name in _OURS] if ws.is_local else []
    for folder in (*folders, *_exported_segments(ws)):
        for path in (folder, *sorted(folder.rglob("*"))):  # Parents first: they say who may share.
            with suppress(FileNotFoundError):
                if not path.is_symlink():
                    permissions.restrict(path, path.parent)


def _exported_segments(ws: Workspace) -> list[Path]:
    destination = Path((ws.settings.audiences.export_to or "").removeprefix("file://")).expanduser()
    if not destination.parts or not (ws.is_local or destination.is_absolute()):
        return []
    records = ws.fs.find(f"{ws.root}/manifests/exports")
    return [Path(ws.root, destination, Path(record).stem) for record in records if record.endswith(".json")]
