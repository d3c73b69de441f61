"""What a source holds now: its files, or the parts of its table."""

from collections.abc import Sequence
from datetime import date

from interest_tasks.ingest import discovery
from interest_tasks.ingest.discovery import SourceFile
from interest_tasks.settings.logs import Source


def find(
    workspace: str, name: str, source: Source, first: date = date.min, last: date = date.max
) -> Sequence[SourceFile]:
    """A table always has a part, even when it is empty. A database is asked only about these days."""
    # The readers of tables load Arrow, which a run with nothing to read does without.
    if source.is_database:
        from interest_tasks.ingest.warehouses import postgres

        return postgres.parts(name, source, first, last)
    if folder := discovery.delta_table(source.path, workspace, source.connection):
        from interest_tasks.ingest.warehouses import delta

        return delta.parts(folder, name, source)
    return discovery.find(source.path, workspace, source.connection)


def files(workspace: str, source: Source) -> list[SourceFile] | None:
    """A source's files, or None if it is a table, which is not opened."""
    if source.is_database or discovery.delta_table(source.path, workspace, source.connection):
        return None
    return discovery.find(source.path, workspace, source.connection)
