"""One segment's folder at the destination: what it shows of earlier deliveries, whatever we have on record."""

import json
import logging
import posixpath
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from interest_tasks.audiences.artifacts import RECEIPT
from interest_tasks.audiences.export import files
from interest_tasks.settings.audiences import Format
from interest_tasks.storage.artifacts import fingerprint
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

_NUMBERED = re.compile(r"(\d{6,})-(add|remove)\.\w+")


@dataclass(frozen=True)
class SegmentFolder:
    place: Workspace
    segment_id: str

    def names(self) -> set[str]:
        try:
            paths = self.place.fs.ls(f"{self.place.root}/{self.segment_id}", detail=False)
        except FileNotFoundError:
            return set()
        return {path.rpartition("/")[2] for path in paths}

    def receipt(self) -> dict[str, Any]:
        with suppress(ValueError):
            return json.loads(self.place.read(f"{self.segment_id}/{RECEIPT}") or b"")
        return {}

    def last_number(self) -> int:
        """The highest number that is known to have been used here, or 0."""
        numbers = (int(found[1]) for found in map(_NUMBERED.fullmatch, self.names()) if found)
        return max([self.receipt().get("number", 0), *numbers])

    def formats(self) -> list[Format]:
        """Those in which the whole list is here: one, unless a change of format was cut short."""
        names = self.names()
        return [kind for kind in files.FORMATS if f"members.{kind}" in names]

    def members(self) -> set[str] | None:
        """The whole list, or None if it is gone or damaged."""
        for kind in self.formats():
            content = self.place.read(f"{self.segment_id}/members.{kind}") or b""
            try:
                return set(files.decode_ids(content, kind).drop_null().to_pylist())
            except (pa.ArrowException, OSError, ValueError):
                log.warning("%s/members.%s is damaged, and is written again", self.segment_id, kind)
        return None

    def write(self, name: str, user_ids: pa.ChunkedArray | pa.Array, kind: Format) -> None:
        rows = pa.table({"user_id": user_ids, "segment_id": pa.repeat(self.segment_id, len(user_ids))})
        self.place.write(f"{self.segment_id}/{name}.{kind}", files.encode(rows, kind))

    def write_members(self, user_ids: pa.ChunkedArray, kind: Format) -> None:
        self.write("members", user_ids, kind)
        others = (f"{self.segment_id}/members.{other}" for other in self.formats() if other != kind)
        self.place.delete(*others)

    def write_receipt(self, ws: Workspace, number: int) -> None:
        receipt = {"number": number, "sender": _sender(ws, self.place)}
        if receipt != self.receipt():
            self.place.write_json(f"{self.segment_id}/{RECEIPT}", receipt)

    def close(self, number: int) -> None:
        """Give a delivery that was cut short, and that we have no record of, an empty `add` file.

        Consumers wait for that file, and would never get to the next number.
        """
        names = self.names()
        for kind in files.FORMATS:
            if f"{number:06d}-remove.{kind}" in names and f"{number:06d}-add.{kind}" not in names:
                self.write(f"{number:06d}-add", pa.array([], pa.string()), kind)


def sent_from(ws: Workspace, place: Workspace) -> list[str]:
    """The segments at a destination that this workspace sent. Other workspaces may export there too."""
    try:
        entries = place.fs.ls(place.root, detail=True)
    except FileNotFoundError:
        return []
    found = []
    folders = (entry["name"].rstrip("/") for entry in entries if entry["type"] != "file")
    for name in (folder.rpartition("/")[2] for folder in folders):
        # What we may not read, such as `lost+found`, is someone else's.
        with suppress(PermissionError, NotADirectoryError):
            if SegmentFolder(place, name).receipt().get("sender") == _sender(ws, place):
                found.append(name)
    return found


def _sender(ws: Workspace, place: Workspace) -> str:
    """Identifies a workspace to a destination. It stays the same after a restore, or a move of both together."""
    searches = ws.settings.sources.searches
    return fingerprint(
        [posixpath.relpath(f"/{ws.location}", f"/{place.location}"), searches and searches.path]
    )
