"""What has been read, from manifests alone: the versions of each file, and the pieces that make up a day.

files/<source>/<file>/<n>    one version of a file: a Parquet piece for each day in it, and its rejects
days/<day>                   every source's rows for a day, without duplicates
sessions/<day>, robots/<day>
catalogs/<source>            ads and categories
dropped/<day>                pieces taken out by hand
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from interest_tasks.errors import UserError
from interest_tasks.ingest import log_end
from interest_tasks.ingest.discovery import SourceFile
from interest_tasks.ingest.schema import CATALOGS, EVENTS
from interest_tasks.settings.logs import Source, Sources
from interest_tasks.storage.workspace import Facts, Manifest, Workspace, fingerprint

READING = 2
"""Raised when the readers give other rows for the same file, so that files are read again."""
DROPPED = "dropped"
"""The `reading` of a version that stands for a dropped file."""
NOTHING: Facts = {"rows": 0, "skipped": 0, "suppressed": 0, "rejected": 0, "days": {}, "span": None}
"""The facts of a version with no rows."""

Span = tuple[str, str]
"""Two UTC times in ISO form, both included."""
START, END = "0001-01-01 00:00:00.000000", "9999-01-01 00:00:00.000000"


@dataclass(frozen=True)
class Piece:
    """One file version's rows for one day."""

    url: str
    facts: dict[str, Any]
    """rows, distinct, first, last, and a digest of the content."""
    replaced: list[Span]
    """Where later versions of the file take over."""
    spilt: bool
    """Whether the file has far more rows on the day before, so that these may have run past midnight."""


Pieces = dict[str, list[Piece]]
"""By source."""


def sources(ws: Workspace, names: tuple[str, ...] = EVENTS + CATALOGS) -> dict[str, Source]:
    """Those of the named sources that are configured."""
    return {name: source for name in names if (source := getattr(ws.settings.sources, name))}


def refuse_mixed_ad_events(configured: Sources) -> None:
    impressions = configured.impressions
    if impressions and impressions == configured.clicks and not (impressions.preset or impressions.select):
        raise UserError(
            "The impressions and the clicks are the same rows, so every ad would count as clicked. Pick each "
            "kind with sources.impressions.select and sources.clicks.select, or if a column says which "
            "impressions were clicked, give no clicks."
        )


def reading_of(source: Source) -> str:
    """Changes with whatever changes how a file is understood."""
    return fingerprint(
        [READING, source.model_dump(exclude={"path", "max_rejected_share"}, exclude_defaults=True)]
    )


def is_read(file: SourceFile, source: Source, history: list[Manifest]) -> bool:
    latest = history[-1].facts if history and not history[-1].lost else {}
    return latest.get("stamp") == file.stamp and latest["reading"] in (reading_of(source), DROPPED)


def key_of(name: str, file: str, number: int | None = None) -> str:
    folder = f"files/{name}/{fingerprint(file)}"
    return folder if number is None else f"{folder}/{number:08d}"


def number(version: Manifest) -> str:
    """Text, as it is a key in facts."""
    return str(int(version.key.rpartition("/")[2]))


def number_of(history: list[Manifest]) -> int:
    """The latest version's number."""
    return int(number(history[-1])) if history else 0


def versions(ws: Workspace, name: str) -> dict[str, list[Manifest]]:
    """The stored versions of each of a source's files, oldest first."""
    by_file: dict[str, list[Manifest]] = defaultdict(list)
    for manifest in ws.manifests(f"files/{name}"):
        history = by_file[manifest.facts["file"]]
        history[:] = [manifest] if manifest.facts["reading"] == DROPPED else [*history, manifest]
    return dict(sorted(by_file.items()))


def unlist(ws: Workspace, version: Manifest) -> None:
    """Remove only the manifest: a task may be reading the files, which garbage collection takes later."""
    ws.delete(f"manifests/{version.key}.json")


def standing(ws: Workspace, version: Manifest, latest: Manifest) -> dict[str, Piece]:
    """By day, the pieces of a version that the file's corrections have not wholly replaced."""
    spans = latest.facts.get("replaces", {}).get(number(version), [])
    days, found = version.facts["days"], {}
    for day, facts in days.items():
        if not any(first <= facts["first"] and facts["last"] <= last for first, last in spans):
            inside = [
                (first, last) for first, last in spans if first <= facts["last"] and last >= facts["first"]
            ]
            before = days.get(str(date.fromisoformat(day) - timedelta(1)), {"rows": 0})
            found[day] = Piece(
                ws.url(version, f"{day}.parquet"), facts, inside, 2 * facts["rows"] < before["rows"]
            )
    return found


def dropped(ws: Workspace) -> dict[str, set[str]]:
    """By day, the digests of the pieces that were taken out by hand."""
    return {manifest.key[-10:]: set(manifest.facts["digests"]) for manifest in ws.manifests("dropped")}


def digests_of(piece: Facts) -> set[str]:
    """A piece's own digest, and that of a dropped piece that it `was` before its file was read again."""
    return {piece[name] for name in ("digest", "was") if name in piece}


def pieces_by_day(ws: Workspace) -> dict[date, Pieces]:
    out = dropped(ws)
    days: dict[date, Pieces] = defaultdict(lambda: defaultdict(list))
    for name in sources(ws, EVENTS):
        for history in versions(ws, name).values():
            for version in history:
                for day, piece in standing(ws, version, history[-1]).items():
                    if digests_of(piece.facts).isdisjoint(out.get(day, ())):
                        days[date.fromisoformat(day)][name].append(piece)
    return {day: dict(pieces) for day, pieces in sorted(days.items())}


def totals(pieces: Mapping[date, Pieces], name: str) -> dict[date, Facts]:
    """What `log_end` needs to know of a source's days, before they are assembled."""
    return {
        day: {
            "rows": sum(piece.facts["rows"] for piece in found[name]),
            "last": max(piece.facts["last"] for piece in found[name]),
            "spilt": is_spilt(found[name]),
        }
        for day, found in pieces.items()
        if name in found
    }


def is_spilt(pieces: list[Piece]) -> bool:
    """Whether a day has no file of its own."""
    return all(piece.spilt for piece in pieces)


def today(days: Mapping[date, Manifest]) -> date | None:
    """The log's last day among these assembled ones."""
    return log_end.today(
        {day: found.facts["searches"] for day, found in days.items() if "searches" in found.facts}
    )


def by_day(ws: Workspace, stage: str) -> dict[date, Manifest]:
    """The commits of `days`, `sessions` or `robots`."""
    return {date.fromisoformat(manifest.key[-10:]): manifest for manifest in ws.manifests(stage)}


def remove_day(ws: Workspace, day: date) -> None:
    for stage in ("robots", "sessions", "days"):
        ws.remove(f"{stage}/{day}")
