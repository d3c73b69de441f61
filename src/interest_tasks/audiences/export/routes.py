"""Where a segment goes, and in which format: by the settings, or where it was last sent."""

import posixpath
from contextlib import suppress

from interest_tasks import settings
from interest_tasks.audiences.artifacts import Route
from interest_tasks.audiences.export import files
from interest_tasks.audiences.export.segment_folder import SegmentFolder
from interest_tasks.errors import UserError
from interest_tasks.settings.audiences import Format
from interest_tasks.storage.folder import locate, workspace_connection
from interest_tasks.storage.workspace import Workspace


def configured(ws: Workspace) -> Route:
    return _route(ws, ws.settings.audiences.export_to, ws.settings.audiences.export_format)


def for_removals(ws: Workspace, segment_id: str, last: Route | None) -> list[Route]:
    """Where a segment was last sent, and then the configured destination, if that is another and has it too."""
    if last is None:
        return [configured(ws)]
    used, now = last_used(ws, segment_id, last), ws.settings.audiences.export_to
    if now and _holds(ws, now, segment_id) and configured(ws).destination != used.destination:
        return [used, configured(ws)]
    return [used]


def last_used(ws: Workspace, segment_id: str, last: Route) -> Route:
    """The route of a segment's last delivery, which the settings may no longer give, or only `--set` did.

    The workspace may have been moved or copied since. Then the old folder must be left alone.
    """
    now, then = ws.settings.audiences.export_to, last.export_to
    if then and (files.is_relative(then) or last.workspace == ws.location):
        places, otherwise = [then], now or then
    elif now:
        places, otherwise = [], now
    else:
        # Only a full path is known. If the folder came along with the workspace, it is beside it.
        beside = f"../{posixpath.basename(last.destination)}"
        places, otherwise = [beside] if _is_copy(ws, last) else [beside, last.destination], None
    export_to = next((place for place in places if _holds(ws, place, segment_id)), otherwise)
    if not export_to:
        raise UserError(
            f"It was exported to {last.destination}, but that folder or this workspace has since been "
            "moved or copied. Say where its exports are now, with the setting audiences.export_to."
        )
    return _route(ws, export_to, last.format)


def _route(ws: Workspace, export_to: str | None, kind: Format) -> Route:
    destination = files.destination(ws, export_to).location
    return Route(format=kind, export_to=export_to, destination=destination, workspace=ws.location)


def _holds(ws: Workspace, export_to: str, segment_id: str) -> bool:
    with suppress(UserError):  # The folder beside the workspace may be the workspace.
        return bool(SegmentFolder(files.destination(ws, export_to), segment_id).formats())
    return False


def _is_copy(ws: Workspace, last: Route) -> bool:
    """Whether the workspace that sent the delivery is still where it was."""
    if last.workspace is None:
        return False
    fs, root = locate(last.workspace, workspace_connection())
    return fs.exists(f"{root}/{settings.FILE}")
