"""The column by which a table's rows can be told into days, before any is read."""

from contextlib import suppress

from interest_tasks.errors import UserError
from interest_tasks.ingest.fields.columns import match_columns, usual_columns
from interest_tasks.ingest.formats.table import Table
from interest_tasks.ingest.sources import LOGS
from interest_tasks.settings.logs import Source


def time_column(names: list[str], name: str, source: Source) -> str | None:
    """The column that `ts` takes its date from. None for a catalog, and for a SELECT, which may compute it."""
    if name not in LOGS or source.select:
        return None
    if source.preset:
        return next(iter(usual_columns(names, "ts")), None)
    with suppress(UserError):  # Reading the rows explains it.
        return match_columns(Table(names, lambda _: iter(())), name, source.columns).get("ts", [None])[0]
    return None
