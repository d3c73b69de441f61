"""Tables as CSV, Parquet or JSON Lines, and the places outside the workspace that they go to."""

import posixpath
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import get_args

import fsspec
import pyarrow as pa

from interest_tasks.errors import UserError
from interest_tasks.settings.audiences import Format
from interest_tasks.storage import database
from interest_tasks.storage.workspace import Workspace

FORMATS: tuple[Format, ...] = get_args(Format)

# A spreadsheet runs a cell that starts with = + - or @. A negative or base64 id calls nothing, and must
# reach the ad server unchanged.
_AS_TEXT = r"""
SELECT CASE
    WHEN regexp_matches(COLUMNS(*)::VARCHAR, '^\s*[=+\-@]')
        AND NOT regexp_full_match(COLUMNS(*)::VARCHAR, '[+\-][\w+/=.\-]*')
    THEN '''' || COLUMNS(*) ELSE COLUMNS(*)::VARCHAR
END AS '\0' FROM cells
"""


def encode(table: pa.Table, kind: Format) -> bytes:
    with database.connect() as con, tempfile.TemporaryDirectory(prefix="interest-tasks-") as scratch:
        con.register("cells", table)
        target = str(Path(scratch, "table"))
        if kind == "parquet":
            con.table("cells").write_parquet(target)
        elif kind == "csv":
            con.sql(_AS_TEXT).write_csv(target, header=True)
        else:
            lines = con.sql("SELECT to_json(cells) FROM cells")
            lines.write_csv(target, header=False, quotechar="", escapechar="")
        return Path(target).read_bytes()


def write(ws: Workspace, table: pa.Table, target: str) -> None:
    """Write a table to a file outside the workspace, in the format that its name ends with."""
    folder, name = posixpath.split(target)
    for kind in FORMATS:
        if name.lower().endswith(f".{kind}"):
            return outside(ws, folder or ".").write(name, encode(table, kind))
    raise UserError(f"Cannot tell the format of {name}. End its name with .csv, .parquet or .jsonl.")


def outside(ws: Workspace, location: str) -> Workspace:
    """A folder to `write` to atomically. It may not be in the workspace, where erasure would not look."""
    try:
        fs, root = fsspec.core.url_to_fs(location, use_listings_cache=False)
    except (ImportError, ValueError) as error:
        raise UserError(f"Cannot open {location}: {error}") from None
    folder = replace(ws, fs=fs, root=root.rstrip("/") or "/")
    if f"{_real(folder)}/".startswith(f"{_real(ws)}/"):
        raise UserError(f"{location} is inside the workspace. Export to a folder outside it.")
    return folder


def destination(ws: Workspace) -> Workspace:
    """Where saved audiences are exported."""
    location = ws.settings.audiences.export_to
    if not location:
        raise UserError(
            "Saved audiences have nowhere to go. In interest-tasks.toml, under [audiences], "
            'set export_to to a folder or URL outside the workspace, such as "../exports".'
        )
    if "://" not in location and not location.startswith(("/", "~")):
        location = ws.fs.unstrip_protocol(posixpath.normpath(f"{ws.root}/{location}"))
    return outside(ws, location)


def _real(folder: Workspace) -> str:
    return str(Path(folder.root).resolve()) if folder.is_local else folder.location
