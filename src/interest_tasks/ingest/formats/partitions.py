"""Hive's partitions: a folder such as `date=2026-03-14` is a column of the files under it."""

from contextlib import suppress
from datetime import date
from functools import partial
from urllib.parse import unquote

import pyarrow as pa

from interest_tasks.ingest.discovery import SourceFile
from interest_tasks.ingest.formats.table import Table

_MISSING = "__HIVE_DEFAULT_PARTITION__"


def add_columns(table: Table, file: SourceFile) -> None:
    """A file's own column outranks a folder of the same name."""
    own = {name.lower() for name in table.names}
    for name, value in _values(file).items():
        if table.names and name.lower() not in own:
            table.derive(name, [], partial(_repeated, None if value == _MISSING else value))
            table.names.append(name)
            table.partitions.add(name)


def day_of(file: SourceFile) -> date | None:
    """The date of a file's rows, where its source's path or its folders state one."""
    values = {name.lower(): value for name, value in _values(file).items()}
    stated = [value for name, value in values.items() if name in ("dt", "ds", "day") or name.endswith("date")]
    stated.append("-".join(values.get(part, "").zfill(2) for part in ("year", "month", "day")))
    days = set()
    for text in stated:
        with suppress(ValueError):
            days.add(date.fromisoformat(text))
    return file.day or (days.pop() if len(days) == 1 else None)


def _values(file: SourceFile) -> dict[str, str]:
    folders = (folder.partition("=") for folder in file.path.split("/")[:-1])
    return {unquote(name): unquote(value) for name, equals, value in folders if name and equals}


def _repeated(value: str | None, rows: pa.RecordBatch) -> pa.Array:
    return pa.repeat(pa.scalar(value, pa.string()), len(rows))
