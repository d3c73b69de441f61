"""Tables as CSV, Parquet or JSON Lines, and the places outside the workspace that they go to."""

import posixpath
import re
from dataclasses import replace
from pathlib import Path
from typing import get_args

import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet as pq

from interest_tasks.audiences.artifacts import RECEIPT
from interest_tasks.errors import UserError
from interest_tasks.ingest import listing
from interest_tasks.ingest.id_lists import FORMULA, unguarded
from interest_tasks.ingest.sources import configured
from interest_tasks.settings.audiences import Destination, Format
from interest_tasks.storage import database, scratch
from interest_tasks.storage.folder import locate, workspace_connection
from interest_tasks.storage.workspace import Workspace

FORMATS: tuple[Format, ...] = get_args(Format)

_NOWHERE = (
    "Saved audiences have nowhere to go. In interest-tasks.toml, under [audiences], "
    'set export_to to a folder or URL outside the workspace, such as "../exports", or name a destination.'
)
_NUMBER = r"[+\-][\d.]+(e[+\-]?\d+)?"
_ID = r"[+\-][\w+/=.\-]*"
"""A negative or base64 id starts like a formula but can run nothing, and must reach the ad server unchanged."""


def _format_of(name: str) -> Format:
    """The format that a file's name ends with."""
    for kind in FORMATS:
        if name.lower().endswith(f".{kind}"):
            return kind
    raise UserError(f"Cannot tell the format of {name}. End its name with .csv, .parquet or .jsonl.")


def _stream(rows: duckdb.DuckDBPyRelation, path: str, kind: Format) -> None:
    """Write rows to a file on this machine, without holding them all in memory."""
    if kind == "parquet":
        rows.write_parquet(path)
    elif kind == "csv":
        cells = (_as_text(position, name) for position, name in enumerate(rows.columns, 1))
        rows.select(*cells).write_csv(path, header=True)
    else:
        lines = rows.set_alias("exported_row").select("to_json(exported_row)")
        lines.write_csv(path, header=False, quotechar="", escapechar="")


def _as_text(position: int, name: str) -> duckdb.Expression:
    """A column with a `'` before each formula. Its name gets one too: a PIVOT makes names of users' text."""
    cell, harmless = f"#{position}::VARCHAR", _ID if name.endswith("_id") else _NUMBER
    is_formula = f"regexp_matches({cell}, $$^{FORMULA}$$) AND NOT regexp_full_match({cell}, '{harmless}')"
    guarded = duckdb.SQLExpression(f"CASE WHEN {is_formula} THEN '''' || {cell} ELSE {cell} END")
    return guarded.alias(f"'{name}" if re.match(FORMULA, name) else name)


def encode(table: pa.Table, kind: Format) -> bytes:
    with database.connect() as con, scratch.folder() as folder:
        _stream(con.from_arrow(table), str(folder / "rows"), kind)
        return (folder / "rows").read_bytes()


def decode_ids(content: bytes, kind: Format, column: str = "user_id") -> pa.ChunkedArray:
    """The column of ids in what `encode` gave, exactly."""
    source, schema = pa.BufferReader(content), pa.schema({column: pa.string()})
    if kind == "parquet":
        return pq.ParquetFile(source).read([column]).cast(schema)[0]
    if kind == "csv":
        parsing = pyarrow.csv.ParseOptions(newlines_in_values=True)
        converting = pyarrow.csv.ConvertOptions(column_types=schema, include_columns=schema.names)
        return unguarded(pyarrow.csv.read_csv(source, None, parsing, converting)[0])
    fields = pyarrow.json.ParseOptions(explicit_schema=schema)
    return (pyarrow.json.read_json(source, parse_options=fields) if content else schema.empty_table())[0]


def write(ws: Workspace, table: pa.Table, target: str) -> None:
    """Write a table to a file outside the workspace, in the format that its name ends with."""
    folder, name = posixpath.split(target)
    place = outside(ws, folder or ".", ws.settings.audiences.export_connection)
    _refuse_overwriting(ws, place, name)
    place.write(name, encode(table, _format_of(name)))


def write_rows(ws: Workspace, rows: duckdb.DuckDBPyRelation, target: Path) -> None:
    """Write a query's rows, however many, to a file on this machine, in the format that its name ends with."""
    fs, root = locate(target.absolute().parent)
    place = replace(ws, fs=fs, root=root or "/")
    _refuse_overwriting(ws, place, target.name)
    with scratch.folder() as folder:
        _stream(rows, str(folder / "rows"), _format_of(target.name))
        place.put(target.name, folder / "rows")


def _refuse_overwriting(ws: Workspace, place: Workspace, name: str) -> None:
    """A file may be written over, unless it is one of the logs or of a segment's exports."""
    if not place.fs.exists(f"{place.root}/{name}"):
        return
    target = replace(place, root=f"{place.root}/{name}")
    if place.fs.exists(f"{place.root}/{RECEIPT}") and re.match(r"(members|\d+-(add|remove))\.", name):
        raise UserError(f"{target.location} is part of a saved audience's export. Choose another name.")
    for source, settings in configured(ws).items():
        found = listing.files(ws.location, settings) or ()
        if _real(target) in (_real(replace(ws, fs=file.fs, root=file.path)) for file in found):
            raise UserError(f"{target.location} is a file of sources.{source}.path. Choose another name.")


def outside(ws: Workspace, location: str, connection: str | None = None) -> Workspace:
    """A folder to `write` to atomically. It may not be in the workspace, where erasure would not look."""
    fs, root = locate(location, connection)
    folder = replace(ws, fs=fs, root=root or "/")
    if f"{_real(folder)}/".startswith(f"{_real(ws)}/"):
        raise UserError(f"{location} is inside the workspace. Export to a folder outside it.")
    return folder


def destination(ws: Workspace, export_to: str | None = None) -> Workspace:
    """The folder that `export_to` names, or would with this value."""
    location = export_to or ws.settings.audiences.export_to
    if not location:
        raise UserError(_NOWHERE)
    return folder_of(ws, ws.settings.audiences.folder(location, "csv"))


def require_destination(ws: Workspace) -> None:
    if not ws.settings.audiences.every_destination:
        raise UserError(_NOWHERE)


def folder_of(ws: Workspace, to: Destination) -> Workspace:
    if is_relative(to.path):
        beside = ws.fs.unstrip_protocol(posixpath.normpath(f"{ws.root}/{to.path}"))
        return outside(ws, beside, to.connection or workspace_connection())
    return outside(ws, to.path, to.connection)


def is_relative(location: str) -> bool:
    return "://" not in location and not location.startswith(("/", "~"))


def _real(folder: Workspace) -> str:
    return str(Path(folder.root).resolve()) if folder.is_local else folder.location
