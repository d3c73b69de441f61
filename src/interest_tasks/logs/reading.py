"""Stream a CSV, TSV, JSON Lines or Parquet file as Arrow batches that know each row's line."""

import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq
from fsspec.utils import infer_compression

from interest_tasks.errors import UserError
from interest_tasks.logs import delimited, json_lines, presets
from interest_tasks.logs.discovery import SourceFile
from interest_tasks.logs.table import CUT_SHORT, MAX_ROW_CHARACTERS, Block, Table, numbered
from interest_tasks.settings.logs import Source

_BLOCK_CHARACTERS = 1_000_000
_UNDECODED = re.compile("[\udc80-\udcff]")
_JSON_START = re.compile(r'(?:(?:#|//|`).*\n\s*)*(?:\{\s*["}]|\[\s*[{\]])')
_NOT_TEXT = "not text in the stated encoding"
_MAX_UNDECODED_SHARE = 0.001
"""Any log has the odd bad byte. More than this is a file in another encoding."""
_DAMAGED = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowInvalid, OSError)


@contextmanager
def open_table(file: SourceFile, source: Source, known: Callable[[Sequence[str]], int]) -> Iterator[Table]:
    """Open a file by its content. `known` counts the column names that the source could use."""
    opened = partial(file.fs.open, file.path, compression=infer_compression(file.path))
    with ExitStack() as stack:
        with _explained(source):
            with opened("rb") as binary:
                magic = binary.read(4)
            if magic == b"PAR1":
                table = _parquet(stack.enter_context(opened("rb")))
            elif magic.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
                raise UserError("it is a workbook or an archive. Save it as CSV, or give it its true suffix.")
            else:
                encoding = "utf-8-sig" if source.encoding == "utf-8" else source.encoding
                text = stack.enter_context(opened("rt", encoding=encoding, errors="surrogateescape"))
                table = _text(text, source, known)
        yield table
        with _explained(source):
            if table.failure:
                raise table.failure
            if sum(reason == _NOT_TEXT for _, reason in table.broken) > _MAX_UNDECODED_SHARE * table.rows:
                raise UnicodeError


@contextmanager
def _explained(source: Source) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise UserError(
            f"it is not {source.encoding} text. Save it as UTF-8, or give its source the setting `encoding`, "
            'such as "cp1252" or "utf-16".'
        ) from None
    except _DAMAGED as error:
        if getattr(error, "errno", None):
            raise
        raise UserError(CUT_SHORT) from None


def _parquet(binary: IO[bytes]) -> Table:
    file = pq.ParquetFile(binary, pre_buffer=False)

    def read(names: list[str]) -> Iterator[pa.RecordBatch]:
        first = 1
        for batch in file.iter_batches(16_384, columns=names, use_threads=False):
            yield numbered([batch[name] for name in names], first)
            first += len(batch)

    return Table(file.schema_arrow.names, read, types={field.name: field.type for field in file.schema_arrow})


def _text(text: IO[str], source: Source, known: Callable[[Sequence[str]], int]) -> Table:
    head = _block(text)
    start = head.lstrip()
    if head.count("\0", 0, 100) > 0.25 * len(head[:100]):  # UTF-16 is half NULs.
        raise UnicodeError
    if not start:
        return Table([], lambda names: iter(()))
    broken: list[tuple[int, str]] = []
    blocks = _blocks(head, text, broken)
    if _JSON_START.match(start):
        table = json_lines.open_json(head, blocks, broken)
    else:
        table = delimited.open_delimited(
            delimited.sniff(head, presets.for_head(source, head), known), blocks, broken
        )
    "".join(table.names).encode()  # Raises for a header in another encoding.
    return table


def _block(text: IO[str]) -> str:
    """About a megabyte of whole lines, not ending inside quote marks."""
    block = text.read(_BLOCK_CHARACTERS)
    inside = '"' in block and block.count('"') % 2 == 1
    for _ in range(delimited.MAX_LINES_A_ROW):
        line = text.readline(MAX_ROW_CHARACTERS)
        if len(line) == MAX_ROW_CHARACTERS:
            raise UserError(
                f"it has a line of over {MAX_ROW_CHARACTERS:,} characters, which is the limit. "
                "Save it with one row a line."
            )
        block += line
        inside ^= line.count('"') % 2 == 1
        if not inside:
            break
    return block


def _blocks(block: str, text: IO[str], broken: list[tuple[int, str]]) -> Iterator[Block]:
    first = 1
    while block:
        try:
            data = block.encode()
        except UnicodeEncodeError:
            lines = block.split("\n")
            for index, line in enumerate(lines):
                if _UNDECODED.search(line):
                    broken.append((first + index, _NOT_TEXT))
                    lines[index] = ""
            data = "\n".join(lines).encode()
        found = Block(first, data, data.count(b"\n"))
        yield found
        first += found.lines
        block = _block(text)
