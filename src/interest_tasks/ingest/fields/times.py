"""Times as people write them, to UTC. Day and month are never guessed."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.errors import UserError
from interest_tasks.settings.logs import Source
from interest_tasks.storage.database import Connection, query
from interest_tasks.storage.scans import literal, literals

AMBIGUOUS = "day and month not stated"
"""The reason given for a time such as 03/04/2026, in sql/ingest/times.sql."""
STRAY_SHARE = 0.01
"""Fewer such times than this are odd rows, not the file's format."""

_CLOCKS = (
    " %H:%M:%S",
    " %H:%M",
    " %H:%M:%S.%f",
    " %I:%M:%S %p",
    " %I:%M %p",
    ", %H:%M:%S",
    ", %I:%M:%S %p",
    "",
)
_OFFSETS = (" %H:%M:%S %z", " %H:%M:%S.%f %z")
# Each format tried costs time, so a pattern picks the few that may fit.
_CLEAR = {
    r"^\d{4}-\d\d-\d\d-": ["%Y-%m-%d-%H:%M:%S"],
    r"^\d{4}[-/]": [date + clock for date in ("%Y-%m-%d", "%Y/%m/%d") for clock in _CLOCKS],
    r"^\d\d?\.\d\d?\.\d{4}": ["%d.%m.%Y" + clock for clock in _CLOCKS],
    r"^\d\d?[ -]\pL+[ -]\d{4}": [
        date + clock for date in ("%d %b %Y", "%d %B %Y", "%d-%b-%Y") for clock in _CLOCKS
    ],
    r"^\pL+ \d\d?, \d{4}": [date + clock for date in ("%b %d, %Y", "%B %d, %Y") for clock in _CLOCKS],
    r"^\d{14}$": ["%Y%m%d%H%M%S"],
    r"^\d{8} \d\d?:": ["%Y%m%d" + clock for clock in _CLOCKS],
}
_CLEAR_WITH_OFFSET = {
    r"^\d{4}-.* [-+]\d": ["%Y-%m-%d" + clock for clock in _OFFSETS],
    r"\pL{3}.\d{4}.* [-+]\d": ["%d/%b/%Y:%H:%M:%S %z", "%a, %d %b %Y %H:%M:%S %z"],
}
_ORDERS = ("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%y/%m/%d")


def in_utc(
    con: Connection, texts: pa.ChunkedArray, name: str, source: Source, day: date | None = None
) -> pa.Table:
    """Each text as `written`, with its `ts` or else the `reason` that it has none. A time of day is on `day`."""
    # Arrow reads ISO 8601 twenty times as fast, where every row has it in full.
    if not source.time_format and not texts.null_count and pc.min(pc.binary_length(texts)).as_py() >= 19:
        # It reads times with an offset, or times without, and fails on the first of the other kind.
        for zone in ("UTC",) if source.timezone != "UTC" else (None, "UTC"):
            with suppress(pa.ArrowInvalid):
                texts[:1].cast(pa.timestamp("us", zone))
                ts = texts.cast(pa.timestamp("us", zone)).cast(pa.timestamp("us"))
                return pa.table({"written": texts, "ts": ts, "reason": pa.nulls(len(ts), pa.string())})
    _attach(con, name, source)
    con.register("written_times", pa.table({"text": texts}))
    return query(con, "ingest/times", day=day).to_arrow_table()


def _attach(con: Connection, name: str, source: Source) -> None:
    """Create the macro `to_utc(text)`, which gives NULL for a time that it cannot read."""
    if source.time_format:
        try:
            con.execute(f"SELECT {_by_formats([source.time_format])} FROM (SELECT '' AS text)")
        except duckdb.Error:
            raise UserError(f"the setting sources.{name}.time_format is not a strptime format.") from None
        ways = [_by_formats(_variants(source.time_format)), "from_iso(text)"]
    else:
        cases = (
            f"WHEN regexp_matches(text, {literal(pattern)}) THEN {_by_formats(formats)}"
            for pattern, formats in (_CLEAR_WITH_OFFSET | _CLEAR).items()
        )
        ways = ["from_iso(text)", "from_epoch(text)", "from_day_count(text)", f"CASE {' '.join(cases)} END"]
        ways += ["from_http(text)", "from_loose_iso(text)"]
    con.execute(f"SET TimeZone = {literal(source.timezone)}")
    con.execute(f"CREATE OR REPLACE MACRO to_utc(text) AS TRY(make_timestamp(coalesce({', '.join(ways)})))")


def proven_format(con: Connection, samples: Sequence[str]) -> str | None:
    """The format of times such as 13/04/2026, if they can all be read in just one order of day and month."""
    shape = re.match(r"\d+(\D)\d+\D(\d+)", samples[0]) if samples else None
    if not shape:
        return None
    statement = "SELECT count(try_strptime(text, $1)) FROM unnest($2) AS _(text)"
    dates = [order.replace("/", shape[1]) for order in _ORDERS if ("%Y" in order) == (len(shape[2]) == 4)]
    fitting = [
        date
        for date in dates
        if con.execute(statement, [[date + clock for clock in _CLOCKS], samples]).fetchall()[0][0]
        == len(samples)
    ]
    return fitting[0] + _CLOCKS[0] if len(fitting) == 1 else None


def _variants(time_format: str) -> list[str]:
    """The format with each usual way to write a time of day: spreadsheets leave out seconds that are zero."""
    day = next(
        (time_format.removesuffix(clock) for clock in _CLOCKS[:-1] if time_format.endswith(clock)), None
    )
    return [time_format, *(day + clock for clock in _CLOCKS if day)]


def _by_formats(formats: Sequence[str]) -> str:
    return f"epoch_us(try_strptime(text, {literals(formats)})::TIMESTAMPTZ)"
