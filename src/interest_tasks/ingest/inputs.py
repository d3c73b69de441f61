"""What days and catalogs depend on, so that manifests alone tell which are stale."""

from collections.abc import Mapping
from datetime import date

from interest_tasks.ingest import listing
from interest_tasks.ingest.artifacts import CATALOG, FileVersion, NamedSearches
from interest_tasks.ingest.files import file_versions
from interest_tasks.ingest.files.file_versions import Pieces
from interest_tasks.ingest.sources import LOGS, configured
from interest_tasks.storage import suppression
from interest_tasks.storage.artifacts import fingerprint
from interest_tasks.storage.workspace import ERASURE_MARK, Workspace


def of_day(pieces: Pieces) -> object:
    """Content, not file names or dates: appending to a year's file changes only the days appended."""
    content = {
        name: sorted((piece.facts.digest, piece.replaced) for piece in found)
        for name, found in pieces.items()
    }
    spilt = sorted(name for name, found in pieces.items() if file_versions.is_spilt(found))
    return {"stage": 1, **content, **({"spilt": spilt} if spilt else {})}


def of_named_searches(pieces: Mapping[date, Pieces], first: str, last: str) -> NamedSearches:
    """The searches of these days, from which a file's ad events took their users or times."""
    searches = [
        of_day({"searches": found["searches"]})
        for day, found in pieces.items()
        if first <= str(day) <= last and "searches" in found
    ]
    return NamedSearches(first=first, last=last, searches=fingerprint(searches))


def have_named_searches_changed(version: FileVersion, pieces: Mapping[date, Pieces]) -> bool:
    """False for a file that has wholly expired, as its searches have too."""
    seen = version.facts.named_searches
    if not seen or (version.facts.expired and not version.facts.days):
        return False
    return seen != of_named_searches(pieces, seen.first, seen.last)


def catalog_files(ws: Workspace, name: str) -> list[FileVersion]:
    """Every stored version with rows. Later ones override earlier ones, so files that have gone come first."""
    if name == "identities":
        return _link_files(ws)
    files, histories = (
        listing.files(ws.location, configured(ws)[name]),
        file_versions.versions(ws, name).values(),
    )
    if files is None:  # A table has the whole catalog.
        stored = [history[-1] for history in histories if history[-1].facts.is_part]
    else:
        stored = [version for history in histories for version in history]
    present = {file.name for file in files or ()}
    filled = (version for version in stored if "all.parquet" in version.files)
    return sorted(filled, key=lambda version: version.facts.file in present)


def _link_files(ws: Workspace) -> list[FileVersion]:
    """A file's latest version alone counts, unless the file is a rotated log whose earlier rows still do."""
    logged = {
        (version.facts.file, version.facts.stamp)
        for name in configured(ws, LOGS)
        for history in file_versions.versions(ws, name).values()
        for version in history
        if file_versions.standing(version, history[-1])
    }
    return [
        version
        for history in file_versions.versions(ws, "identities").values()
        for version in history
        if "all.parquet" in version.files
        and (version is history[-1] or (version.facts.file, version.facts.stamp) in logged)
    ]


def of_catalog(ws: Workspace, name: str) -> object:
    """An erasure changes stored links in place, and decides whose links count."""
    erased = {"erased": [suppression.digest(ws), ws.read(ERASURE_MARK)]} if name == "identities" else {}
    return {"stage": 1, "files": [version.fingerprint for version in catalog_files(ws, name)], **erased}


def is_catalog_stale(ws: Workspace, name: str) -> bool:
    stored = ws.manifest(CATALOG.at(name))
    return stored is None or stored.fingerprint != fingerprint(of_catalog(ws, name))
