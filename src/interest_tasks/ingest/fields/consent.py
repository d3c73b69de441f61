"""Whether each row's user allowed advertising, as Segment, RudderStack and GA4 record it on an event."""

import difflib
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.errors import UserError
from interest_tasks.ingest.fields.columns import plain
from interest_tasks.ingest.formats.table import Table
from interest_tasks.settings.logs import Source
from interest_tasks.storage.database import connect, query

COLUMN = "\0consent"
"""Added to a table that records consent. No file has a column of this name."""

_ADVERTISING = (
    *("ad", "ads", "advertising", "advertisement", "advertisingcookies", "targetedadvertising"),
    *("targeting", "targetingcookies", "marketing", "marketingcookies"),
)
_ROWS_THAT_SHOW_A_TYPO = 100
_YES = ("true", "t", "yes", "1", "1.0", "granted")
_NO = ("false", "f", "no", "0", "0.0", "denied")
_PREFERENCES = "contextconsentcategorypreferences"
_ALLOWED, _DENIED = (f"contextconsentmanagement{kind}consentids" for kind in ("allowed", "denied"))
_STORAGE = ("adsstorage", "adstorage", "analyticsstorage")
_SWITCHES = ("contextconsent", *_STORAGE, *(f"privacyinfo{one}" for one in _STORAGE))


def advertising_categories(source: Source) -> list[str]:
    """Their names, as `plain` gives them."""
    return [plain(source.consent_category)] if source.consent_category else list(_ADVERTISING)


@contextmanager
def recorded(table: Table, name: str, source: Source) -> Iterator[bool]:
    """Add COLUMN to a table that records consent, and say whether it does.

    A row whose categories leave out advertising has no consent. If most are so, the site has its own name
    for that category, and the file is refused.
    """
    holders = _holders(table)
    advertising = advertising_categories(source)
    names_advertising: Counter[bool] = Counter()
    offered: set[str] = set()

    def allows(record: str, rows: int) -> bool:
        values = dict(_flattened("", json.loads(record)))
        choices, otherwise = _choices(values)
        answers = [choices[one] for one in advertising if one in choices]
        if choices:
            names_advertising[bool(answers)] += rows
            offered.update(choices)
        if any(str(values.get(one)).lower() in _NO for one in _SWITCHES):
            return False
        return all(answers) if answers else otherwise and (bool(source.consent_category) or not choices)

    def column(cells: pa.RecordBatch) -> pa.Array:
        if all(one.null_count == len(one) for one in cells.columns):
            return pa.nulls(len(cells), pa.string())
        # Its own connection: a reader may still be reading ahead when a preview closes the file's.
        with connect() as con:
            con.register("holders", pa.table(cells))
            records = query(con, "ingest/consent_records").to_arrow_table()["record"].combine_chunks()
        distinct, counts = records.value_counts().flatten()
        allowed = pa.array(map(allows, distinct.to_pylist(), counts.to_pylist()), pa.bool_())
        return allowed.cast(pa.string()).take(pc.index_in(records, distinct))

    if holders:
        table.derive(COLUMN, holders, column)
    yield bool(holders)
    if source.consent_category:
        is_unknown = not names_advertising[True] and (
            names_advertising[False] >= _ROWS_THAT_SHOW_A_TYPO
            or any(_is_misspelling(advertising[0], one) for one in offered)
        )
    else:
        is_unknown = names_advertising[False] >= max(names_advertising[True], 1)
    if is_unknown:
        raise UserError(
            f"its users chose among the consent categories {', '.join(sorted(offered)[:20])}. Name the one "
            f"that allows advertising in the setting sources.{name}.consent_category."
        )


def _is_misspelling(named: str, offered: str) -> bool:
    """Whether a character was left out, added or swapped. C0002 beside C0004 is just another category."""
    numbers = {re.sub(r"\D", "", one).lstrip("0") for one in (named, offered)}
    is_slip = len(named) != len(offered) or sorted(named) == sorted(offered)
    return is_slip and len(numbers) == 1 and difflib.SequenceMatcher(None, named, offered).ratio() >= 0.8


def _holders(table: Table) -> list[str]:
    """The columns that may hold consent. In JSON, they may first appear after the rows that were sampled."""
    names = table.outer_names
    if table.is_open_ended:
        names += [one for one in ("context", "privacy_info") if plain(one) not in map(plain, names)]
    holders = []
    for name in names:
        # The rest of a context is large. But in JSON, any row may have the whole of it as one string.
        if plain(name) == "context" and name in table.groups and not table.is_open_ended:
            inner = [one for one in table.names if one.rpartition(".")[0] == name]
            holders += [one for one in inner if plain(one).startswith("contextconsent")]
        elif plain(name) in ("context", *_STORAGE) or plain(name).startswith(
            ("contextconsent", "privacyinfo")
        ):
            holders.append(name)
    return holders


def _flattened(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Each value by its `plain` path, which is the same for nested objects as for a warehouse's columns."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            yield _PREFERENCES, {}  # A record that cannot be read gives no consent.
    if isinstance(value, dict) and value and path not in (_ALLOWED, _DENIED):
        for key, inner in value.items():
            yield from _flattened(path + plain(key), inner)
    elif value not in (None, "", "\\N", "NULL", "null"):
        yield path, value


def _choices(values: dict[str, Any]) -> tuple[dict[str, bool], bool]:
    """The answer for each category that a record lists, and for any other."""
    choices = {
        path.removeprefix(_PREFERENCES): str(value).lower() in _YES
        for path, value in values.items()
        if path.startswith(_PREFERENCES) and path != _PREFERENCES
    }
    # Segment takes a category that is left out as refused. RudderStack may list only the refused ones.
    otherwise = not (choices or _PREFERENCES in values or values.get(_ALLOWED))
    for path in (_ALLOWED, _DENIED):
        listed = values.get(path, [])
        names = listed if isinstance(listed, list | dict) else str(listed).split(",")
        choices |= {plain(str(one)): path == _ALLOWED for one in names}
    return choices, otherwise
