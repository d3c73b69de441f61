"""An audience's user ids, which only ever leave the workspace at the minimum size or above."""

import duckdb
import pyarrow as pa

from interest_tasks.audiences.control import attach as attach_control
from interest_tasks.audiences.define import definitions, saved
from interest_tasks.audiences.define.definitions import Audience, Definition
from interest_tasks.audiences.define.saved import Saved
from interest_tasks.audiences.rankings import publication
from interest_tasks.audiences.rankings.publication import Publication
from interest_tasks.errors import UserError
from interest_tasks.settings.audiences import Ids
from interest_tasks.storage import database, suppression
from interest_tasks.storage.workspace import Workspace


def members(ws: Workspace, audience: Audience, *, size: int | None = None, control: bool = False) -> pa.Table:
    """`user_id` and `segment_id` of an expression's or a saved audience's users, less its control group.

    Each of a person's devices has a row. With `control`, the control group instead.
    """
    published = publication.load(ws)
    definition = definitions.define(published, audience, size)
    if isinstance(audience, Saved):
        segment_id, share = audience.segment_id, audience.control_share
    else:
        segment_id, share = saved.segment_id(definition.spell(published)[: saved.MAX_NAME]), 0.0
    if control and not share:
        raise UserError("That audience has no control group. Save it with a control share.")
    with database.connect(ws) as con:
        table = select(published, definition, segment_id, share, con, control=control).to_arrow_table()
    if (people := len(table["key"].unique())) < (least := ws.settings.audiences.min_size):
        raise UserError(
            f"The {'control group' if control else 'audience'} has {people:,} users, and one under "
            f"{least:,} is not exported (audiences.min_size). Widen it, or give it a larger size."
        )
    return table.drop_columns("key").append_column(
        "segment_id", pa.repeat(segment_id + "_control" * control, len(table))
    )


def select(
    published: Publication,
    definition: Definition,
    segment_id: str,
    control_share: float,
    con: database.Connection,
    *,
    control: bool = False,
) -> duckdb.DuckDBPyRelation:
    suppression.attach(published.ws, con)
    attach_control(con)
    published.attach_users(con)
    con.register("chosen", pa.table({"user_number": definition.users(published.population)}))
    group = {"segment_id": segment_id, "control_share": control_share, "control": control}
    return database.query(con, "audiences/export/members", **group)


def as_sent(
    published: Publication, definition: Definition, audience: Saved, ids: Ids, con: database.Connection
) -> duckdb.DuckDBPyRelation:
    """`user_id` and `email` of each id that a destination is sent. Someone with no id of its type is left out."""
    select(published, definition, audience.segment_id, audience.control_share, con).to_view("devices")
    return database.query(con, "audiences/export/as_sent", ids=ids)
