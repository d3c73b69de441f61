"""Bring the workspace's days up to date with the sources' files."""

import logging
from datetime import date

from interest_tasks.logs import discovery, store
from interest_tasks.logs.days import assemble_catalog, assemble_day
from interest_tasks.logs.files import is_read, read_file
from interest_tasks.logs.schema import CATALOGS
from interest_tasks.workspace import Workspace

log = logging.getLogger(__name__)


def ingest(ws: Workspace, first: date | None = None, last: date | None = None) -> list[date]:
    """Read new and changed files, assemble the days from `first` to `last`, and return those days."""
    for name, source in store.sources(ws).items():
        known = store.versions(ws, name)
        for file in discovery.find(source.path, ws.location):
            if not is_read(file, source, known.get(file.url, [])):
                read_file(ws, name, file)
    for name in store.sources(ws, CATALOGS):
        assemble_catalog(ws, name)
    days = {
        d: p for d, p in store.pieces_by_day(ws).items() if (first or date.min) <= d <= (last or date.max)
    }
    for day, pieces in days.items():
        assemble_day(ws, day, pieces)
    return list(days)
