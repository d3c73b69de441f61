"""Times as people write them, to UTC. Day and month are never guessed."""

import re
from collections.abc import Sequence

import duckdb

from interest_tasks.database import Connection
from interest_tasks.errors import UserError
from interest_tasks.logs.schema import literal
from interest_tasks.settings.logs import Source

AMBIGUOUS = "day and month not stated"
"""The reason given for a time such as 03/04/2026, in sql/sources/check_events.sql."""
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
_CLEAR_DATES = (
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%d.%m.%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%b %d, %Y",
    "%B %d, %Y",
)
_CLEAR = [date + clock for date in _CLEAR_DATES for clock in _CLOCKS] + ["%Y%m%d%H%M%S", "%Y%m%dT%H%M%S"]
_CLEAR_WITH_OFFSET = [
    "%Y-%m-%d %H:%M:%S %z",
    "%Y-%m-%d %H:%M:%S.%f %z",
    "%d/%b/%Y:%H:%M:%S %z",
    "%a, %d %b %Y %H:%M:%S %z",
]
_ORDERS = ("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%y/%m/%d")

# Zone abbreviations are refused: BST is London or Dhaka, and CST Chicago or Shanghai.
_ISO = """CASE WHEN position('-' IN text) = 5 AND (NOT suffix(text, 'T') OR suffix(text, 'GMT'))
    THEN epoch_us(try_cast(text AS TIMESTAMPTZ)) END"""
# Twelve digits are more likely yymmddHHMMSS than milliseconds before September 2001.
_EPOCH = r"""CASE
    WHEN regexp_full_match(text, '\d{13}(\.0*)?') THEN text::BIGINT * 1000
    WHEN regexp_full_match(text, '\d{9,10}(\.\d*)?') THEN (text::DECIMAL(18, 6) * 1000000)::BIGINT
    WHEN regexp_full_match(text, '\d{15,16}(\.0*)?') THEN text::BIGINT
    WHEN regexp_full_match(text, '\d{18,19}') THEN try_cast(text AS BIGINT) // 1000
    WHEN regexp_full_match(text, '\d{13}\.\d+') THEN (text::DECIMAL(18, 3) * 1000)::BIGINT END"""


def attach(con: Connection, name: str, source: Source) -> None:
    """Create the macro `to_utc(text)`, which gives NULL for a time that it cannot read."""
    if source.time_format:
        ways = [_by_formats(_variants(source.time_format)), _ISO]
    else:
        # A two-digit year would pass for a year of the first century.
        clear = f"CASE WHEN regexp_matches(text, '\\d{{4}}') THEN {_by_formats(_CLEAR)} END"
        ways = [_ISO, _EPOCH, clear, _by_formats(_CLEAR_WITH_OFFSET)]
    con.execute(f"SET TimeZone = {literal(source.timezone)}")
    con.execute(f"CREATE OR REPLACE MACRO to_utc(text) AS TRY(make_timestamp(coalesce({', '.join(ways)})))")
    try:
        con.execute("SELECT try_strptime('', $1)", [source.time_format or "%Y"])
    except duckdb.Error:
        raise UserError(f"the setting sources.{name}.time_format is not a strptime format.") from None


def proven_format(con: Connection, samples: Sequence[str]) -> str | None:
    """The format of times such as 13/04/2026, if only one order of day and month can read the most."""
    counts = {}
    for order in _ORDERS:
        for separator in "/-.":
            year = r"\d{4}" if "%Y" in order else r"\d\d"
            shaped = [text for text in samples if re.match(rf"\d+\{separator}\d+\{separator}{year}\b", text)]
            for clock in _CLOCKS if shaped else ():
                candidate = order.replace("/", separator) + clock
                statement = "SELECT count(try_strptime(text, $1)) FROM unnest($2) AS _(text)"
                count = con.execute(statement, [candidate, shaped]).fetchall()[0][0]
                counts[order] = max(counts.get(order, (0, "")), (count, candidate))
    ranked = [*sorted(counts.values(), reverse=True), (0, ""), (0, "")]
    return ranked[0][1] if ranked[0][0] == len(samples) > ranked[1][0] else None


def _variants(time_format: str) -> list[str]:
    """Spreadsheets leave out seconds, or the whole clock, where they are zero."""
    date = next(
        (time_format.removesuffix(clock) for clock in _CLOCKS[:-1] if time_format.endswith(clock)), None
    )
    return [time_format, *(date + clock for clock in _CLOCKS if date)]


def _by_formats(formats: Sequence[str]) -> str:
    return f"epoch_us(try_strptime(text, [{', '.join(map(literal, formats))}])::TIMESTAMPTZ)"
