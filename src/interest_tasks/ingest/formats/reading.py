"""Stream a CSV, TSV, JSON Lines or Parquet file as Arrow batches that know each row's line."""

import gzip
import io
import json
import lzma
import math
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO

import numpy as np
import pyarrow as pa

from interest_tasks.errors import UserError
from interest_tasks.ingest.discovery import SourceFile, TablePart
from interest_tasks.ingest.formats import delimited, json_lines, partitions, presets
from interest_tasks.ingest.formats.compression import unpacked
from interest_tasks.ingest.formats.dialect import sniff
from interest_tasks.ingest.formats.parquet import open_parquet
from interest_tasks.ingest.formats.table import CUT_SHORT, MAX_ROW_CHARACTERS, Block, Table
from interest_tasks.ingest.sources import KINDS
from interest_tasks.settings.logs import Source

_BLOCK_CHARACTERS = 1_000_000
_UNDECODED = re.compile("[\udc80-\udcff]")
_JSON_START = re.compile(r'(?:(?:#|//|`).*\n\s*)*(?:\{\s*["}]|\[\s*[{\]])')
_NOT_TEXT = "not text in the stated encoding"
_MAX_UNDECODED_SHARE = 0.001
"""Any log has the odd bad byte. More than this is a file in another encoding."""
_DAMAGED = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile, pa.ArrowInvalid)


@contextmanager
def open_table(
    file: SourceFile, name: str, source: Source, known: Callable[[Sequence[str]], int]
) -> Iterator[Table]:
    """Open a file by its content. `known` counts the column names that the source could use."""
    if isinstance(file, TablePart):
        yield (table := file.table())
        if table.failure:
            raise table.failure
        return
    with ExitStack() as stack:
        with _explained(name, source):
            with unpacked(file) as binary:
                start = binary.read(262)
            binary = stack.enter_context(unpacked(file))
            if start[257:] == b"ustar" and b"\0" in start:
                raise UserError("it is a tar archive. Unpack it.")
            if start.startswith(b"PAR1"):
                table = open_parquet(binary)
            else:
                # UTF-16, as in a spreadsheet's "Unicode text", shows in the first bytes and outranks the setting.
                marked = json.detect_encoding(start)
                encoding = source.encoding if marked == "utf-8" else marked
                table = _text(io.TextIOWrapper(binary, encoding, "surrogateescape"), name, source, known)
        partitions.add_columns(table, file)
        yield table
        with _explained(name, source):
            if table.failure:
                raise table.failure
            if sum(reason == _NOT_TEXT for _, reason in table.broken) > _MAX_UNDECODED_SHARE * table.rows:
                raise UnicodeError


@contextmanager
def _explained(name: str, source: Source) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise UserError(
            f"it is not {source.encoding} text. Save it as UTF-8, or give its encoding in the setting "
            f"sources.{name}.encoding, such as cp1252 for a Western European spreadsheet's CSV."
        ) from None
    except PermissionError:
        raise UserError("access to it is denied. Let the account that runs interest-tasks read it.") from None
    except _DAMAGED:
        raise UserError(CUT_SHORT) from None
    except OSError as error:
        # Arrow and bz2 report damage as a bare OSError. A disk's or a store's has a number or its own type.
        if error.errno or type(error) is not OSError:
            raise
        raise UserError(CUT_SHORT) from None


def _text(text: IO[str], name: str, source: Source, known: Callable[[Sequence[str]], int]) -> Table:
    head = text.read(_BLOCK_CHARACTERS)
    if not head.strip():
        return Table([], lambda names: iter(()))
    is_json = _JSON_START.match(head.lstrip())
    if is_json and json_lines.is_spread(head):
        table = json_lines.open_spread(head, iter(lambda: text.read(_BLOCK_CHARACTERS), ""))
    else:
        head = _whole_rows(head, text)
        broken: list[tuple[int, str]] = []
        blocks = _blocks(head, text, broken)
        if is_json:
            table = json_lines.open_lines(head, blocks, broken)
        else:
            most = math.inf if source.preset else len(KINDS[name].required)
            dialect = sniff(head, presets.for_head(source, head), known, most)
            table = delimited.open_delimited(dialect, blocks, broken)
    "".join(table.names).encode()  # Raises for a header in another encoding.
    return table


def _whole_rows(block: str, text: IO[str]) -> str:
    """The block, read on to the end of a line that is neither inside quote marks nor escaped."""
    inside = '"' in block and _count(block.encode(errors="replace"), b'"') % 2 == 1
    for _ in range(delimited.MAX_LINES_A_ROW):
        line = text.readline(MAX_ROW_CHARACTERS)
        if len(line) == MAX_ROW_CHARACTERS:
            raise UserError(
                f"it has a line of over {MAX_ROW_CHARACTERS:,} characters, which is the limit. "
                "Save it with one row a line."
            )
        block += line
        inside ^= line.count('"') % 2 == 1
        if not inside and not block.endswith("\\\n"):
            break
    return block


def _count(data: bytes, byte: bytes) -> int:
    """Eight times as quick as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(byte)))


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
        found = Block(first, data, _count(data, b"\n"))
        yield found
        first += found.lines
        block = _whole_rows(text.read(_BLOCK_CHARACTERS), text)
