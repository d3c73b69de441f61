"""A person's ids. Every stage knows a person by one of them, their *key*. An id with no link is its own key.

`Log.attach` turns devices into keys. Only what users see, or send on, turns keys back into devices.
"""

import posixpath
import time
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from interest_tasks.ingest import inputs
from interest_tasks.ingest.artifacts import CATALOG
from interest_tasks.ingest.sources import LOGS, configured
from interest_tasks.sessions.artifacts import COLUMNS, LINKS, LinkFacts
from interest_tasks.sessions.snapshot import Log
from interest_tasks.storage.artifacts import fingerprint
from interest_tasks.storage.scans import scan, view_select
from interest_tasks.storage.workspace import Workspace

if TYPE_CHECKING:
    from interest_tasks.storage.database import Connection


def pinned(ws: Workspace, log: Log, until: date | None = None) -> Log:
    """The log with its own copy of the links that were known by the day `until`.

    A plan's results are stored by key, so it needs the same keys for as long as it is kept.
    """
    if not log.links:
        return log
    days = log.between(None, until).stored
    urls = [posixpath.join(ws.location, day.urls[name]) for day in days for name in LOGS if name in day.urls]
    read = [inputs.of_catalog(ws, "identities"), until, [day.fingerprint for day in days]]
    stored = ws.commit(LINKS.at(fingerprint(read)), read, _write, ws, until or date.max, urls)
    return replace(log, links=f"{stored.folder}/links.parquet", links_digest=stored.facts.digest)


def _write(folder: Path, ws: Workspace, until: date, logs: list[str]) -> LinkFacts:
    import pyarrow.parquet as pq

    from interest_tasks.ingest import people, workers
    from interest_tasks.ingest.files.digests import summarise
    from interest_tasks.storage import database

    with workers.connect(ws) as con:
        people.resolve(ws, con, until, logs=logs)
        database.write_parquet(con, folder / "links.parquet", "ingest/people/links")
    with pq.ParquetFile(folder / "links.parquet") as file:
        return LinkFacts(digest=summarise(file.iter_batches(columns=["user_id", "key"])).digest)


def prune(ws: Workspace, in_use: Iterable[Log]) -> None:
    """Delete the copies that none of these logs has, unless a plan that is being made may be about to."""
    used = {posixpath.dirname(log.links or "") for log in in_use}
    for stored in ws.manifests(LINKS):
        if stored.folder not in used and time.time() - stored.written_at > 3600:
            ws.remove(stored.key)


def attach_current(ws: Workspace, con: "Connection") -> None:
    """Create the view `links` as the latest identities give it."""
    stored = ws.manifest(CATALOG.at("identities")) if ws.settings.sources.identities else None
    view_select(con, "links", scan([ws.url(stored, "links.parquet")] if stored else [], COLUMNS["links"]))


def keys_of(ws: Workspace, log: Log, ids: Iterable[str]) -> list[str]:
    """The keys of the people who have these device ids, person ids or e-mail addresses."""
    if not log.links:
        return list(ids)
    import pyarrow as pa

    from interest_tasks.ingest import id_lists, workers
    from interest_tasks.storage import database

    hashed = any(source.hash_emails for source in configured(ws, LOGS).values())
    with workers.connect(ws) as con:
        log.attach_links(con)
        con.register("spellings", id_lists.spellings(pa.array(list(ids), pa.string())))
        return database.query(con, "sessions/links/keys", hash_emails=hashed).to_arrow_table()[0].to_pylist()
