"""Google Ad Manager's batch upload: one file a delivery, at the top of the network's upload bucket.

Ad Manager takes in whatever is put there, so nothing else is, and a segment cannot be read back.
"""

import hashlib

import pyarrow as pa

from interest_tasks.audiences.define import choices
from interest_tasks.audiences.export import files
from interest_tasks.audiences.export.destinations.interface import Adapter, Parcel
from interest_tasks.settings.audiences import Destination
from interest_tasks.storage.workspace import Workspace

ROWS_A_FILE = 5_000_000
"""With ids of 150 characters, a PPID's most, that is under the limit of 1 GB."""


class AdManager(Adapter):
    def __init__(self, ws: Workspace, to: Destination) -> None:
        super().__init__(ws, to)
        self.place = files.folder_of(ws, to)

    def segments(self) -> list[str]:
        return []

    def held(self, segment_id: str) -> None:
        choices.require_list_id("This destination", segment_id)

    def send(self, segment_id: str, parcel: Parcel) -> None:
        rows = pa.concat_tables([_rows(parcel.removed, segment_id, 1), _rows(parcel.added, segment_id, 0)])
        for start in range(0, len(rows), ROWS_A_FILE):
            # Under our own header, `encode` leaves an id that starts with + or - as it is.
            encoded = files.encode(rows.slice(start, ROWS_A_FILE), "csv")
            content = self.to.identifier.encode() + encoded.removeprefix(b"user_id")
            # A restored workspace uses a number again, and must not write over a file that is waiting.
            digest = hashlib.sha256(content).hexdigest()[:8]
            self.place.write(f"{segment_id}-{parcel.number:06d}-{digest}.csv", content)


def _rows(ids: pa.ChunkedArray, list_id: str, delete: int) -> pa.Table:
    """It is the header `process_consent` that declares consent. Its cells stay empty."""
    return pa.table(
        {
            "user_id": ids,
            "list_id": pa.repeat(list_id, len(ids)),
            "delete": pa.repeat(delete, len(ids)),
            "process_consent": pa.nulls(len(ids), pa.string()),
        }
    )
