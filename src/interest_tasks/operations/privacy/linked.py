"""What erasure and retention must know of links: whom they reach, and what stays of a link that goes."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from functools import reduce
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.ingest import inputs, people, workers
from interest_tasks.ingest.artifacts import CATALOG, FILE
from interest_tasks.ingest.days import assemble_catalog
from interest_tasks.ingest.files import file_versions
from interest_tasks.ingest.sources import configured
from interest_tasks.operations.privacy import scrub
from interest_tasks.sessions.artifacts import LINKS
from interest_tasks.storage import database, suppression
from interest_tasks.storage.scans import scan, view_select
from interest_tasks.storage.workspace import Workspace

NO_ONE = pa.array([], pa.string())
BY_KEY = ("corpora", "profiles", "publications", "experiments", "clicks")
"""The folders in which `user_id` is a person's key, and not the device that a row came from."""
_DELIVERED = FILE.at("identities")
_CATALOG = CATALOG.at("identities")


def are_stored(ws: Workspace) -> bool:
    return bool(ws.manifests(_DELIVERED))


class Reach(NamedTuple):
    ids: pa.Array = NO_ONE
    """Every stored id of these people and of those already forgotten."""
    crowds: pa.Array = NO_ONE
    """Those of the given ids that are a crowd's."""
    claimed: pa.Array = NO_ONE
    """The devices that go, and whose owners are known."""


def reach(ws: Workspace, ids: pa.Array) -> Reach:
    if not are_stored(ws):
        return Reach()
    with workers.connect(ws) as con:
        people.resolve(ws, con, leaving=ids)
        return Reach(*(_ids(con, f"ingest/people/{name}") for name in ("to_erase", "crowded", "claimed")))


def former_keys(ws: Workspace, ids: pa.Array) -> pa.Array:
    """Other people, with whose rows these ids' were merged under links that have since been taken away."""
    folders = (f"{ws.root}/data/{folder}" for folder in (LINKS.folder, _CATALOG.key))
    paths = [path for folder in folders for path in ws.fs.find(folder) if path.endswith("/links.parquet")]
    if not paths:
        return NO_ONE
    with database.connect(ws) as con:
        urls = [ws.location + path.removeprefix(ws.root) for path in paths]
        view_select(con, "links", scan(urls, ["user_id", "key"]))
        con.register("leaving", pa.table({"id": ids}))
        return _ids(con, "sessions/links/former_keys")


def masked(ws: Workspace, path: str, rows: pa.Table) -> pa.Table:
    """What stays of a file's erased rows: of delivered links their masks, and of all others nothing.

    Without them, a kiosk whose users were forgotten would come to look like the device of the last few.
    """
    if not path.startswith(f"data/{_DELIVERED.folder}/"):
        return rows[:0]
    with database.connect(ws) as con:
        suppression.attach(ws, con)
        masks = ", ".join(f"masked({name}) AS {name}" for name in ("user_id", "person_id", "email"))
        return con.from_arrow(rows).select(f"* REPLACE ({masks})").to_arrow_table().cast(rows.schema)


def stand_ins(has_left: Callable[[pa.Array], pa.Array], path: str, rows: pa.Table) -> pa.Table:
    """What stays of a file's expired rows: a crowd's links, with a random id for whoever has left."""
    if not path.startswith(f"data/{_DELIVERED.folder}/"):
        return rows[:0]
    rows = rows.filter(pc.xor(has_left(rows["user_id"]), has_left(rows["person_id"])))
    random = pa.array([people.STAND_IN + secrets.token_hex(8) for _ in range(len(rows))], pa.string())
    ids = {name: pc.if_else(has_left(rows[name]), random, rows[name]) for name in ("user_id", "person_id")}
    return pa.table({**ids, "email": pa.nulls(len(rows)), "linked_at": rows["linked_at"]}).cast(rows.schema)


def any_of(
    columns: Sequence[str], holds: Callable[[pa.Array], pa.Array]
) -> Callable[[pa.RecordBatch], pa.Array]:
    """Matches a row by its `user_id`, or a link by any of these columns."""

    def matches(batch: pa.RecordBatch) -> pa.Array:
        names = [name for name in columns if name in batch.column_names]
        return reduce(
            pc.or_, (holds(batch[name]) for name in (names if "person_id" in names else ["user_id"]))
        )

    return matches


def settle(ws: Workspace) -> int:
    """Make the people match the stored links, and count the ids that those link to someone forgotten."""
    if not are_stored(ws):
        return 0
    return assemble_catalog(ws, "identities").facts.to_erase or 0


def staying(ws: Workspace, logs: list[str]) -> pa.Array:
    """The users in these files, with all the other ids of the same people."""
    with workers.connect(ws) as con:
        if not are_stored(ws):
            return con.sql(scan(logs, ["user_id"])).distinct().to_arrow_table()[0].combine_chunks()
        people.resolve(ws, con, logs=logs)
        return _ids(con, "ingest/people/staying")


def read_again_with_new_days(ws: Workspace, first_kept: date, expired: scrub.Rule) -> None:
    """If a list of customers is about to lose the links of those who are away, note that they may come back.

    A log of sign-ins, such as a preset's or a file of an expired day, is not read again: a link comes anew there.
    """
    source = configured(ws).get("identities")
    if source and not source.preset and scrub.find(ws, replace(expired, within=(_DELIVERED.folder,))):
        searches = inputs.of_named_searches(file_versions.pieces_by_day(ws), str(first_kept), str(date.max))
        for version in inputs.catalog_files(ws, "identities"):
            if (version.facts.day or first_kept) >= first_kept:
                ws.amend(
                    replace(version, facts=version.facts.model_copy(update={"named_searches": searches}))
                )


def _ids(con: database.Connection, name: str) -> pa.Array:
    return database.query(con, name).to_arrow_table()[0].combine_chunks()
