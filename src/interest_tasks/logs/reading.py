"""Stream a CSV, TSV, JSON Lines or Parquet file as Arrow batches that know each row's line."""

import json
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from fsspec.utils import infer_compression

from interest_tasks.errors import UserError
from interest_tasks.logs import delimited
from interest_tasks.logs.discovery import SourceFile
from interest_tasks.settings.logs import Source

MAX_ROW_CHARACTERS = 2_000_000
LINE = "_line"
RECORD = "_record"
"""The one data column of a JSON file: each line's text."""

_BLOCK = 1_000_000
_BROKEN_ROWS_BEFORE_GIVING_UP = 100_000
_DAMAGED = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowInvalid, OSError)
CUT_SHORT = "it is cut short, damaged or still being written. Deliver it again, whole."


@dataclass
class Table:
    """An open file. The counts fill as `batches` is consumed."""

    names: list[str]
    schema: pa.Schema
    batches: Iterator[pa.RecordBatch] = field(default_factory=lambda: iter(()))
    rows: int = 0
    broken: list[tuple[int, str]] = field(default_factory=list)
    """The line and reason of each row that could not be split into columns."""
    failure: BaseException | None = None

    @property
    def is_json(self) -> bool:
        return RECORD in self.schema.names

    def stream(self) -> pa.RecordBatchReader:
        return pa.RecordBatchReader.from_batches(self.schema, self._counted())

    def _counted(self) -> Iterator[pa.RecordBatch]:
        # An exception would cross DuckDB as text, so it ends the stream and `open_table` raises it.
        try:
            for batch in self.batches:
                self.rows += len(batch)
                yield batch
                if len(self.broken) > max(_BROKEN_ROWS_BEFORE_GIVING_UP, self.rows):
                    line, reason = self.broken[0]
                    raise UserError(f"most rows cannot be read, from line {line} ({reason}).")
        except Exception as error:
            self.failure = error


@contextmanager
def open_table(file: SourceFile, source: Source, known: Callable[[Sequence[str]], int]) -> Iterator[Table]:
    """Open a file by its content. `known` counts the column names that the source could use."""
    compression = infer_compression(file.path)
    with ExitStack() as stack:
        with _explained(source):
            binary = stack.enter_context(file.fs.open(file.path, "rb", compression=compression))
            magic = binary.read(4)
            if magic == b"PAR1":
                table = _parquet(binary)
            elif magic.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
                raise UserError("it is a workbook or an archive. Save it as CSV, or give it its true suffix.")
            else:
                encoding = "utf-8-sig" if source.encoding == "utf-8" else source.encoding
                text = file.fs.open(
                    file.path, "rt", compression=compression, encoding=encoding, errors="replace"
                )
                table = _text(stack.enter_context(text), source, known)
        yield table
        with _explained(source):
            if table.failure:
                raise table.failure


@contextmanager
def _explained(source: Source) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise UserError(f"it is not {source.encoding} text. Correct its source's `encoding`.") from None
    except _DAMAGED as error:
        if getattr(error, "errno", None):
            raise
        raise UserError(CUT_SHORT) from None


def _parquet(binary: IO[bytes]) -> Table:
    file = pq.ParquetFile(binary, pre_buffer=False)
    schema = file.schema_arrow.remove_metadata().append(pa.field(LINE, pa.int64()))
    table = Table(file.schema_arrow.names, schema)
    table.batches = (
        pa.record_batch([*batch.columns, pa.array(np.arange(len(batch)) + table.rows + 1)], schema=schema)
        for batch in file.iter_batches(16_384, use_threads=False)
    )
    return table


def _text(text: IO[str], source: Source, known: Callable[[Sequence[str]], int]) -> Table:
    head = _block(text)
    if "\0" in head[:100]:
        raise UserError(
            f"it is not {source.encoding} text. Save it as UTF-8, or set its source's `encoding`, "
            'such as "utf-16".'
        )
    if not head.strip():
        return Table([], pa.schema([(LINE, pa.int64())]))
    if head.lstrip().startswith("[") and head.lstrip()[1:].lstrip().startswith(("{", "]")):
        raise UserError("it is one JSON array. Save it as JSON Lines, as `jq -c '.[]'` does.")
    if head.lstrip().startswith("{"):
        table = Table(_json_names(head), pa.schema([(RECORD, pa.string()), (LINE, pa.int64())]))
        table.batches = _json_batches(table, _blocks(head, text))
        return table
    dialect = delimited.sniff(head, source, known)
    names = [name or f"column{index + 1}" for index, name in enumerate(dialect.names)]
    table = Table(names, pa.schema([*((name, pa.string()) for name in names), (LINE, pa.int64())]))
    rest = "".join(head.split("\n", dialect.skip)[dialect.skip :])
    table.batches = _delimited_batches(table, _blocks(rest, text), dialect)
    return table


def _block(text: IO[str]) -> str:
    """About a megabyte of whole lines, not ending inside quote marks."""
    block = text.read(_BLOCK)
    inside = False
    for extra in range(delimited.MAX_LINES_A_ROW):
        line = text.readline(MAX_ROW_CHARACTERS)
        if len(line) == MAX_ROW_CHARACTERS:
            raise UserError(f"it has a row of over {MAX_ROW_CHARACTERS:,} characters, which is the limit.")
        block += line
        added = line if extra else block
        inside ^= '"' in added and added.count('"') % 2 == 1
        if not inside:
            break
    return block


def _blocks(block: str, text: IO[str]) -> Iterator[str]:
    block = block or _block(text)
    while block:
        yield block
        block = _block(text)


def _json_names(head: str) -> list[str]:
    """The keys seen near the start, nested ones as `a.b`."""
    names: dict[str, None] = {}

    def add(value: Any, prefix: str) -> None:
        for key, inner in value.items() if isinstance(value, dict) else ():
            names[prefix + key] = None
            add(inner, f"{prefix}{key}.")

    for line in head.split("\n"):
        with suppress(ValueError, RecursionError):
            add(json.loads(line), "")
    if not names:
        raise UserError("its lines are not JSON objects. Save it as JSON Lines: one whole object a line.")
    return list(names)


def _json_batches(table: Table, blocks: Iterator[str]) -> Iterator[pa.RecordBatch]:
    first = 1
    for block in blocks:
        lines = pc.split_pattern(pa.array([block.removesuffix("\n")]), "\n").flatten()
        if not block.endswith("\n") and (last := lines[-1].as_py().strip()):
            try:
                json.loads(last)
            except ValueError:
                raise UserError(CUT_SHORT) from None
        batch = pa.record_batch([lines, pa.array(np.arange(len(lines)) + first)], schema=table.schema)
        yield batch.filter(pc.match_substring_regex(lines, r"\S"))
        first += len(lines)


def _delimited_batches(
    table: Table, blocks: Iterator[str], dialect: delimited.Dialect
) -> Iterator[pa.RecordBatch]:
    first = dialect.skip + 1
    for block in blocks:
        ended = block if block.endswith("\n") else f"{block}\n"
        columns = delimited.split_clean(ended, dialect)
        if columns and _holds_only_data(columns, dialect):
            count = len(columns[0])
            yield pa.record_batch([*columns, pa.array(np.arange(count) + first)], schema=table.schema)
        else:
            count = ended.count("\n")
            yield _untidy_batch(table, block, first, dialect)
        first += count


def _holds_only_data(columns: list[pa.Array], dialect: delimited.Dialect) -> bool:
    """False if some row may be empty, or the header again."""
    suspect = pc.is_in(columns[0], pa.array(["", dialect.names[0], f"\ufeff{dialect.names[0]}"]))
    for column, name in zip(columns[1:], dialect.names[1:], strict=True):
        if not suspect.true_count:
            break
        suspect = pc.and_(suspect, pc.is_in(column, pa.array(["", name])))
    return not suspect.true_count


def _untidy_batch(table: Table, block: str, first: int, dialect: delimited.Dialect) -> pa.RecordBatch:
    width, rows, numbers = len(dialect.names), [], []
    lines = block.split("\n")
    for index, cells in delimited.split_rows(lines, dialect):
        if not "".join(cells).strip() or [cell.strip(" \ufeff") for cell in cells] == dialect.names:
            continue
        open_quote = dialect.quoted and any(cell.startswith('"') and cell.count('"') == 1 for cell in cells)
        if index == len(lines) - 1 and (len(cells) < width or (open_quote and lines[-1].count('"') % 2)):
            raise UserError(CUT_SHORT)
        if any(cells[width:]):
            table.broken.append((first + index, "more fields than the header"))
        else:
            rows.append((cells + [""] * width)[:width])
            numbers.append(first + index)
    columns = [pa.array([row[index] for row in rows], pa.string()) for index in range(width)]
    return pa.record_batch([*columns, pa.array(numbers, pa.int64())], schema=table.schema)
