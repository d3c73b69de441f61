"""What has been read, from manifests alone: the versions of each file, and the pieces that make up a day.

files/<source>/<file>/<n>    one version of a file: a Parquet piece for each day in it, and its rejects
days/<day>                   every source's rows for a day, without duplicates
sessions/<day>, robots/<day>
catalogs/<source>            ads and categories
dropped/<day>                pieces taken out by hand
"""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import date
from typing import Any

from interest_tasks.errors import UserError
from interest_tasks.ingest.discovery import SourceFile
from interest_tasks.ingest.schema import CATALOGS, EVENTS
from interest_tasks.settings.logs import Source, Sources
from interest_tasks.storage.workspace import Facts, Manifest, Workspace, fingerprint

_STRAY_SHARE = 0.01
DROPPED = "dropped"
"""The `reading` of a version that stands for a dropped file."""
NOTHING: Facts = {"rows": 0, "skipped": 0, "suppressed": 0, "rejected": 0, "days": {}, "span": None}
"""The facts of a version with no rows."""

Span = tuple[str, str]
"""Two UTC times in ISO form, both included."""


@dataclass(frozen=True)
class Piece:
    """One file version's rows for one day."""

    url: str
    facts: dict[str, Any]
    """rows, distinct, first, last, and a digest of the content."""
    replaced: list[Span]
    """Where later versions of the file take over."""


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
    return fingerprint([1, source.model_dump(exclude={"path", "max_rejected_share"}, exclude_defaults=True)])


def is_read(file: SourceFile, source: Source, history: list[Manifest]) -> bool:
    latest = history[-1].facts if history else {}
    return latest.get("stamp") == file.stamp and latest["reading"] in (reading_of(source), DROPPED)


def key_of(name: str, file: str, number: int | None = None) -> str:
    folder = f"files/{name}/{fingerprint(file)}"
    return folder if number is None else f"{folder}/{number:08d}"


def number_of(history: list[Manifest]) -> int:
    """The latest version's number."""
    return int(history[-1].key.rpartition("/")[2]) if history else 0


def versions(ws: Workspace, name: str) -> dict[str, list[Manifest]]:
    """The stored versions of each of a source's files, oldest first."""
    by_file: dict[str, list[Manifest]] = defaultdict(list)
    for manifest in ws.manifests(f"files/{name}"):
        history = by_file[manifest.facts["file"]]
        history[:] = [manifest] if manifest.facts["reading"] == DROPPED else [*history, manifest]
    return dict(sorted(by_file.items()))


def unlist(ws: Workspace, version: Manifest) -> None:
    """Remove only the manifest: a task may be reading the files, which garbage collection takes later."""
    with suppress(FileNotFoundError):
        ws.fs.rm(f"{ws.root}/manifests/{version.key}.json")


def unlist_moved(ws: Workspace, name: str, present: set[str]) -> None:
    """Let go of a file that is now read under another name, so that a correction there replaces its rows."""
    known = versions(ws, name)
    contents = [history[-1].facts["days"] for file, history in known.items() if file in present]
    for file, (version, *later) in known.items():
        if file not in present and not later and version.facts["days"] and version.facts["days"] in contents:
            unlist(ws, version)


def surviving_days(version: Manifest, later: list[Manifest]) -> dict[str, list[Span]]:
    """The days of a version that later ones have not wholly replaced, each with the spans that they have."""
    surviving = {}
    for day, piece in version.facts["days"].items():
        spans = [span for newer in later if (span := _replaced_span(version.facts, newer.facts, day))]
        if not any(first <= piece["first"] and piece["last"] <= last for first, last in spans):
            surviving[day] = [
                span for span in spans if span[0] <= piece["last"] and span[1] >= piece["first"]
            ]
    return surviving


def _replaced_span(old: Facts, new: Facts, day: str) -> Span | None:
    """Where a new version takes over a day. A few late rows must not wipe out what lies between them."""
    if not new["days"]:
        return None
    first, last = new["span"]
    # A rotated log carries on where the last one stopped.
    if new["bulk_from"] > old["span"][1] and first != old["span"][0]:
        return None
    if first[:10] <= day <= last[:10]:
        return first, last
    piece = new["days"].get(day)
    return (piece["first"], piece["last"]) if piece and 2 * piece["rows"] > old["days"][day]["rows"] else None


def pieces_by_day(ws: Workspace) -> dict[date, Pieces]:
    dropped = {manifest.key[-10:]: manifest.facts["digests"] for manifest in ws.manifests("dropped")}
    days: dict[date, Pieces] = defaultdict(lambda: defaultdict(list))
    for name in sources(ws, EVENTS):
        for history in versions(ws, name).values():
            for index, version in enumerate(history):
                for day, spans in surviving_days(version, history[index + 1 :]).items():
                    piece = Piece(ws.url(version, f"{day}.parquet"), version.facts["days"][day], spans)
                    if piece.facts["digest"] not in dropped.get(day, ()):
                        days[date.fromisoformat(day)][name].append(piece)
    return {day: dict(pieces) for day, pieces in sorted(days.items())}


def last_day(searches: Mapping[date, int]) -> date | None:
    """The log's "today", given each day's searches. A few rows from a wrong clock do not move it."""
    last = None
    # The size of the day that a search falls on, on average, which many stray days do not lower.
    usual = sum(count * count for count in searches.values()) / max(sum(searches.values()), 1)
    for day, count in sorted(searches.items()):
        if count and (count >= _STRAY_SHARE * usual or (last and (day - last).days == 1)):
            last = day
    return last


def today(days: Mapping[date, Manifest]) -> date | None:
    """`last_day` of assembled days."""
    return last_day(
        {day: manifest.facts.get("searches", {}).get("rows", 0) for day, manifest in days.items()}
    )


def by_day(ws: Workspace, stage: str) -> dict[date, Manifest]:
    """The commits of `days`, `sessions` or `robots`."""
    return {date.fromisoformat(manifest.key[-10:]): manifest for manifest in ws.manifests(stage)}


def remove_day(ws: Workspace, day: date) -> None:
    for stage in ("robots", "sessions", "days"):
        ws.remove(f"{stage}/{day}")


def remove_before(ws: Workspace, first_kept: date) -> list[date]:
    """Delete every stored row of earlier days, and return those days. Their files still count as read."""
    expired = {
        day for stage in ("days", "sessions", "robots") for day in by_day(ws, stage) if day < first_kept
    }
    for version in ws.manifests("files"):
        kept = {day: facts for day, facts in version.facts["days"].items() if day >= str(first_kept)}
        if old := version.facts["days"].keys() - kept.keys():
            names = {f"{day}.parquet" for day in old}
            files = [name for name in version.files if name not in names]
            trimmed = replace(version, files=files, facts={**version.facts, "days": kept})
            ws.write_json(f"manifests/{version.key}.json", asdict(trimmed))
            expired.update(map(date.fromisoformat, old))
    # Files go after the manifests that list them, and by name, so that a rerun finishes a killed one.
    pieces = ws.fs.glob(f"{ws.root}/data/files/**/????-??-??.parquet")
    if stale := [path for path in pieces if path.rpartition("/")[2][:10] < str(first_kept)]:
        ws.fs.rm(stale)
    for day in expired:
        remove_day(ws, day)
    return sorted(expired)
