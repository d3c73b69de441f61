"""An audience's user ids, which only ever leave the workspace at the minimum size or above."""

import posixpath

import duckdb
import pyarrow as pa

from interest_tasks import database
from interest_tasks.audiences import definitions, files, publication, saved
from interest_tasks.audiences.definitions import Definition
from interest_tasks.audiences.publication import Publication
from interest_tasks.audiences.saved import Saved
from interest_tasks.errors import UserError
from interest_tasks.privacy import suppression
from interest_tasks.workspace import Workspace


def members(
    ws: Workspace, audience: str | Saved | Definition, *, size: int | None = None, control: bool = False
) -> pa.Table:
    """`user_id` and `segment_id` of an expression's or a saved audience's users, less its control group.

    With `control`, the control group instead.
    """
    published = publication.load(ws)
    if isinstance(audience, Saved):
        definition = definitions.stored(published, audience)
        segment_id, share = audience.segment_id, audience.control_share
    else:
        definition = definitions.typed(published, audience, size) if isinstance(audience, str) else audience
        segment_id, share = saved.segment_id(definition.spell(published)[: saved.MAX_NAME]), 0.0
    with database.connect(ws) as con:
        table = select(con, published, definition, segment_id, share, control=control).to_arrow_table()
    if len(table) < (least := ws.settings.audiences.min_size):
        raise UserError(
            f"The {'control group' if control else 'audience'} has {len(table):,} users, and one under "
            f"{least:,} is not exported (audiences.min_size). Widen it, or give it a larger size."
        )
    return table.append_column("segment_id", pa.repeat(segment_id + "_control" * control, len(table)))


def write(ws: Workspace, table: pa.Table, target: str) -> None:
    """Write a table to a file outside the workspace, in the format that its name ends with."""
    folder, name = posixpath.split(target)
    kind, place = files.format_of(name), files.outside(ws, folder or ".")
    with database.connect(ws) as con:
        place.write(name, files.encode(con.from_arrow(table), kind))


def select(
    con: database.Connection,
    published: Publication,
    definition: Definition,
    segment_id: str,
    control_share: float,
    *,
    control: bool = False,
) -> duckdb.DuckDBPyRelation:
    suppression.attach(published.ws, con)
    published.attach_users(con)
    con.register("chosen", pa.table({"user_number": definition.users(published.population)}))
    group = {"segment_id": segment_id, "control_share": control_share, "control": control}
    return database.query(con, "audiences/members", **group)
