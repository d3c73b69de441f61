"""Which days are past retention, and how their pieces leave the stored files."""

from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

from interest_tasks.ingest import log_end
from interest_tasks.ingest.artifacts import DAILY, DAY, FILE, FileVersion, by_day, remove_day
from interest_tasks.ingest.files import file_versions
from interest_tasks.ingest.files.file_versions import Pieces
from interest_tasks.storage.workspace import Workspace


def first_kept_day(ws: Workspace, today: date) -> date | None:
    """The oldest day to keep when the log ends on `today`, or None to keep them all."""
    days = ws.settings.privacy.retention_days
    if days is None:
        return None
    # Rows may be dated a little ahead of the clock.
    return min(today, datetime.now(UTC).date()) - timedelta(days - 1)


def horizon(ws: Workspace, pieces: dict[date, Pieces]) -> date:
    """The oldest day that ingest may load, going by all that has been read."""
    today = log_end.today_of_both(*(file_versions.totals(pieces, name) for name in ("searches", "events")))
    return (today and first_kept_day(ws, today)) or date.min


def remove_before(ws: Workspace, first_kept: date) -> list[date]:
    """Delete every stored row of earlier days, and return those days."""
    expired = {day for artifact in DAILY for day in by_day(ws, artifact) if day < first_kept}
    for day in expired:  # First, so that no day is left without the pieces that it has borrowed.
        remove_day(ws, day)
    for version in ws.manifests(FILE):
        old = [day for day in version.facts.days if day < str(first_kept)]
        _trim(ws, version, old)
        expired.update(map(date.fromisoformat, old))
    # Replaced versions and killed runs leave pieces that no manifest lists.
    pieces = ws.fs.glob(f"{ws.root}/data/{FILE.folder}/**/????-??-??.parquet")
    stale = (path for path in pieces if path.rpartition("/")[2][:10] < str(first_kept))
    ws.delete(*(path.removeprefix(f"{ws.root}/") for path in stale))
    return sorted(expired)


def discard_late(ws: Workspace, days: Collection[date]) -> set[str]:
    """Discard the pieces of these expired days that came too late to be assembled, and return their days.

    What a day already holds is left to `expire`, which also scrubs the tables that were made from it.
    """
    assembled = {str(day): found.written_at for day, found in by_day(ws, DAY).items()}
    expired, discarded = set(map(str, days)), set()
    for version in ws.manifests(FILE):
        late = [
            day for day in expired & version.facts.days.keys() if version.written_at > assembled.get(day, 0)
        ]
        _trim(ws, version, late)
        discarded.update(late)
    return discarded


def is_due_back(version: FileVersion, first_kept: date) -> bool:
    """Whether a file has lost a day that is within retention again."""
    return version.facts.expired >= str(first_kept)


def _trim(ws: Workspace, version: FileVersion, days: Collection[str]) -> None:
    """Take days out of a version, which notes the latest of them as `expired`."""
    if not days:
        return
    names = {f"{day}.parquet" for day in days}
    kept = {day: piece for day, piece in version.facts.days.items() if day not in days}
    facts = version.facts.model_copy(update={"days": kept, "expired": max(version.facts.expired, *days)})
    ws.amend(replace(version, files=[name for name in version.files if name not in names], facts=facts))
    ws.delete(*(f"{version.folder}/{name}" for name in names))
