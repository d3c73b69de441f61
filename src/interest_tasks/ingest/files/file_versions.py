"""What has been read, from manifests alone: the versions of each file, and the pieces that make up a day."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta

from interest_tasks.ingest import log_end
from interest_tasks.ingest.artifacts import (
    DROPPED_DAY,
    DROPPED_FILE,
    FILE,
    FileFacts,
    FileVersion,
    PieceFacts,
    Span,
    StoredDay,
    by_day,
)
from interest_tasks.ingest.discovery import SourceFile
from interest_tasks.ingest.log_end import DayTotal
from interest_tasks.ingest.sources import LOGS, configured
from interest_tasks.settings.logs import Source
from interest_tasks.storage.artifacts import Artifact, Manifest, fingerprint
from interest_tasks.storage.workspace import Workspace

READING = 2
"""Raised when the readers give other rows for the same file, so that files are read again."""
DROPPED = "dropped"
"""The `reading` of a version that stands for a dropped file."""
START, END = "0001-01-01 00:00:00.000000", "9999-01-01 00:00:00.000000"


@dataclass(frozen=True)
class Piece:
    """One file version's rows for one day."""

    path: str
    """In the workspace."""
    facts: PieceFacts
    replaced: list[Span]
    """The times at which its rows no longer count, as a later version of the file has them."""
    spilt: bool
    """Whether the file has far more rows on the day before, so that these may have run past midnight."""


Pieces = dict[str, list[Piece]]
"""By source."""


def reading_of(source: Source) -> str:
    """Changes with whatever changes how a file is understood."""
    return fingerprint(
        [
            READING,
            source.model_dump(exclude={"path", "connection", "max_rejected_share"}, exclude_defaults=True),
        ]
    )


def is_read(file: SourceFile, source: Source, history: list[FileVersion]) -> bool:
    latest = history[-1].facts if history and not history[-1].lost else None
    return bool(latest and latest.stamp == file.stamp and latest.reading in (reading_of(source), DROPPED))


def versions_of(name: str, file: str) -> Artifact[FileFacts]:
    return FILE.at(name, fingerprint(file))


def numbered(name: str, file: str, history: list[FileVersion], is_new: bool = True) -> Artifact[FileFacts]:
    """The version after those in `history`, or unless it `is_new`, the last of them."""
    latest = int(number(history[-1])) if history else 0
    return versions_of(name, file).at(f"{latest + is_new:08d}")


def number(version: FileVersion) -> str:
    """Text, as it is a key in facts."""
    return str(int(version.key.rpartition("/")[2]))


def versions(ws: Workspace, name: str) -> dict[str, list[FileVersion]]:
    """The stored versions of each of a source's files, oldest first. A dropped file's have no rows."""
    out = dropped_contents(ws, name)
    by_file: dict[str, list[FileVersion]] = defaultdict(list)
    for manifest in ws.manifests(FILE.at(name)):
        if manifest.facts.content in out:
            manifest = replace(manifest, files=[], facts=manifest.facts.model_copy(update={"days": {}}))
        history = by_file[manifest.facts.file]
        history[:] = [manifest] if manifest.facts.reading == DROPPED else [*history, manifest]
    return dict(sorted(by_file.items()))


def dropped_contents(ws: Workspace, name: str) -> set[str]:
    return {found.key.rpartition("/")[2] for found in ws.manifests(DROPPED_FILE.at(name))}


def unlist(ws: Workspace, version: Manifest) -> None:
    """Remove only the manifest. A day or a task may still need the files, which garbage collection takes later."""
    ws.delete(f"manifests/{version.key}.json")


def standing(version: FileVersion, latest: FileVersion) -> dict[str, Piece]:
    """By day, the pieces of a version that the file's corrections have not wholly replaced."""
    spans = latest.facts.replaces.get(number(version), [])
    days, found = version.facts.days, {}
    for day, facts in days.items():
        if not any(first <= facts.first and facts.last <= last for first, last in spans):
            inside = [span for span in spans if span[0] <= facts.last and span[1] >= facts.first]
            before = days.get(str(date.fromisoformat(day) - timedelta(1)))
            spilt = before is not None and 2 * facts.rows < before.rows
            found[day] = Piece(f"{version.folder}/{day}.parquet", facts, inside, spilt)
    return found


def dropped(ws: Workspace) -> dict[str, set[str]]:
    """By day, the digests of the pieces that were taken out by hand."""
    return {str(day): set(found.facts.digests) for day, found in by_day(ws, DROPPED_DAY).items()}


def digests_of(piece: PieceFacts) -> set[str]:
    """A piece's own digest, and that of a dropped piece that it `was` before its file was read again."""
    return {piece.digest, piece.was or piece.digest}


def pieces_by_day(ws: Workspace) -> dict[date, Pieces]:
    out = dropped(ws)
    days: dict[date, Pieces] = defaultdict(lambda: defaultdict(list))
    for name in configured(ws, LOGS):
        for history in versions(ws, name).values():
            for version in history:
                for day, piece in standing(version, history[-1]).items():
                    if digests_of(piece.facts).isdisjoint(out.get(day, ())):
                        days[date.fromisoformat(day)][name].append(piece)
    return {day: dict(pieces) for day, pieces in sorted(days.items())}


def totals(pieces: Mapping[date, Pieces], name: str) -> dict[date, DayTotal]:
    """What `log_end` needs to know of a source's days, before they are assembled."""
    return {
        day: DayTotal(
            sum(piece.facts.rows for piece in found[name]),
            max(piece.facts.last for piece in found[name]),
            is_spilt(found[name]),
        )
        for day, found in pieces.items()
        if name in found
    }


def is_spilt(pieces: list[Piece]) -> bool:
    """Whether all of a day's rows come from files that are mostly about the day before."""
    return all(piece.spilt for piece in pieces)


def today(days: Mapping[date, StoredDay], with_events: bool = False) -> date | None:
    """The log's last day of searches among these assembled ones, or `with_events`, of those too."""

    def totals_of(name: str) -> dict[date, DayTotal]:
        own = {day: found.facts[name] for day, found in days.items() if name in found.facts}
        return {day: DayTotal(one.rows, one.last, one.spilt) for day, one in own.items() if one.last}

    return log_end.today_of_both(totals_of("searches"), totals_of("events") if with_events else {})
