"""The way to a slot: by the settings, or where it was last sent."""

import posixpath
from contextlib import suppress

from interest_tasks import settings
from interest_tasks.audiences.artifacts import Route
from interest_tasks.audiences.export import files, slots
from interest_tasks.audiences.export.destinations.folders import Folders
from interest_tasks.audiences.export.slots import Slot
from interest_tasks.errors import UserError
from interest_tasks.settings.audiences import Destination, Format
from interest_tasks.storage.folder import locate, workspace_connection
from interest_tasks.storage.workspace import Workspace


def for_export(ws: Workspace, slot: Slot, last: Route | None) -> Route:
    if to := slot.to:
        return Route(
            name=slot.destination, to=to, format=to.format, destination=to.path, workspace=ws.location
        )
    if last and not ws.settings.audiences.export_to:
        return _last_used(ws, slot.segment_id, last)
    return _route(ws, ws.settings.audiences.export_to, ws.settings.audiences.export_format)


def for_removals(ws: Workspace, slot: Slot, last: Route | None) -> list[Route]:
    """Of `export_to`, where the segment was last sent and then the configured folder, if that has it too."""
    if slot.to or last is None:
        return [for_export(ws, slot, last)]
    used, now = _last_used(ws, slot.segment_id, last), ws.settings.audiences.export_to
    if now and _holds(ws, now, slot.segment_id):
        configured = for_export(ws, slot, last)
        if configured.destination != used.destination:
            return [used, configured]
    return [used]


def end(ws: Workspace, route: Route) -> Destination:
    return route.to or ws.settings.audiences.folder(route.export_to or route.destination, route.format)


def is_the_originals(ws: Workspace, slot: Slot, last: Route) -> bool:
    """Whether this workspace is a copy whose settings leave out a place that the original sends to."""
    came_along = not slot.to or files.is_relative(slot.to.path)
    return not came_along and not slots.is_configured(ws, slot) and _is_copy(ws, last)


def _last_used(ws: Workspace, segment_id: str, last: Route) -> Route:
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
        return bool(Folders(ws, ws.settings.audiences.folder(export_to, "csv")).formats(segment_id))
    return False


def _is_copy(ws: Workspace, last: Route) -> bool:
    """Whether another workspace sent the delivery, and is still where it was."""
    if last.workspace in (None, ws.location):
        return False
    fs, root = locate(str(last.workspace), workspace_connection())
    return fs.exists(f"{root}/{settings.FILE}")
