"""What ingest commits. A *piece* is the rows that one version of one file has for one day."""
# ruff: noqa: RUF012  # pydantic copies a default for each instance.

from collections.abc import Callable, Iterable
from datetime import date
from typing import Any

from pydantic import model_serializer

from interest_tasks.storage.artifacts import Artifact, F, Facts, Manifest, Omittable
from interest_tasks.storage.workspace import Workspace

Span = tuple[str, str]
"""Two UTC times, both included. Times and days are ISO text here, which sorts as they do."""


class Summary(Facts):
    rows: int
    distinct: int
    first: str | None
    last: str | None
    digest: str
    """Of the rows' content, in any order."""
    was: Omittable[str] = None
    """The digest under which these rows were dropped, before their file was read again."""


class PieceFacts(Summary):
    first: str
    last: str


class NamedSearches(Facts):
    """The days whose searches gave a file's ad events their users or times, and those searches' fingerprint.

    The file is read again when they change. Retention has the same done to a file that it takes links from.
    """

    first: str
    last: str
    searches: str


class RowCounts(Facts):
    rows: int
    """Accepted, rejected and suppressed."""
    rejected: int
    reasons: dict[str, int] = {}
    """The rejected rows by reason, commonest first."""
    first_lines: dict[str, int | None] = {}


class FileFacts(RowCounts):
    file: str
    stamp: str
    reading: str
    """The fingerprint of the settings that the file was read with."""
    day: date | None = None
    skipped: int
    """Rows that are other kinds of event."""
    suppressed: int
    days: dict[str, PieceFacts]
    span: Span | None
    content: str | None = None
    """The digest of all its rows, suppressed ones too, so that neither an erasure nor retention changes it."""
    unread: dict[str, int] = {}
    """By field, the rows that were kept without an optional number, as it was not a number."""
    user_column: str = "user_id"
    replaces: dict[str, list[Span]] = {}
    """By the number of an earlier version, the times at which its rows no longer count."""
    named_searches: NamedSearches | None = None
    expired: str = ""
    """The latest day that retention has taken out of `days`."""
    is_part: bool = False
    """It is a part of a warehouse table, and counts only while the table has it."""

    @model_serializer(mode="wrap")
    def _only_what_was_given(self, dump: Callable[[Any], dict]) -> dict:
        return {name: value for name, value in dump(self).items() if name in self.model_fields_set}


class SourceDay(Summary):
    duplicates: int
    spilt: bool = False
    """Every row comes from a file that is mostly about the day before."""
    pieces: dict[str, list[Span]] = {}
    """By path, the pieces that hold the rows and their duplicates, each with the times that no longer count.
    With none, the rows are in the day's own file."""


class CatalogFacts(Facts):
    rows: int
    digest: str
    to_erase: Omittable[int] = None
    """How many ids the identities link to someone who was forgotten."""


class DroppedFacts(Facts):
    digests: list[str]


class DroppedFileFacts(Facts):
    file: str


FileVersion = Manifest[FileFacts]
StoredDay = Manifest[dict[str, SourceDay]]

FILE = Artifact("files/{}/{}/{}", FileFacts)
"""By source, file and version number: a Parquet file for each piece, and the rejects."""
DAY = Artifact("days/{}", dict[str, SourceDay])
"""Each source's rows for a day. It borrows their pieces, except that the events are sorted into a file."""
CATALOG = Artifact("catalogs/{}", CatalogFacts)
DROPPED_DAY = Artifact("dropped/{}", DroppedFacts)
"""The pieces of a day that were taken out by hand."""
DROPPED_FILE = Artifact("dropped_files/{}/{}", DroppedFileFacts)
"""By source and `content`: the rows of a file that was taken out by hand, under whatever name they come again."""
SESSIONS_KEY, ROBOTS_KEY = "sessions/{}", "robots/{}"
"""Later stages copy a day's rows to these, so they are deleted with the day."""
DAILY = (Artifact(ROBOTS_KEY, object), Artifact(SESSIONS_KEY, object), Artifact(DAY.pattern, object))


def by_day(
    ws: Workspace, artifact: Artifact[F], days: Iterable[date] | None = None
) -> dict[date, Manifest[F]]:
    """Of these days, or else of all."""
    if days is not None:
        return ws.manifests_at({day: artifact.at(day) for day in sorted(days)})
    return {date.fromisoformat(found.key.rpartition("/")[2]): found for found in ws.manifests(artifact)}


def remove_day(ws: Workspace, day: date) -> None:
    for artifact in DAILY:
        ws.remove(artifact.at(day).key)
