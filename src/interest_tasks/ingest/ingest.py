"""Bring the workspace's days up to date with the sources' files."""

import logging
from datetime import date

from interest_tasks.errors import UserError
from interest_tasks.ingest import borrowing, inputs, listing, log_end, workers
from interest_tasks.ingest.artifacts import DAY, by_day, remove_day
from interest_tasks.ingest.files import expiry, file_versions, new_files
from interest_tasks.ingest.sources import CATALOGS, LOGS, configured, refuse_mixed_ad_events
from interest_tasks.storage.artifacts import fingerprint
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

_FAILURES_SHOWN = 3
_DELIVERED_SHARE = 0.5
"""A file that is cut at local midnight can run this far into the next UTC day without delivering it."""


def ingest(ws: Workspace, first: date | None = None, last: date | None = None) -> list[date]:
    """Read new and changed files, assemble the days from `first` to `last`, and return those days.

    A file that cannot be loaded changes nothing. The others are loaded, and then it raises a UserError.
    """
    if not ws.settings.sources.searches:
        raise UserError(
            "The workspace has no searches. Give their files in the setting sources.searches.path."
        )
    refuse_mixed_ad_events(ws.settings.sources)
    first, last = first or date.min, last or date.max
    if first > last:
        raise UserError(f"The first day, {first}, is after the last, {last}.")
    failures = new_files.read_range(ws, first, last)
    days, changed = assemble(ws, first, last)
    log.info("%d day(s) loaded, %d of them new or changed", len(days), changed)
    if failures:
        more = len(failures) - _FAILURES_SHOWN
        shown = [*failures[:_FAILURES_SHOWN], *([f"And {more} more files."] if more > 0 else [])]
        raise UserError("\n".join([*shown, "To go on without a file: interest-tasks ingest --drop FILE"]))
    return days


def arrived(ws: Workspace, day: date) -> bool:
    """Whether every source has delivered something for the day. Tables and undated files are read."""
    found = {}
    for name, source in configured(ws).items():
        files = listing.files(ws.location, source)
        found[name] = files or []
        if files is None:
            failures = new_files.read_table(ws, name, day, day)
        else:
            failures = new_files.read_new(
                ws, {name: [file for file in files if name in LOGS and not file.day]}
            )
        for _, failure in failures:
            log.warning("%s", failure)
    pieces = file_versions.pieces_by_day(ws)

    def has_delivered(name: str) -> bool:
        if name in CATALOGS:
            return bool(found[name] or file_versions.versions(ws, name))
        totals = file_versions.totals(pieces, name)
        # Yesterday's file may spill into the day, but that does not deliver it.
        if any(file.day for file in found[name]):
            return any(file.day == day for file in found[name]) or (
                day in totals and _was_read(ws, name, day)
            )
        if day not in totals:
            return False
        has_own_file = any(file.named_day == day for file in found[name]) and not totals[day].spilt
        return has_own_file or not log_end.stops_short(totals, day, _DELIVERED_SHARE)

    missing = [name for name in found if not has_delivered(name)]
    if missing:
        log.info("Nothing for %s yet from %s", day, " or ".join(missing))
    return not missing


def assemble(ws: Workspace, first: date, last: date) -> tuple[list[date], int]:
    """Make the catalogs and these days match the pieces. Returns the days with rows, and how many changed."""
    # Listed before the pieces, so that a day which another task adds meanwhile is not taken as emptied.
    assembled = by_day(ws, DAY)
    pieces = file_versions.pieces_by_day(ws)
    first_kept = expiry.horizon(ws, pieces)
    changed = [
        day
        for day, found in pieces.items()
        if day not in assembled or assembled[day].fingerprint != fingerprint(inputs.of_day(found))
    ]
    expired = [day for day in changed if day < first_kept]
    if expired and (late := expiry.discard_late(ws, expired)):
        span = f"from {min(late)} to {max(late)}"
        log.warning("Left out %d day(s) %s, which are past privacy.retention_days", len(late), span)
    unchanged = {day: assembled[day] for day in pieces.keys() - set(changed) if day >= first_kept}
    borrowing.follow(ws, unchanged, pieces)
    first = max(first, first_kept)
    for day in assembled.keys() - pieces.keys():
        if first <= day <= last:
            remove_day(ws, day)
    days = [day for day in pieces if first <= day <= last]
    stale = {day: pieces[day] for day in changed if first <= day <= last}
    catalogs = [name for name in configured(ws, CATALOGS) if inputs.is_catalog_stale(ws, name)]
    if stale or catalogs:
        from interest_tasks.ingest.days import assemble_catalog, assemble_days

        workers.each(ws, assemble_catalog, catalogs)
        assemble_days(ws, stale)
    return days, len(stale)


def _was_read(ws: Workspace, name: str, day: date) -> bool:
    return any(history[-1].facts.day == day for history in file_versions.versions(ws, name).values())
