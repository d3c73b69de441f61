"""The public views `experiments` and `experiment_sides`."""

import math

import duckdb

from interest_tasks.audiences.experiments import results, sides
from interest_tasks.sessions import links
from interest_tasks.storage import database
from interest_tasks.storage.scans import view_select
from interest_tasks.storage.workspace import Workspace

_RATIOS = ("lift", "lift_low", "lift_high")
_COLUMNS = {
    **dict.fromkeys(("segment_id", "measure"), "VARCHAR"),
    **dict.fromkeys(("treated_users", "control_users"), "BIGINT"),
    **dict.fromkeys(_RATIOS, "DOUBLE"),
}


def attach(ws: Workspace, con: database.Connection) -> None:
    # A function's rows, so that the log is read only by a query that uses the view.
    rows = duckdb.list_type(duckdb.struct_type(_COLUMNS))
    con.create_function("measured_experiments", lambda: _rows(ws), [], rows, side_effects=True)
    view_select(con, "experiments", "SELECT unnest(measured_experiments(), recursive := true)")
    if stored := sides.readable(ws):
        con.execute("CREATE SCHEMA recorded; SET schema = 'recorded'")
        links.attach_current(ws, con)
        results.attach_sides(ws, con, stored)
        database.create_view(con, "experiment_sides", "views/experiment_sides")
        con.execute("SET schema = 'main'")
        con.table("recorded.experiment_sides").create_view("experiment_sides")


def _rows(ws: Workspace) -> list[dict[str, object]]:
    """A ratio is NULL where nothing is known, or it has no bound."""
    rows: list[dict[str, object]] = []
    for result in results.results(ws):
        for measure in result.measures:
            lift = measure.effect.lift if measure.effect else [math.nan] * 3
            ratios = (ratio if math.isfinite(ratio) else None for ratio in lift)
            values = (result.segment_id, measure.name, result.treated_users, result.control_users, *ratios)
            rows.append(dict(zip(_COLUMNS, values, strict=True)))
    return rows
