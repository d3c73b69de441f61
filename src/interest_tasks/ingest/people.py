"""Which ids are one person: follow the `identities` source's links, but never through a crowd's id."""

import logging
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa

from interest_tasks.ingest import inputs, workers
from interest_tasks.ingest.artifacts import CatalogFacts
from interest_tasks.ingest.files.digests import summarise
from interest_tasks.ingest.sources import GUEST, KINDS
from interest_tasks.storage import suppression
from interest_tasks.storage.database import Connection, create_table, query, write_parquet
from interest_tasks.storage.scans import scan, view_select
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

MOST_PEOPLE = 5
"""A household may share a device or an address. One that more people have is a kiosk's, or a placeholder."""
MOST_DEVICES = 50
"""Some browsers give a person a new cookie every week."""
MOST_CHAINED = 50
"""Shared devices can chain strangers together. A chain with more person ids than this is cut at those devices."""
STAND_IN = " left "
"""Starts the random id that retention puts in the place of one of a crowd. No real id starts with a space."""
_LIMITS = {"most_people": MOST_PEOPLE, "most_devices": MOST_DEVICES}


def resolve(
    ws: Workspace,
    con: Connection,
    until: date = date.max,
    leaving: pa.Array | None = None,
    logs: Sequence[str] = (),
) -> None:
    """Make the tables that sql/ingest/people reads, from the links that were known by the day `until`.

    The ids in `leaving` count as forgotten already. `logs` are the files whose users count as `logged`.
    """
    urls = [ws.url(version, "all.parquet") for version in inputs.catalog_files(ws, "identities")]
    view_select(con, "editions", scan(urls, KINDS["identities"].fields))
    view_select(con, "logged", scan(logs, ["user_id"]))
    con.register("leaving", pa.table({"id": pa.array([], pa.string()) if leaving is None else leaving}))
    suppression.attach(ws, con)
    create_table(con, "delivered", "ingest/people/delivered", until=until)
    create_table(con, "ids", "ingest/people/ids", stand_in=STAND_IN, guest=GUEST, **_LIMITS)
    is_person = con.table("ids").order("number").select("is_person").fetchnumpy()["is_person"]
    joins = query(con, "ingest/people/joins").fetchnumpy()
    device, account = joins["device"], joins["account"]

    person = _groups(len(is_person), device, account)
    kept = ~joins["is_shared"] | (np.bincount(person, is_person)[person[device]] <= MOST_CHAINED)
    _name_people(con, person if kept.all() else _groups(len(person), device[kept], account[kept]))

    # A forgotten device joins no one, so that those who use it next stay.
    create_table(con, "reached", "ingest/people/reached")
    is_reached = np.zeros(len(person), bool)
    is_reached[con.sql("SELECT number FROM ids SEMI JOIN reached USING (id)").fetchnumpy()["number"]] = True
    if (is_cut := kept & (is_reached[device] != is_reached[account])).any():
        _name_people(con, _groups(len(person), device[kept & ~is_cut], account[kept & ~is_cut]))
    create_table(con, "forgotten", "ingest/people/forgotten")


def _groups(ids: int, device: np.ndarray, account: np.ndarray) -> np.ndarray:
    """For each id, a number that all the ids which these links join have."""
    from scipy.sparse import coo_array, csgraph  # Slow to import, and most logs have no links.

    links = coo_array((np.ones(len(device), bool), (device, account)), shape=(ids, ids))
    return csgraph.connected_components(links, directed=False)[1]


def _name_people(con: Connection, person: np.ndarray) -> None:
    con.register("groups", pa.table({"number": np.arange(len(person)), "person": person}))
    view_select(con, "people", "FROM ids JOIN groups USING (number)")
    create_table(con, "emails", "ingest/people/emails", **_LIMITS)


def write_catalog(folder: Path, ws: Workspace) -> CatalogFacts:
    """Store the links as they were delivered, and each linked id's person."""
    # Not the worker's own connection: these tables would hide the views of its next job.
    with workers.connect(ws) as con:
        resolve(ws, con)
        rows = write_parquet(con, folder / "identities.parquet", "ingest/people/identities", guest=GUEST)
        write_parquet(con, folder / "links.parquet", "ingest/people/links")
        to_erase, crowds = (
            len(query(con, "ingest/people/to_erase")),
            len(con.table("ids").filter("is_crowd AND NOT is_stand_in")),
        )
        digest = summarise(con.table("delivered").to_arrow_reader()).digest
    log.info("identities: %s links", f"{rows:,}")
    if crowds:
        log.info("  %s id(s) are linked to a crowd, and join no one", f"{crowds:,}")
    return CatalogFacts(rows=rows, digest=digest, to_erase=to_erase or None)
