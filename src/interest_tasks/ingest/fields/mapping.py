"""Find a source's fields in a file: by their columns' names, by a preset or by the user's own SELECT."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import duckdb
import pyarrow as pa

from interest_tasks.errors import UserError
from interest_tasks.ingest import presets
from interest_tasks.ingest.discovery import SourceFile
from interest_tasks.ingest.fields.columns import count_known, match_columns, plain
from interest_tasks.ingest.formats.reading import open_table
from interest_tasks.ingest.formats.table import Table, gathered
from interest_tasks.ingest.schema import FIELDS, REQUIRED, literal, view_select
from interest_tasks.settings.logs import Columns, Source
from interest_tasks.storage.database import Connection, sql

_ALL_FIELDS = [*Columns.model_fields, "consent"]
_ABOUT_THE_STATEMENT = (duckdb.BinderException, duckdb.ParserException, duckdb.CatalogException)
_ABOUT_THE_MACHINE = ("Out of Memory Error", "IO Error", "INTERRUPT Error")


@dataclass(frozen=True)
class Mapped:
    table: Table
    columns: dict[str, list[str]]
    """The file's column for each field. Empty for a preset or a SELECT."""
    batches: Iterator[pa.Table]
    """None is empty."""


@contextmanager
def mapped(
    shared: Connection, file: SourceFile, name: str, source: Source, preview: bool
) -> Iterator[Mapped]:
    """A file whose batches have every field of any source as text, and `line`. A preview's are small.

    `shared` has the macros of `values`, and stays free for other queries while the rows stream.
    """
    with open_table(file, name, source, partial(_count_known, name, source)) as table, shared.cursor() as con:
        columns: dict[str, list[str]] = {}
        if table.names and not source.preset and not source.select:
            _refuse_known_export(table, name, source)
            columns = match_columns(table.value_names, name, source.columns, table.is_open_ended)
        if not table.names:
            batches: Iterable[pa.RecordBatch] = ()
        elif columns and all(len(own) == 1 and table.is_text(own[0]) for own in columns.values()):
            batches = _renamed(table, columns)
        else:
            batches = _selected(con, table, name, source, columns)
        yield Mapped(table, columns, map(_completed, filter(len, batches) if preview else gathered(batches)))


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
        yield from con.sql(_select_fields(con, table, name, source, columns)).to_arrow_reader(4096)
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
        return len(set(map(plain, names)) & set(map(plain, presets.COLUMNS[source.preset])))
    return count_known(names, name, source.columns)


def _select_fields(
    con: Connection, table: Table, name: str, source: Source, columns: dict[str, list[str]]
) -> str:
    """A SELECT of the source's fields as text, and `line`."""
    if source.preset:
        select = _by_preset(con, table, name, source.preset)
    elif source.select:
        outer = {column: [column] for column in table.outer_names if column.lower() != "line"}
        _create_raw(con, table, outer, as_text=False)
        select = source.select.strip().removesuffix(";")
    else:
        _create_raw(con, table, columns)
        select = "FROM raw"
    view_select(con, "selected", select)
    types = _types(con, "selected")
    if missing := [field for field in REQUIRED[name] if field not in types]:
        raise UserError(f"the setting sources.{name}.select gives no column called {missing[0]}.")
    own = (field for field in (*FIELDS[name], "consent") if field in types)
    fields = ", ".join(f'{_as_text(field, types[field])} AS "{field}"' for field in own)
    return f"SELECT {fields}, {'line' if 'line' in types else 'NULL'}::BIGINT AS line FROM selected"


def _refuse_known_export(table: Table, name: str, source: Source) -> None:
    for preset, signature in presets.SIGNATURES.items():
        if source.columns == Columns() and set(map(plain, signature)) <= set(map(plain, table.names)):
            raise UserError(
                f'it looks like a {preset} export. Set sources.{name}.preset to "{preset}" '
                f"(init --preset {preset}), or else name its columns in sources.{name}.columns."
            )


def _by_preset(con: Connection, table: Table, name: str, preset: str) -> str:
    present = {plain(column): column for column in table.outer_names}
    if present.keys().isdisjoint(map(plain, presets.MARKS[preset])):
        raise UserError(
            f"it has no column {presets.MARKS[preset][0]}, so it is not a {preset} export. "
            f"Correct or remove the setting sources.{name}.preset."
        )
    fallback = {column: column if table.is_open_ended else None for column in presets.COLUMNS[preset]}
    found = {column: present.get(plain(column), otherwise) for column, otherwise in fallback.items()}
    _create_raw(con, table, {column: [own] if own else [] for column, own in found.items()})
    return sql(f"sources/presets/{preset}").replace("$source", literal(name))  # A view takes no parameters.


def _create_raw(con: Connection, table: Table, columns: dict[str, list[str]], as_text: bool = True) -> None:
    """Create the view `raw`: each key of `columns` from the file's columns that it lists, and `line`."""
    names = list(dict.fromkeys(column for own in columns.values() for column in own))
    con.register("file_rows", table.stream(names))
    types = _types(con, "file_rows")

    def cell(own: list[str]) -> str:
        found = [f"c{names.index(column)}" for column in own]
        values = [_as_text(column, types[column]) for column in found] if as_text else found
        return f"date_and_time({', '.join(values)})" if len(own) == 2 else next(iter(values), "NULL::VARCHAR")

    cells = (cell(own) + ' AS "' + alias.replace('"', '""') + '"' for alias, own in columns.items())
    view_select(con, "raw", f"SELECT {', '.join(cells)}, line FROM file_rows")


def _types(con: Connection, view: str) -> dict[str, str]:
    relation = con.view(view)
    return {column.lower(): str(kind) for column, kind in zip(relation.columns, relation.types, strict=True)}


def _as_text(column: str, kind: str) -> str:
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
    if kind.startswith("DECIMAL"):
        return rf"regexp_replace({value}::VARCHAR, '\.0+$', '')"
    return f"{value}::VARCHAR"
