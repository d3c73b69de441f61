"""An open file of any format: its column names, and its rows as a stream."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from interest_tasks.errors import UserError

MAX_ROW_CHARACTERS = 2_000_000
CUT_SHORT = "it is cut short, damaged or still being written. Deliver it again, whole."
_BROKEN_ROWS_BEFORE_GIVING_UP = 100_000
_BATCH_BYTES = 2**24


class Block(NamedTuple):
    """Whole lines of a text file. Only a file's last block can lack the final line break."""

    first: int
    data: bytes
    lines: int


@dataclass
class Table:
    names: list[str]
    read: Callable[[list[str]], Iterator[pa.RecordBatch]]
    """Yields the named columns, then each row's line."""
    broken: list[tuple[int, str]] = field(default_factory=list)
    """The line and reason of each row that could not be split into columns. Fills as the rows stream."""
    types: dict[str, pa.DataType] = field(default_factory=dict)
    """Of the columns that are not text."""
    groups: set[str] = field(default_factory=set)
    """The names that hold other columns, as `a` holds `a.b`."""
    partitions: set[str] = field(default_factory=set)
    """The names that come from the file's folders."""
    is_open_ended: bool = False
    """Later rows may have columns that are not in `names`."""
    rows: int = 0
    failure: Exception | None = None

    @property
    def outer_names(self) -> list[str]:
        return [name for name in self.names if not any(name.startswith(f"{one}.") for one in self.groups)]

    @property
    def value_names(self) -> list[str]:
        return [name for name in self.names if name not in self.groups]

    def is_text(self, name: str) -> bool:
        return self.types.get(name, pa.string()) == pa.string()

    def derive(self, name: str, needs: list[str], compute: Callable[[pa.RecordBatch], pa.Array]) -> None:
        """Let `read` give one more text column, which is computed from a batch of the columns it `needs`."""
        read, some = self.read, self.names[:1]

        def with_column(names: list[str]) -> Iterator[pa.RecordBatch]:
            if name not in names:
                yield from read(names)
                return
            stored = list(dict.fromkeys([*(one for one in names if one != name), *needs])) or some
            for batch in filter(len, read(stored)):
                named = batch.rename_columns([*stored, ""])
                columns = [compute(named.select(needs)) if one == name else named[one] for one in names]
                yield numbered(columns, batch.columns[-1])

        self.read = with_column

    def stream(self, names: list[str]) -> pa.RecordBatchReader:
        """Can be read once. The columns are called c0, c1 and so on, and `line`."""
        columns = [(f"c{index}", self.types.get(name, pa.string())) for index, name in enumerate(names)]
        schema = pa.schema([*columns, ("line", pa.int64())])
        return pa.RecordBatchReader.from_batches(schema, self._counted(names, schema))

    def _counted(self, names: list[str], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        # An exception would cross DuckDB as text, so it ends the stream and `open_table` raises it.
        try:
            for batch in self.read(names):
                self.rows += len(batch)
                yield batch.rename_columns(schema.names)
                if len(self.broken) > max(_BROKEN_ROWS_BEFORE_GIVING_UP, self.rows):
                    line, reason = self.broken[0]
                    raise UserError(f"most rows cannot be read, starting with line {line}: {reason}.")
        except Exception as error:
            self.failure = error


def gathered(batches: Iterable[pa.RecordBatch], least_bytes: int | None = None) -> Iterator[pa.RecordBatch]:
    """Batches large enough that each step's fixed cost is small. Empty ones are left out."""
    waiting, size = [], 0
    for batch in filter(len, batches):
        waiting.append(batch)
        size += batch.nbytes
        if size >= (least_bytes or _BATCH_BYTES):
            yield pa.concat_batches(waiting) if len(waiting) > 1 else batch
            waiting, size = [], 0
    if waiting:
        yield pa.concat_batches(waiting) if len(waiting) > 1 else waiting[0]


def numbered(columns: Sequence[pa.Array], lines: int | pa.Array) -> pa.RecordBatch:
    """A batch with each row's line, given as the first row's or as all of them."""
    if isinstance(lines, int):
        lines = pa.array(np.arange(lines, lines + len(columns[0]), dtype=np.int64))
    return pa.record_batch([*columns, lines], names=[str(index) for index in range(len(columns) + 1)])
