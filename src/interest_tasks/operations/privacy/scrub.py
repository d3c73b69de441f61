"""Take rows out of the workspace's per-user files, in place.

Paths, manifests and row order stay as they are, so plans that are running remain valid. Every file under
`data/` is looked at, listed by a manifest or not: replaced and crashed commits hold people's rows too.
"""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from interest_tasks import threads
from interest_tasks.errors import UserError
from interest_tasks.storage import database, scratch
from interest_tasks.storage.workspace import ERASURE_MARK, MARK_TRUSTED_SECONDS, Workspace

log = logging.getLogger(__name__)

_BATCH = 500_000
LINK_IDS = ("user_id", "key", "person_id", "email")
"""In a file of links, which is one with a `person_id`, each of these columns names someone."""


@dataclass(frozen=True)
class Rule:
    """Which rows go."""

    columns: tuple[str, ...]
    """What `matches` reads, where a file has it. A file without `user_id` is never touched."""
    matches: Callable[[pa.RecordBatch], pa.Array]
    spared: tuple[str, ...] = ()
    """Key prefixes to leave alone."""
    within: tuple[str, ...] = ()
    """The only key prefixes to look at. By default, all."""
    leaves: Callable[[str, pa.Table], pa.Table] | None = None
    """Given a file's path and its rows that go, the rows to put in their place."""


@dataclass(frozen=True)
class Found:
    rows: int
    users: pa.Array
    """Only those that no other file of this pass has reported, so that memory does not grow with the files."""


def one_of(users: pa.Array, wanted: pa.Array) -> pa.Array:
    """`is_in`, for a `wanted` of any length: it hashes the batch's users, and never the whole list."""
    present = users.unique().cast(wanted.type)
    return pc.is_in(users, wanted.filter(pc.is_in(wanted, present)))


def find(ws: Workspace, rule: Rule) -> list[Found]:
    """What `remove` would take out of each file."""
    return [found for found in _visit(ws, rule, _paths(ws, rule), rewrite=False) if found and found.rows]


def remove(ws: Workspace, rule: Rule) -> list[Found]:
    """Go over the files until a pass finds nothing, since tasks may be making new ones from the old.

    Each pass first changes the erasure mark, which restarts every running commit. So once a pass is clean,
    whatever is still running has read only clean files. Hold the `erasure` lock: two rewrites of one file
    would undo each other.
    """
    scratch.sweep()
    removed: list[Found] = []
    clean: set[str] = set()
    torn: set[str] = set()
    _change_mark(ws)
    noticed_by = time.monotonic() + (0 if ws.is_local else MARK_TRUSTED_SECONDS)
    while True:
        paths = [path for path in _paths(ws, rule) if path not in clean]
        results = dict(zip(paths, _visit(ws, rule, paths, rewrite=True), strict=True))
        dirty = [found for found in results.values() if found and found.rows]
        unreadable = {path for path, found in results.items() if found is None}
        removed += dirty
        clean |= results.keys() - unreadable
        log.info("Looked at %d files, and rewrote %d", len(paths), len(dirty))
        # A file that was half written both before and after the mark changed belongs to no live commit.
        damaged = _delete_unlisted(ws, unreadable & torn)
        if not dirty and unreadable <= torn:
            break
        torn = unreadable
        _change_mark(ws)
    time.sleep(max(0, noticed_by - time.monotonic()))
    if damaged:
        raise UserError(
            f"{ws.location}/{damaged[0]} is damaged, so its rows cannot be checked. All readable files are "
            "done. Restore or delete it, and run this again."
        )
    return removed


def _change_mark(ws: Workspace) -> None:
    ws.write(ERASURE_MARK, secrets.token_hex(8).encode())


def _paths(ws: Workspace, rule: Rule) -> list[str]:
    """Parquet files, and the drafts of a rewrite that was killed."""
    paths = ws.paths("data")
    spared = tuple(f"data/{prefix}/" for prefix in rule.spared)
    within = tuple(f"data/{prefix}/" for prefix in rule.within) or "data/"
    wanted = (path for path in paths if path.startswith(within) and not path.startswith(spared))
    return [path for path in wanted if path.endswith((".parquet", ".tmp"))]


def _visit(ws: Workspace, rule: Rule, paths: list[str], rewrite: bool) -> list[Found | None]:
    """What each file held, or None where it is not whole."""
    met = [pa.array([], pa.string())]
    turn = threading.Lock()

    def newly_met(users: pa.Array) -> pa.Array:
        with turn:
            met.append(users.filter(pc.invert(one_of(users, pa.chunked_array(met)))))
            return met[-1]

    def visit(path: str) -> Found | None:
        opener = pa.OSFile if ws.is_local else ws.fs.open
        with suppress(FileNotFoundError), opener(f"{ws.root}/{path}", "rb") as source:
            try:
                file = pq.ParquetFile(source)
            except pa.ArrowInvalid:
                return None
            doomed, users = _search(file, rule)
            if rewrite and len(users):
                with scratch.folder() as folder:
                    _write_without(file, doomed, folder / "kept", rule.leaves and partial(rule.leaves, path))
                    ws.put(path, folder / "kept")
                _change_mark(ws)  # A task that was reading this file may fail, and must see why.
            return Found(int(doomed.sum()), newly_met(users) if len(users) else users)
        return Found(0, pa.array([]))  # Pruned since it was listed.

    return threads.each(visit, paths, min(threads.FEW, threads.affordable(ws.settings.task_memory)))


def _search(file: pq.ParquetFile, rule: Rule) -> tuple[np.ndarray, pa.Array]:
    """A flag for each row that goes, and the users of those rows."""
    flags, users = [np.zeros(0, bool)], [pa.array([], pa.string())]
    if "user_id" in file.schema_arrow.names:
        columns = [name for name in rule.columns if name in file.schema_arrow.names]
        for batch in file.iter_batches(_BATCH, columns=columns, use_threads=False):
            matched = rule.matches(batch).fill_null(False)
            flags.append(matched.to_numpy(zero_copy_only=False))
            for name in (
                (name for name in columns if name in LINK_IDS) if "person_id" in columns else ["user_id"]
            ):
                users.append(batch[name].filter(matched).cast(pa.string()).unique().drop_null())
    return np.concatenate(flags), pa.chunked_array(users).unique()


def _write_without(
    file: pq.ParquetFile, doomed: np.ndarray, target: Path, leaves: Callable[[pa.Table], pa.Table] | None
) -> None:
    """The file less some rows, in the same row groups, so that shards still skip each other's."""
    start = 0
    with database.parquet_writer(target, file.schema_arrow, statistics=True) as writer:
        for group in range(file.num_row_groups):
            table = file.read_row_group(group, use_threads=False)
            gone, start = doomed[start : start + len(table)], start + len(table)
            left = [leaves(table.filter(gone))] if leaves and gone.any() else []
            if kept := pa.concat_tables([table.filter(~gone), *left]):
                columns = [_compacted(column) for column in kept.columns]
                writer.write_table(pa.table(columns, schema=file.schema_arrow), row_group_size=len(table))


def _compacted(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A filtered dictionary column still holds the values that no row uses, and they would be written."""
    if not pa.types.is_dictionary(column.type):
        return column
    return pc.dictionary_encode(column.cast(column.type.value_type)).cast(column.type)


def _delete_unlisted(ws: Workspace, paths: set[str]) -> list[str]:
    """Delete those of the files that no manifest lists, and return the others."""
    listed = {path for manifest in ws.manifests() for path in manifest.paths} if paths else set()
    ws.delete(*(paths - listed))
    return sorted(paths & listed)
