"""Turn a file into the view `checked`: a source's fields, typed, with the reason for any refusal."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial

import duckdb

from interest_tasks.database import Connection, query, sql
from interest_tasks.errors import UserError
from interest_tasks.logs import presets, times, values
from interest_tasks.logs.columns import count_known, match_columns, plain
from interest_tasks.logs.discovery import SourceFile
from interest_tasks.logs.reading import open_table
from interest_tasks.logs.schema import EVENTS, FIELDS, REQUIRED, literal, view_select
from interest_tasks.logs.table import Table
from interest_tasks.settings.logs import Columns, Source
from interest_tasks.workspace import Facts

MAX_QUERY_CHARACTERS = 2_000
MAX_ID_BYTES = 500
_ALL_FIELDS = [*Columns.model_fields, "consent"]
_ABOUT_THE_STATEMENT = (duckdb.BinderException, duckdb.ParserException, duckdb.CatalogException)


@dataclass(frozen=True)
class Mapped:
    table: Table
    columns: dict[str, list[str]]
    """The file's column for each field. Empty for a preset or a SELECT."""


@contextmanager
def checked(con: Connection, file: SourceFile, name: str, source: Source) -> Iterator[Mapped]:
    """Create the view, which can be scanned once. `con` needs the macro `is_suppressed`."""
    with open_table(file, name, source, partial(_count_known, name, source)) as table:
        try:
            values.attach(con)
            columns = _create_fields(con, table, name, source)
            times.attach(con, name, source)
            latest = datetime.now(UTC).replace(tzinfo=None) + timedelta(days=2)
            limits = {"latest": latest, "max_query": MAX_QUERY_CHARACTERS, "max_id": MAX_ID_BYTES}
            check = "sources/check_events" if name in EVENTS else "sources/check_catalog"
            view_select(con, "checked", _bound(check, source=name, **limits))
            yield Mapped(table, columns)
        except (duckdb.DataError, duckdb.ProgrammingError) as error:
            # Only an error about the statement is quoted: one about a value would show the value.
            if source.select and isinstance(error, _ABOUT_THE_STATEMENT):
                detail = " ".join(str(error).split("\n\n")[0].split())
                raise UserError(f"the setting sources.{name}.select is wrong. {detail}") from None
            advice = (
                f"Wrap what can fail in sources.{name}.select in TRY()."
                if source.select
                else "Check its columns."
            )
            raise UserError(f"a value could not be converted ({type(error).__name__}). {advice}") from None


def settle_time_format(
    con: Connection, files: Sequence[SourceFile], name: str, source: Source, counts: Facts
) -> Source:
    """The source, with a `time_format` if the `counts` of a first reading show that it needs one.

    Reads on until some date, such as 13/04, shows which of day and month comes first.
    """
    if counts["reasons"].get(times.AMBIGUOUS, 0) <= times.STRAY_SHARE * counts["rows"]:
        return source
    samples: list[str] = []
    for file in files:
        with checked(con, file, name, source):
            samples += [row[0] for row in query(con, "sources/unclear_dates").fetchall()]
        if found := times.proven_format(con, samples):
            if source.time_format:
                # The rows that did fit, such as 04/01, were read with day and month swapped.
                raise UserError(
                    f'its dates are like "{found}", but sources.{name}.time_format is '
                    f'"{source.time_format}". Correct the file or the setting.'
                )
            return source.model_copy(update={"time_format": found})
    if source.time_format:
        return source
    raise UserError(
        "its dates are ambiguous: 03/04 may be 3 April or March 4. Give their format in the setting "
        f'sources.{name}.time_format, such as "%d/%m/%Y %H:%M" or "%m/%d/%Y %H:%M:%S".'
    )


def _bound(name: str, **params: object) -> str:
    """A SQL file with its parameters written in, as a view needs."""
    text = sql(name)
    for key, value in params.items():
        text = text.replace(f"${key}", literal(value))
    return text


def _count_known(name: str, source: Source, names: Sequence[str]) -> int:
    if source.preset:
        return len(set(map(plain, names)) & set(map(plain, presets.COLUMNS[source.preset])))
    return count_known(names, name, source.columns)


def _create_fields(con: Connection, table: Table, name: str, source: Source) -> dict[str, list[str]]:
    """Create the view `fields`: every field of any source as text, and `line`."""
    columns: dict[str, list[str]] = {}
    if not table.names:
        select = "SELECT NULL::BIGINT AS line LIMIT 0"
    elif source.preset:
        select = _by_preset(con, table, name, source.preset)
    elif source.select:
        outer = {column: [column] for column in table.outer_names if column.lower() != "line"}
        _create_raw(con, table, outer, as_text=False)
        select = source.select.strip().removesuffix(";")
    else:
        _refuse_known_export(table, name, source)
        columns = match_columns(table.value_names, name, source.columns, table.is_open_ended)
        _create_raw(con, table, columns)
        select = "FROM raw"
    view_select(con, "selected", select)
    types = _types(con, "selected")
    if table.names and (missing := [field for field in REQUIRED[name] if field not in types]):
        raise UserError(f"the setting sources.{name}.select gives no column called {missing[0]}.")
    own = {field: kind for field, kind in types.items() if field in (*FIELDS[name], "consent")}
    fields = ", ".join(f'{_as_text(field, own.get(field))} AS "{field}"' for field in _ALL_FIELDS)
    view_select(
        con,
        "fields",
        f"SELECT {fields}, {'line' if 'line' in types else 'NULL'}::BIGINT AS line FROM selected",
    )
    return columns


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
    return _bound(f"sources/presets/{preset}", source=name)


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


def _as_text(column: str, kind: str | None) -> str:
    """SQL for a column as the text that a CSV export would hold."""
    if kind is None:
        return "NULL::VARCHAR"
    value = f'"{column}"'
    if kind == "JSON":
        return f"({value} ->> '$')"
    if kind == "BLOB":  # Hive and Impala do not mark their strings as text.
        return f"coalesce(try(decode({value})), {value}::VARCHAR)"
    if kind.endswith("]") or kind.startswith(("STRUCT", "MAP")):
        return f"to_json({value})::VARCHAR"
    if kind.startswith("DECIMAL"):
        return rf"regexp_replace({value}::VARCHAR, '\.0+$', '')"
    return f"{value}::VARCHAR"
