"""Turn an open file into the view `checked`: a source's fields, typed, with the reason for any rejection."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial

import duckdb

from interest_tasks.database import Connection, sql
from interest_tasks.errors import UserError
from interest_tasks.logs import times, values
from interest_tasks.logs.columns import count_known, match_columns
from interest_tasks.logs.discovery import SourceFile
from interest_tasks.logs.reading import LINE, RECORD, Table, open_table
from interest_tasks.logs.schema import EVENTS, REQUIRED, create_view, literal
from interest_tasks.settings.logs import Columns, Source

MAX_QUERY_CHARACTERS = 2_000
MAX_ID_CHARACTERS = 500
_ALL_FIELDS = [*Columns.model_fields, "consent"]


@contextmanager
def checked(con: Connection, file: SourceFile, name: str, source: Source) -> Iterator[Table]:
    """Create the view, which can be scanned once. `con` needs the macro `is_suppressed`."""
    with open_table(file, source, partial(count_known, source=name, columns=source.columns)) as table:
        con.register("file_rows", table.stream())
        try:
            _create_views(con, table, name, source)
            yield table
        except (duckdb.DataError, duckdb.ProgrammingError) as error:
            if not source.select:
                raise
            # Only errors about the statement are quoted: those about a value would show the value.
            is_static = isinstance(
                error, duckdb.BinderException | duckdb.ParserException | duckdb.CatalogException
            )
            detail = str(error).split("\n\n")[0] if is_static else f"{type(error).__name__}; TRY() may help"
            raise UserError(f"the setting sources.{name}.select failed: {detail}") from None


def _create_views(con: Connection, table: Table, name: str, source: Source) -> None:
    if not table.names:
        select = f"SELECT {LINE} AS line FROM file_rows"
    elif source.preset:
        select = _preset(con, table, name, source.preset)
    elif source.select:
        create_view(
            con,
            "raw",
            _raw(table, [column for column in table.names if "." not in column or not table.is_json]),
        )
        select = source.select.strip().removesuffix(";")
    else:
        select = _by_columns(table, name, source)
    create_view(con, "selected", select)
    types = {row[0].lower(): row[1] for row in con.execute("DESCRIBE selected").fetchall()}
    if table.names and (missing := [field for field in REQUIRED[name] if field not in types]):
        raise UserError(f"the setting sources.{name}.select gives no column called {missing[0]}.")
    fields = ", ".join(f'{_as_text(field, types.get(field))} AS "{field}"' for field in _ALL_FIELDS)
    line = "line" if "line" in types else "NULL::BIGINT"
    broken = "is_broken" if "is_broken" in types else "false"
    create_view(con, "fields", f"SELECT {fields}, {line} AS line, {broken} AS is_broken FROM selected")
    times.attach(con, source)
    values.attach(con)
    constants = {
        "source": name,
        "latest": datetime.now(UTC).replace(tzinfo=None) + timedelta(days=2),
        "max_query": MAX_QUERY_CHARACTERS,
        "max_id": MAX_ID_CHARACTERS,
        "encoding": source.encoding,
    }
    text = sql("sources/check_events" if name in EVENTS else "sources/check_catalog")
    for key, value in constants.items():
        text = text.replace(f"${key}", literal(value))
    create_view(con, "checked", text)


def _as_text(field: str, kind: str | None) -> str:
    if kind is None:
        return "NULL::VARCHAR"
    if kind in ("DOUBLE", "FLOAT") and field != "ts":
        # Data frames store whole numbers as floats when some are missing.
        return f"regexp_replace(\"{field}\"::VARCHAR, '\\.0$', '')"
    return f"\"{field}\" ->> '$'" if kind == "JSON" else f'"{field}"::VARCHAR'


def _quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _raw(table: Table, names: Sequence[str]) -> str:
    """A SELECT of the named columns, with `line`. A JSON line that does not parse has `is_broken`."""
    if not table.is_json:
        kept = ", ".join(_quote(name) for name in names if name.lower() != "line")
        return f"SELECT {kept}, {LINE} AS line FROM file_rows"
    paths = ", ".join(
        literal("/" + name.replace("~", "~0").replace("/", "~1").replace(".", "/")) for name in names
    )
    columns = ", ".join(f"parts[{index}] AS {_quote(name)}" for index, name in enumerate(names, 1))
    return (
        f"SELECT {columns}, {LINE} AS line, parts IS NULL AS is_broken "
        f"FROM (SELECT {LINE}, TRY(json_extract_string({RECORD}, [{paths}])) AS parts FROM file_rows)"
    )


def _by_columns(table: Table, name: str, source: Source) -> str:
    names = table.names
    matched = match_columns(names, name, source.columns)
    raw = _raw(table, list(dict.fromkeys(column for columns in matched.values() for column in columns)))
    joined = {field: " || ' ' || ".join(map(_quote, columns)) for field, columns in matched.items()}
    fields = ", ".join(f'{value} AS "{field}"' for field, value in joined.items())
    return f"SELECT {fields}, line{', is_broken' if table.is_json else ''} FROM ({raw})"


def _preset(con: Connection, table: Table, name: str, preset: str) -> str:
    raise NotImplementedError
