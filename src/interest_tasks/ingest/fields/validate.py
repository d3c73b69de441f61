"""Give a file's fields their types, and each row that is refused its reason."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.errors import UserError
from interest_tasks.ingest.artifacts import RowCounts
from interest_tasks.ingest.discovery import SourceFile
from interest_tasks.ingest.fields import crowds, event_names, money, rejects, times, values
from interest_tasks.ingest.fields.mapping import Mapped, mapped, select_of
from interest_tasks.ingest.formats import partitions, presets
from interest_tasks.ingest.sources import GUEST, KINDS, LOGS
from interest_tasks.settings.logs import Source
from interest_tasks.storage.database import Connection, query

log = logging.getLogger(__name__)

MAX_QUERY_CHARACTERS = 2_000
MAX_ID_BYTES = 500
MAX_ITEM_ID_BYTES = 2_000
"""An item's id may be a URL."""
_NEEDED_IDS = {"ad_id": "no ad id", "item_id": "no item id"}
_NAMES_SHOWN = 8
_EMPTY_QUERY = "empty query"
_EARLIEST = datetime(1990, 1, 1)


@contextmanager
def checked(
    con: Connection,
    file: SourceFile,
    name: str,
    source: Source,
    suppressing: bool = False,
    preview: bool = False,
) -> Iterator[Mapped]:
    """A file whose batches have the source's fields, `line` and `reason`.

    A log's also have `written_ts`, and `unread`, which names an optional number that the row is kept without.
    `con` has the macros of `values`, and if `suppressing`, those of `suppression`.
    """
    day, crowd_ids = partitions.day_of(file), set[str]()
    amounts = money.Amounts(source.decimal_mark, has_numbers=bool(source.preset))
    tally: Counter[str] = Counter()
    others: Counter[str] = Counter()

    def own(texts: pa.Table) -> _Own:
        if name == "events":
            return _of_events(texts, source, amounts)
        return _of_searches(con, texts) if name == "searches" else _of_ads(con, texts)

    def check(texts: pa.Table) -> pa.Table:
        if name == "identities":
            rows = _links(con, texts, source, file.day)
        elif name not in LOGS:
            rows = _catalog(con, texts, name, amounts)
        else:
            rows = _log_rows(con, texts, name, source, own(texts), suppressing, day, crowd_ids)
        if name == "events":
            others.update(event_names.counted(texts["event"].filter(rows["event"].is_null())))
        tally.update(rows=len(rows), empty=pc.sum(pc.equal(rows["reason"], _EMPTY_QUERY)).as_py() or 0)
        return rows

    with mapped(con, file, name, source, preview) as found:
        yield replace(found, batches=map(check, found.batches))
    if found.columns and tally["empty"] > source.max_rejected_share * tally["rows"]:
        raise UserError(
            f"{tally['empty']:,} of its {tally['rows']:,} rows have an empty query. If "
            f"{found.columns['query'][0]} is the wrong column, correct the setting sources.{name}.columns.query. "
            f"If the file holds other events too, pick the searches with the setting sources.{name}.select, in "
            f"place of any columns:\n{select_of(found.table, found.columns)}"
        )
    # If no name is known, the column may be the wrong one, and hold queries or user ids.
    if 0 < others.total() < tally["rows"] and not preview:
        names = ", ".join(f"{event[:40]!r} ({count:,})" for event, count in others.most_common(_NAMES_SHOWN))
        log.info("Other events in %s: %s. To count one, see sources.events.event_names.", file.name, names)
    if found.table.rows and not tally["rows"] and not preview:
        log.warning("%s gives no %s. %s", file.name, name, presets.why_no_rows(name, source))


def settle_time_format(
    con: Connection, files: Sequence[SourceFile], name: str, source: Source, counts: RowCounts
) -> Source:
    """The source, with a `time_format` if the `counts` of a first reading show that it needs one.

    Reads on until some date, such as 13/04, shows which of day and month comes first.
    """
    if counts.reasons.get(times.AMBIGUOUS, 0) <= times.STRAY_SHARE * counts.rows:
        return source
    samples: list[str] = []
    for file in files:
        with checked(con, file, name, source) as found:
            for batch in found.batches:
                con.register("checked", batch)
                samples += [row[0] for row in query(con, "ingest/unclear_dates").fetchall()]
        if proven := times.proven_format(con, samples):
            if source.time_format:
                # The rows that did fit, such as 04/01, were read with day and month swapped.
                raise UserError(
                    f'its dates are like "{proven}", but sources.{name}.time_format is '
                    f'"{source.time_format}". Correct the file or the setting.'
                )
            return source.model_copy(update={"time_format": proven})
    if source.time_format:
        return source
    raise UserError(
        "its dates are ambiguous: 03/04 may be 3 April or March 4. Give their format in the setting "
        f'sources.{name}.time_format, such as "%d/%m/%Y %H:%M" or "%m/%d/%Y %H:%M:%S".'
    )


class _Own(NamedTuple):
    """What is particular to one kind of log."""

    typed: dict[str, pa.ChunkedArray]
    faults: list[tuple[pa.ChunkedArray, str]]
    numbers: list[str]
    """The optional fields that a row is kept without, if they cannot be read."""


def _log_rows(
    con: Connection,
    texts: pa.Table,
    name: str,
    source: Source,
    own: _Own,
    suppressing: bool,
    day: date | None,
    crowd_ids: set[str],
) -> pa.Table:
    fields = KINDS[name].fields
    when = times.in_utc(con, texts["ts"], name, source, day)
    ids = {field: values.ids(con, texts[field]) for field in fields if field.endswith("_id")}
    none = pa.array(np.zeros(len(texts), bool))
    suppressed = none
    if texts["consent"].null_count < len(texts):
        suppressed = values.converted(con, "is_withheld", texts["consent"])
    if suppressing:
        suppressed = pc.or_(suppressed, values.converted(con, "is_suppressed", ids["user_id"]))
    if source.hash_emails:
        ids["user_id"] = values.hashed_if_emails(con, ids["user_id"])
        if suppressing and pc.any(pc.match_substring(texts["user_id"], "@")).as_py():
            suppressed = pc.or_(suppressed, values.converted(con, "is_suppressed", ids["user_id"]))
    typed = ids | {"ts": when["ts"]} | own.typed
    latest = datetime.now(UTC).replace(tzinfo=None) + timedelta(days=2)
    # An ad event that names a search is given that search's user and time later.
    names_a_search = ids["search_id"].is_valid() if KINDS[name].names_a_search else none
    awaits_time = pc.and_(names_a_search, _is_blank(texts["ts"])) if when["ts"].null_count else none
    most_bytes = {field: MAX_ITEM_ID_BYTES if field == "item_id" else MAX_ID_BYTES for field in ids}
    faults = [
        (suppressed, "suppressed"),
        (typed["event"].is_null() if "event" in fields else none, rejects.OTHER_EVENT),
        (pc.and_not(ids["user_id"].is_null(), names_a_search), "no user id"),
        (crowds.rows_of_a_crowd(ids["user_id"], crowd_ids), rejects.CROWD),
        (pc.and_not(when["ts"].is_null(), awaits_time), when["reason"]),
        (pc.less(when["ts"], _EARLIEST), "time before 1990"),
        (pc.greater(when["ts"], latest), "time in the future"),
        *((ids[field].is_null(), reason) for field, reason in _NEEDED_IDS.items() if field in ids),
        *own.faults,
        *(
            (pc.greater(pc.binary_length(one), most_bytes[field]), "id too long")
            for field, one in ids.items()
        ),
        *((values.are_rounded(con, one), "id rounded by a spreadsheet") for one in ids.values()),
    ]
    unread = [(pc.and_not(typed[field].is_null(), _is_blank(texts[field])), field) for field in own.numbers]
    notes = {"reason": _first(faults), "unread": _first([(none, ""), *unread]), "written_ts": when["written"]}
    return pa.table({**{field: typed[field] for field in fields}, "line": texts["line"], **notes})


def _of_searches(con: Connection, texts: pa.Table) -> _Own:
    typed = {
        "query": texts["query"],
        "location": values.ids(con, texts["location"]),
        "page": values.converted(con, "as_number", texts["page"]),
    }
    is_too_long = pc.greater(pc.utf8_length(texts["query"]), MAX_QUERY_CHARACTERS)
    return _Own(typed, [(_is_blank(texts["query"]), _EMPTY_QUERY), (is_too_long, "query too long")], ["page"])


def _of_ads(con: Connection, texts: pa.Table) -> _Own:
    clicked = values.converted(con, "as_flag", texts["clicked"])
    typed = {"position": values.converted(con, "as_number", texts["position"]), "clicked": clicked}
    return _Own(typed, [(clicked.is_null(), "clicked is neither true nor false")], ["position"])


def _of_events(texts: pa.Table, source: Source, amounts: money.Amounts) -> _Own:
    typed, faults = {"event": event_names.kinds(texts["event"], source.event_names)}, []
    numbers = list(money.FIELDS)
    for field in numbers:
        typed[field], is_ambiguous = amounts.read(texts[field])
        faults += [(is_ambiguous, money.AMBIGUOUS), (pc.less(typed[field], 0), "negative, as for a refund")]
    is_purchase = pc.equal(typed["event"], "purchase")
    typed["variant"] = pc.if_else(is_purchase, texts["variant"], None)
    is_nothing = pc.and_(pc.equal(typed["quantity"], 0), pc.equal(typed["value"].fill_null(0), 0))
    faults.append((pc.and_(is_purchase, is_nothing), "a purchase of quantity 0"))
    return _Own(typed, faults, numbers)


def _links(con: Connection, texts: pa.Table, source: Source, day: date | None) -> pa.Table:
    when = times.in_utc(con, texts["linked_at"], "identities", source)
    fields = texts.drop_columns("linked_at").append_column("linked_at", when["ts"])
    con.register(
        "fields", fields.append_column("written_ts", when["written"]).append_column("unclear", when["reason"])
    )
    params = {"hash_emails": source.hash_emails is not False, "day": day, "max_id_bytes": MAX_ID_BYTES}
    return query(
        con, "ingest/check_identities", ambiguous=times.AMBIGUOUS, guest=GUEST, **params
    ).to_arrow_table()


def _catalog(con: Connection, texts: pa.Table, name: str, amounts: money.Amounts) -> pa.Table:
    prices, is_ambiguous = amounts.read(texts["price"])
    con.register("fields", texts.append_column("amount", prices).append_column("is_ambiguous", is_ambiguous))
    con.execute("SET VARIABLE max_id_bytes = $1", [MAX_ID_BYTES])
    con.execute("SET VARIABLE max_item_id_bytes = $1", [MAX_ITEM_ID_BYTES])
    return query(con, f"ingest/check_{name}").to_arrow_table()


def _is_blank(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.or_(pc.ascii_is_space(texts), pc.equal(pc.binary_length(texts), 0)).fill_null(True)


def _first(cases: Sequence[tuple[pa.ChunkedArray, str | pa.ChunkedArray]]) -> pa.ChunkedArray:
    """For each row, the text of the first case that holds. Most hold for no row, and cost nothing."""
    found = pa.nulls(len(cases[0][0]), pa.string())
    for holds, text in reversed(cases):
        if pc.any(holds).as_py():
            found = pc.if_else(holds.fill_null(False), text, found)
    return found
