"""Rows sorted into named parts, in memory while they are few and otherwise in scratch files."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from interest_tasks.ingest.formats.table import gathered

MOST_BYTES = 2**26


class Spool:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.schemas: dict[str, pa.Schema] = {}
        self.waiting: dict[str, list[pa.RecordBatch]] = defaultdict(list)
        self.size = 0

    def add(self, part: str, rows: pa.Table) -> None:
        if len(rows):
            self.schemas[part] = rows.schema
            self.waiting[part] += rows.to_batches()
            self.size += rows.nbytes
        if self.size > MOST_BYTES:
            self._spill()

    def read(self, part: str) -> pa.RecordBatchReader:
        return pa.RecordBatchReader.from_batches(self.schemas[part], gathered(self._batches(part)))

    def _spill(self) -> None:
        # Files are opened in turn, as there can be more parts than a process may have open.
        for part, batches in self.waiting.items():
            with (self.scratch / part).open("ab") as file:
                if not file.tell():
                    file.write(self.schemas[part].serialize())
                file.writelines(batch.serialize() for batch in gathered(batches))
        self.waiting.clear()
        self.size = 0

    def _batches(self, part: str) -> Iterator[pa.RecordBatch]:
        if (self.scratch / part).exists():
            with pa.OSFile(str(self.scratch / part)) as file:
                yield from pa.ipc.open_stream(file)
        yield from self.waiting.get(part, ())
