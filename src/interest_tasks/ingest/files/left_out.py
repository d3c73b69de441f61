"""What ingest has left out, and why: the files that could not be loaded, and the rejected rows of the others."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from interest_tasks.errors import UserError
from interest_tasks.ingest.artifacts import FILE
from interest_tasks.ingest.discovery import SourceFile
from interest_tasks.ingest.files import file_versions
from interest_tasks.ingest.sources import configured
from interest_tasks.storage.artifacts import Artifact, Facts, Manifest, fingerprint
from interest_tasks.storage.workspace import Workspace


class FailedFile(Facts):
    source: str
    file: str
    stamp: str
    reason: str


@dataclass(frozen=True)
class Rejected:
    source: str
    reason: str
    rows: int
    file: str
    line: int | None
    """The first with this reason, in the file that has the most of them."""


FAILED_FILE = Artifact("failed_files/{}/{}", FailedFile)


def note_failure(ws: Workspace, name: str, file: SourceFile, error: UserError) -> None:
    """Only the error's first sentence is kept. The advice after it may quote a row that it took for a header."""
    reason = str(error).partition(". ")[0].removesuffix(".")
    facts = FailedFile(source=name, file=file.name, stamp=file.stamp, reason=reason)
    ws.record(FAILED_FILE.at(name, fingerprint(file.name)), facts, facts)


def clear_failures(ws: Workspace, name: str, present: Sequence[SourceFile]) -> None:
    """Forget the failures of files that have since been loaded, changed or deleted. `present` is the whole source."""
    stamps = {file.name: file.stamp for file in present}
    for failure in ws.manifests(FAILED_FILE.at(name)):
        if stamps.get(failure.facts.file) != failure.facts.stamp or _is_settled(ws, failure):
            ws.remove(failure.key)


def failed_files(ws: Workspace) -> list[FailedFile]:
    noted = (failure for name in configured(ws) for failure in ws.manifests(FAILED_FILE.at(name)))
    return sorted((one.facts for one in noted if not _is_settled(ws, one)), key=lambda one: one.file)


def rejected(ws: Workspace) -> list[Rejected]:
    """The rows of the view `rejects`, by source and reason, commonest first."""
    found = []
    for name in configured(ws):
        files = [version.facts for version in ws.manifests(FILE.at(name)) if version.facts.rejected]
        for reason, rows in sum((Counter(file.reasons) for file in files), Counter()).items():
            worst = max((file.reasons.get(reason, 0), n) for n, file in enumerate(files))[1]
            found.append(
                Rejected(name, reason, rows, files[worst].file, files[worst].first_lines.get(reason))
            )
    return sorted(found, key=lambda one: -one.rows)


def _is_settled(ws: Workspace, failure: Manifest[FailedFile]) -> bool:
    """Whether the file has been loaded or dropped since, or as it was before, with the settings of today."""
    facts = failure.facts
    history = ws.manifests(file_versions.versions_of(facts.source, facts.file))
    readings = file_versions.reading_of(configured(ws)[facts.source]), file_versions.DROPPED
    return any(
        last.written_at > failure.written_at
        or (last.facts.stamp == facts.stamp and last.facts.reading in readings)
        for last in history[-1:]
    )
