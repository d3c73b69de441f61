"""The one place that composes SQL text: what a file in `sql/` cannot say, such as a list of files to read."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from interest_tasks.storage.database import Connection

_NOT_TEXT = {
    "ts": "TIMESTAMP",
    "clicked_at": "TIMESTAMP",
    "linked_at": "TIMESTAMP",
    "open_on": "DATE",
    "day": "DATE",
    **dict.fromkeys(("value", "price", "quantity", "order_total"), "DOUBLE"),
    "page": "INTEGER",
    "position": "INTEGER",
    "bucket": "SMALLINT",
    "key_bucket": "SMALLINT",
    "is_device": "BOOLEAN",
    "session_id": "BIGINT",
    "line": "BIGINT",
    "clicked": "BOOLEAN",
    "all_day": "BOOLEAN",
}


def literal(value: object) -> str:
    """A value as SQL text, for views, which cannot take bound parameters."""
    return "'" + str(value).replace("'", "''") + "'"


def literals(values: Iterable[object]) -> str:
    """A list of values as SQL text."""
    return f"[{', '.join(map(literal, values))}]"


def quoted(column: str) -> str:
    return '"' + column.replace('"', '""') + '"'


def scan(urls: Sequence[str], columns: Sequence[str]) -> str:
    """A SELECT of these columns from Parquet files. With no file, it has their types and no rows."""
    if not urls:
        nulls = ", ".join(f'NULL::{_NOT_TEXT.get(name, "VARCHAR")} AS "{name}"' for name in columns)
        return f"SELECT * FROM (SELECT {nulls} LIMIT 0)"
    return f"SELECT {', '.join(map(quoted, columns))} FROM read_parquet({literals(urls)}, hive_partitioning = false)"


def scan_outside(files: Mapping[str, Sequence[tuple[str, str]]], columns: Sequence[str]) -> str:
    """`scan`, less the rows whose `ts` is in one of their file's spans."""
    selects = [scan([url for url, spans in files.items() if not spans], columns)]
    for url in filter(files.get, files):
        outside = (f"ts NOT BETWEEN {literal(first)} AND {literal(last)}" for first, last in files[url])
        selects.append(f"{scan([url], columns)} WHERE {' AND '.join(outside)}")
    return " UNION ALL ".join(selects)


def scan_days(urls: Mapping[date, str], columns: Sequence[str]) -> str:
    """`scan` of one file a day, with the file's `day`."""
    if not urls:
        return scan([], (*columns, "day"))
    rows = scan(list(urls.values()), (*columns, "file_index"))
    return f"SELECT * EXCLUDE (file_index), ({literals(urls)}::DATE[])[file_index::INTEGER + 1] AS day FROM ({rows})"


def pick(columns: Iterable[str], select: str) -> str:
    """A SELECT of only these columns of another."""
    return f"SELECT {', '.join(map(quoted, columns))} FROM ({select})"


def with_inputs(select: str, **inputs: str) -> str:
    """A SELECT that reads these other SELECTs by their names. Each use of one is filtered and run apart."""
    named = ", ".join(f"{name} AS NOT MATERIALIZED ({text}\n)" for name, text in inputs.items())
    return f"WITH {named} SELECT * FROM ({select}\n)"


def view_select(con: "Connection", name: str, select: str) -> None:
    """Name a SELECT that is given as text. `database.create_view` does so for a SQL file."""
    con.execute(f"CREATE OR REPLACE VIEW {name} AS {select}")


def tagged(column: str, urls: dict[str, list[str]]) -> str:
    """A SELECT of several groups of Parquet files, with each group's name in a first column."""
    return " UNION ALL BY NAME ".join(
        f"SELECT {literal(name)} AS {column}, * FROM read_parquet({literals(files)}, hive_partitioning = false)"
        for name, files in urls.items()
    )
