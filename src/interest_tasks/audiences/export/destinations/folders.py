"""A folder for each segment, with the whole list and numbered additions and removals."""

import json
import logging
import re
from contextlib import suppress
from typing import Any

import pyarrow as pa

from interest_tasks.audiences.artifacts import RECEIPT
from interest_tasks.audiences.export import files
from interest_tasks.audiences.export.destinations.interface import Adapter, Held, Parcel, sender
from interest_tasks.settings.audiences import Destination, Format
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

_NUMBERED = re.compile(r"(\d{6,})-(add|remove)\.\w+")


class Folders(Adapter):
    in_sequence = True
    column = "user_id"

    def __init__(self, ws: Workspace, to: Destination) -> None:
        super().__init__(ws, to)
        self.place = files.folder_of(ws, to)
        self.sender = sender(ws, self.place.location)

    def segments(self) -> list[str]:
        try:
            entries = self.place.fs.ls(self.place.root, detail=True)
        except FileNotFoundError:
            return []
        found = []
        folders = (entry["name"].rstrip("/") for entry in entries if entry["type"] != "file")
        for name in (folder.rpartition("/")[2] for folder in folders):
            # What we may not read, such as `lost+found`, is someone else's.
            with suppress(PermissionError, NotADirectoryError):
                if self._receipt(name).get("sender") == self.sender:
                    found.append(name)
        return found

    def held(self, segment_id: str) -> Held:
        numbers = [int(found[1]) for found in map(_NUMBERED.fullmatch, self._names(segment_id)) if found]
        last, kinds = max([self._receipt(segment_id).get("number", 0), *numbers]), self.formats(segment_id)
        return Held(self._members(segment_id, kinds), last, in_form=kinds == [self.to.format])

    def send(self, segment_id: str, parcel: Parcel) -> None:
        """The `add` file goes last: once a consumer can apply the delivery, the folder shows that it was made."""
        kind = self.to.format
        self._write(segment_id, f"{parcel.number:06d}-remove", parcel.removed, kind)
        if parcel.members is not None:
            self.confirm(segment_id, parcel.number)
            self._write(segment_id, "members", parcel.members, kind)
            others = (other for other in self.formats(segment_id) if other != kind)
            self.place.delete(*(f"{segment_id}/members.{other}" for other in others))
        self._write(segment_id, f"{parcel.number:06d}-add", parcel.added, kind)

    def confirm(self, segment_id: str, number: int) -> None:
        receipt = {"number": number, "sender": self.sender}
        if receipt != self._receipt(segment_id):
            self.place.write_json(f"{segment_id}/{RECEIPT}", receipt)

    def pass_over(self, segment_id: str, number: int) -> None:
        """Give it an empty `add` file if it has none. Consumers wait for that, and would never get further."""
        names = self._names(segment_id)
        for kind in files.FORMATS:
            if f"{number:06d}-remove.{kind}" in names and f"{number:06d}-add.{kind}" not in names:
                self._write(segment_id, f"{number:06d}-add", pa.array([], pa.string()), kind)

    def formats(self, segment_id: str) -> list[Format]:
        """Those in which the whole list is here: one, unless a change of format was cut short."""
        names = self._names(segment_id)
        return [kind for kind in files.FORMATS if f"members.{kind}" in names]

    def _rows(self, segment_id: str, ids: pa.ChunkedArray | pa.Array) -> pa.Table:
        return pa.table({self.column: ids, "segment_id": pa.repeat(segment_id, len(ids))})

    def _write(self, segment_id: str, name: str, ids: pa.ChunkedArray | pa.Array, kind: Format) -> None:
        self.place.write(f"{segment_id}/{name}.{kind}", files.encode(self._rows(segment_id, ids), kind))

    def _names(self, segment_id: str) -> set[str]:
        try:
            paths = self.place.fs.ls(f"{self.place.root}/{segment_id}", detail=False)
        except FileNotFoundError:
            return set()
        return {path.rpartition("/")[2] for path in paths}

    def _receipt(self, segment_id: str) -> dict[str, Any]:
        with suppress(ValueError):
            return json.loads(self.place.read(f"{segment_id}/{RECEIPT}") or b"")
        return {}

    def _members(self, segment_id: str, kinds: list[Format]) -> set[str] | None:
        for kind in kinds:
            content = self.place.read(f"{segment_id}/members.{kind}") or b""
            try:
                return set(files.decode_ids(content, kind, self.column).drop_null().to_pylist())
            except (pa.ArrowException, OSError, ValueError):
                log.warning("%s/members.%s is damaged, and is written again", segment_id, kind)
        return None


class CustomerMatch(Folders):
    """Google Ads knows a file's columns by their English headers, and takes none of ours."""

    column = "Email"

    def _rows(self, segment_id: str, ids: pa.ChunkedArray | pa.Array) -> pa.Table:
        return pa.table({self.column: ids})
