"""Find a source's fields in a file: by their columns' names, by a preset or by the user's own SELECT."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial

import duckdb
import pyarrow as pa

from interest_tasks.errors import UserError
from interest_tasks.ingest.discovery import SourceFile
from interest_tasks.ingest.fields import consent, money
from interest_tasks.ingest.fields.columns import count_known, holder, match_columns, plain
from interest_tasks.ingest.formats.presets import PRESETS
from interest_tasks.ingest.formats.reading import open_table
from interest_tasks.ingest.formats.table import Table, gathered
from interest_tasks.ingest.sources import KINDS
from interest_tasks.settings.logs import Columns, Source
from interest_tasks.storage.database import Connection, sql
from interest_tasks.storage.scans import literal, literals, quoted, view_select, with_inputs

_ALL_FIELDS = [*Columns.model_fields, "consent"]
_PREVIEW_BYTES = 2**12
_SELECTED_ROWS = 4_096
_SELECTED_CATALOG_ROWS = 32
_LONGEST_EVENT_FIELD = 2_001
"""Any longer is rejected all the same, so it is cut to this before a batch of them is gathered."""
_ABOUT_THE_STATEMENT = (duckdb.BinderException, duckdb.ParserException, duckdb.CatalogException)
_ABOUT_THE_MACHINE = ("Out of Memory Error", "IO Error", "INTERRUPT Error")


@dataclass(frozen=True)
class Mapped:
    table: Table
    columns: dict[str, list[str]]
    """The file's column for each field. Empty for a preset or a SELECT."""
    batches: Iterator[pa.Table]
    """No batch is empty."""


@contextmanager
def mapped(
    shared: Connection, file: SourceFile, name: str, source: Source, preview: bool
) -> Iterator[Mapped]:
    """A file whose batches have every field of any source as text, and `line`. A preview's are small.

    `shared` has the macros of `values`, and stays free for other queries while the rows stream.
    """
    with ExitStack() as stack:
        table = stack.enter_context(open_table(file, name, source, partial(_count_known, name, source)))
        con = stack.enter_context(shared.cursor())
        columns: dict[str, list[str]] = {}
        if table.names and not source.preset and not source.select:
            _refuse_known_export(table, name, source)
            columns = match_columns(table, name, source.columns)
        needed = dict(columns)
        if "user_id" in KINDS[name].fields and stack.enter_context(consent.recorded(table, name, source)):
            needed["consent"] = [consent.COLUMN]
        if not table.names:
            batches: Iterable[pa.RecordBatch] = ()
        elif columns and all(_is_stored_as_text(table, own) for own in needed.values()):
            batches = _renamed(table, needed)
        else:
            batches = _selected(con, table, name, source, needed)
        yield Mapped(table, columns, map(_completed, gathered(batches, _PREVIEW_BYTES if preview else None)))


def _is_stored_as_text(table: Table, own: list[str]) -> bool:
    return len(own) == 1 and table.is_text(own[0]) and not holder(own[0], table.value_names)


def _renamed(table: Table, columns: dict[str, list[str]]) -> Iterator[pa.RecordBatch]:
    names = list(dict.fromkeys(own for [own] in columns.values()))
    for batch in table.stream(names):
        fields = {field: batch[names.index(own)] for field, [own] in columns.items()}
        yield pa.record_batch({**fields, "line": batch["line"]})


def _selected(
    con: Connection, table: Table, name: str, source: Source, columns: dict[str, list[str]]
) -> Iterator[pa.RecordBatch]:
    try:
        con.execute(f"SET TimeZone = {literal(source.timezone)}")
        rows = _SELECTED_ROWS if "user_id" in KINDS[name].fields else _SELECTED_CATALOG_ROWS
        yield from con.sql(_select_fields(con, table, name, source, columns)).to_arrow_reader(rows)
    except (duckdb.Error, pa.ArrowException, OSError) as error:
        if str(error).startswith(_ABOUT_THE_MACHINE):  # Arrow hands on DuckDB's errors as text alone.
            raise
        # Only an error about the statement is quoted: one about a value would show the value.
        if source.select and isinstance(error, _ABOUT_THE_STATEMENT):
            detail = " ".join(str(error).split("\n\n")[0].split())
            raise UserError(f"the setting sources.{name}.select is wrong. {detail}") from None
        advice = (
            f"Wrap what can fail in sources.{name}.select in TRY()."
            if source.select
            else "Check its columns."
        )
        raise UserError(f"a value could not be converted. {advice}") from None


def _completed(found: pa.RecordBatch) -> pa.Table:
    nothing = dict.fromkeys(_ALL_FIELDS, pa.nulls(len(found), pa.string()))
    return pa.table(nothing | dict(zip(found.column_names, found.columns, strict=True)))


def _count_known(name: str, source: Source, names: Sequence[str]) -> int:
    if source.preset:
        return len(set(map(plain, names)) & set(map(plain, PRESETS[source.preset].columns)))
    return count_known(names, name, source.columns)


def _select_fields(
    con: Connection, table: Table, name: str, source: Source, columns: dict[str, list[str]]
) -> str:
    """A SELECT of the source's fields as text, and `line`."""
    if source.preset:
        select = _by_preset(con, table, name, source, source.preset, columns)
    elif source.select:
        outer = {column: [column] for column in table.outer_names if column.lower() != "line"}
        # A SELECT need not know how the file records consent: it never sees the rows that have none.
        allowed = {consent.COLUMN: columns["consent"]} if columns else {}
        _create_raw(con, table, outer | allowed, as_text=False)
        select = source.select.strip().removesuffix(";")
    else:
        _create_raw(con, table, columns)
        select = "FROM raw"
    view_select(con, "selected", select)
    types = _types(con, "selected")
    if missing := [field for field in KINDS[name].needs("search_id" in types) if field not in types]:
        raise UserError(f"the setting sources.{name}.select gives no column called {missing[0]}.")
    own = (field for field in (*KINDS[name].fields, "consent") if field in types)
    texts = {field: _as_text(field, types[field], field in money.FIELDS) for field in own}
    if "user_id" in KINDS[name].fields:
        texts = {field: f"left({text}, {_LONGEST_EVENT_FIELD})" for field, text in texts.items()}
    fields = ", ".join(f'{text} AS "{field}"' for field, text in texts.items())
    return f"SELECT {fields}, {'line' if 'line' in types else 'NULL'}::BIGINT AS line FROM selected"


def _refuse_known_export(table: Table, name: str, source: Source) -> None:
    for preset, known in PRESETS.items():
        if source.columns == Columns() and set(map(plain, known.known_by)) <= set(map(plain, table.names)):
            raise UserError(
                f'it looks like a {preset} export. Set sources.{name}.preset to "{preset}" '
                f"(init --preset {preset}), or else name its columns in sources.{name}.columns."
            )


def _by_preset(
    con: Connection, table: Table, name: str, source: Source, preset: str, columns: dict[str, list[str]]
) -> str:
    marks = PRESETS[preset].needs_one_of + (PRESETS[preset].links_known_by if name == "identities" else ())
    present = {plain(column): column for column in table.outer_names}
    if present.keys().isdisjoint(map(plain, marks)):
        raise UserError(
            f"it has no column {marks[0]}, so it is not a {preset} export. "
            f"Correct or remove the setting sources.{name}.preset."
        )
    fallback = {column: column if table.is_open_ended else None for column in PRESETS[preset].columns}
    found = {column: present.get(plain(column), otherwise) for column, otherwise in fallback.items()}
    cells = {column: [own] if own else [] for column, own in found.items()}
    _create_raw(con, table, {**cells, "consent": [], **columns})
    # A view takes no parameters.
    categories = literals(consent.advertising_categories(source))
    select = sql(f"ingest/presets/{preset}")
    if name in ("events", "items"):
        select = with_inputs(sql(f"ingest/presets/{preset}_events"), preset_rows=select)
    if name == "identities":
        select = with_inputs(sql(f"ingest/presets/{preset}_identities"), preset_rows=select)
    if name == "items":
        select = with_inputs(sql("ingest/presets/items"), preset_events=select)
    return select.replace("$source", literal(name)).replace("$advertising", categories)


def _create_raw(con: Connection, table: Table, columns: dict[str, list[str]], as_text: bool = True) -> None:
    """Create the view `raw`: each key of `columns` from the file's columns that it lists, and `line`.

    If `consent.COLUMN` is among the keys, it is left out of the view, and so are the rows without consent.
    """
    holders = {one: holder(one, table.value_names) or one for own in columns.values() for one in own}
    names = list(dict.fromkeys(holders.values()))
    con.register("file_rows", table.stream(names))
    types = _types(con, "file_rows")

    def value(column: str, is_amount: bool = False) -> str:
        stored = f"c{names.index(holders[column])}"
        if column == holders[column]:
            return _as_text(stored, types[stored], is_amount) if as_text else stored
        pointer = "/" + column.removeprefix(f"{holders[column]}.").replace(".", "/")
        return f"try({_as_text(stored, types[stored])} ->> {literal(pointer)})"

    def cell(alias: str, own: list[str]) -> str:
        values = [value(column, alias in money.FIELDS) for column in own]
        return f"date_and_time({', '.join(values)})" if len(own) == 2 else next(iter(values), "NULL::VARCHAR")

    shown = [
        f"{cell(alias, own)} AS {quoted(alias)}" for alias, own in columns.items() if alias != consent.COLUMN
    ]
    where = f"WHERE {value(consent.COLUMN)} IS DISTINCT FROM 'false'" if consent.COLUMN in columns else ""
    view_select(con, "raw", f"SELECT {', '.join(shown)}, line FROM file_rows {where}")


def select_of(table: Table, columns: dict[str, list[str]]) -> str:
    """A SELECT that a user could write in place of these columns, which leaves out rows with no query."""

    def value(column: str) -> str:
        outer = holder(column, table.outer_names)
        if not outer:
            return quoted(column)
        path = "$" + "".join(f".{quoted(key)}" for key in column.removeprefix(f"{outer}.").split("."))
        return f"({quoted(outer)}::JSON ->> {literal(path)})"

    fields = {
        field: " || ' ' || ".join(map(value, own))
        for field, own in columns.items()
        if field in KINDS["searches"].required or own[0] in table.names
    }
    listed = ", ".join(f"{text} AS {field}" for field, text in fields.items())
    return f"SELECT {listed}, line FROM raw WHERE {fields['query']} <> ''"


def _types(con: Connection, view: str) -> dict[str, str]:
    relation = con.view(view)
    return {column.lower(): str(kind) for column, kind in zip(relation.columns, relation.types, strict=True)}


def _as_text(column: str, kind: str, is_amount: bool = False) -> str:
    """SQL for a column as the text that a CSV export would hold."""
    value = f'"{column}"'
    if kind == "TIMESTAMP WITH TIME ZONE":  # Far quicker without the calendar of time zones.
        return f"try(make_timestamp(epoch_us({value})))::VARCHAR || 'Z'"
    if kind == "JSON":
        return f"({value} ->> '$')"
    if kind == "BLOB":  # Hive and Impala do not mark their strings as text.
        return f"coalesce(try(decode({value})), {value}::VARCHAR)"
    if kind.endswith("]") or kind.startswith(("STRUCT", "MAP")):
        return f"to_json({value})::VARCHAR"
    if is_amount and kind.startswith(("DECIMAL", "DOUBLE", "FLOAT")):
        # With an exponent, 1.299 cannot be taken for 1299.
        return f"regexp_replace({value}::VARCHAR, '^[^e]*$', '\\0e0')"
    if kind.startswith("DECIMAL"):
        return rf"regexp_replace({value}::VARCHAR, '\.0+$', '')"
    return f"{value}::VARCHAR"
