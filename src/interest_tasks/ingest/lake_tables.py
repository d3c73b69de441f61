"""Refuse to read a Delta, Iceberg or Hudi table as plain files, which include deleted and rewritten rows."""

import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

import fsspec

from interest_tasks import threads
from interest_tasks.errors import UserError

_MARK = re.compile(
    r"(?P<folder>.*?)/(?:(?P<Delta>_delta_log)|(?P<Hudi>\.hoodie)"
    r"|metadata/(?P<Iceberg>(?:v\d+|\d+-[^/]+)(?:\.gz)?\.metadata\.json(?:\.gz)?))(?:/|$)"
)
_TEXT = re.compile(r"\.(csv|tsv|txt|jsonl|ndjson|json|log)(\.(gz|bz2|xz|zst|zip))?$", re.IGNORECASE)


def refuse(fs: fsspec.AbstractFileSystem, matches: Iterable[str], listed: list[str]) -> None:
    """Look for a table's mark among the `listed` paths, and in the folders above a source's `matches`."""
    # These tables keep no rows in text files, so most sources need no more requests.
    above = {folder for path in matches if not _TEXT.search(path) for folder in _folders_above(path)}
    beside = threads.each(partial(_names, fs), sorted(above), threads.FEW)
    for path in (*listed, *(name for names in beside for name in names)):
        mark = _MARK.match(path)
        if mark and mark["Delta"]:
            raise UserError(
                f"{mark['folder']} is a table in the Delta format, whose files also hold rows that were deleted "
                "or changed. Give that folder itself as the source's path, so that it is read through its log."
            )
        if mark:
            raise UserError(
                f"{mark['folder']} is a table in the {mark.lastgroup} format, which is not read: its files "
                "also hold rows that were deleted or changed. Export the table's current rows as Parquet or "
                "CSV to another folder, and give that as the source."
            )


def _folders_above(path: str) -> Iterable[str]:
    while (path := posixpath.dirname(path)).strip("/"):
        yield path


def _names(fs: fsspec.AbstractFileSystem, folder: str) -> list[str]:
    """What is in a folder and in its `metadata`. An account may not be allowed to list those above its own."""
    names = []
    with suppress(OSError):
        names += fs.ls(folder, detail=False)
        if f"{folder}/metadata" in (name.rstrip("/") for name in names):
            names += fs.ls(f"{folder}/metadata", detail=False)
    return names
