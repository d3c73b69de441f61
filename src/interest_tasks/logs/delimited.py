"""CSV and its relatives: find the header, then split blocks of lines into columns."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from interest_tasks.settings.logs import Source

DELIMITERS = ",\t;|"
MAX_LINES_A_ROW = 50
_HEADER_SEARCH_LINES = 30


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quoted: bool
    names: list[str]
    skip: int
    """Lines before the first row: the header, and any titles above it."""


def sniff(head: str, source: Source, known: Callable[[Sequence[str]], int]) -> Dialect:
    """The header is the line with the most `known` names, or else the first of the widest."""
    lines = head.split("\n")
    choices = [
        (known(cells), sum(map(bool, cells)), -number, delimiter, cells)
        for number, line in enumerate(lines[:_HEADER_SEARCH_LINES])
        for delimiter in source.delimiter or DELIMITERS
        for cells in [[cell.strip() for cell in _cells(line, delimiter)]]
    ]
    if source.header:
        delimiter = max(
            source.delimiter or DELIMITERS,
            key=lambda one: sum(len(_cells(line, one)) == len(source.header or ()) for line in lines[:1000]),
        )
        names, skip = source.header, 0
    else:
        # One known name proves nothing: "date" may be a title, and "query" somebody's search.
        _, _, negated, delimiter, names = max(
            choices, key=lambda c: (c[0] * (c[0] > 1), c[1] > 1, c[2], c[1])
        )
        skip = 1 - negated
    quoted = source.quoted
    if quoted is None:
        quoted = delimiter != "\t" or _shows_quoting(lines[max(skip - 1, 0) : -1])
    return Dialect(delimiter, quoted, list(names), skip)


def split_clean(block: str, dialect: Dialect) -> list[pa.Array] | None:
    """The columns of a block in which every line is one well-formed row; otherwise None."""
    data = block.encode()
    if dialect.quoted and '"' in block:
        end = f"\\x{{{ord(dialect.delimiter):x}}}\\n"
        well_formed = f'^(?:(?:"(?:[^"\\n]|"")*"|[^" {end}][^{end}]*| +(?:[^" {end}][^{end}]*)?|)[{end}])*$'
        if not pc.match_substring_regex(pa.scalar(block), well_formed).as_py():
            return None
    names = [str(index) for index in range(len(dialect.names))]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.delimiter, quote_char='"' if dialect.quoted else False
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except ValueError:
        return None
    return [column.combine_chunks() for column in table] if len(table) == block.count("\n") else None


def split_rows(lines: list[str], dialect: Dialect) -> Iterator[tuple[int, list[str]]]:
    """Each row's index in `lines`, and its cells. A stray quote mark is text, and swallows no later row."""
    index = 0
    while index < len(lines):
        cells, used = lines[index].split(dialect.delimiter), 1
        if dialect.quoted and '"' in lines[index]:
            cells, used = _quoted_row(lines[index : index + MAX_LINES_A_ROW], dialect) or (cells, used)
        yield index, cells
        index += used


def _quoted_row(lines: list[str], dialect: Dialect) -> tuple[list[str], int] | None:
    ended = (f"{line}\n" for line in lines)
    reader = csv.reader(ended, delimiter=dialect.delimiter, strict=True, skipinitialspace=True)
    try:
        cells = next(reader)
    except csv.Error:
        return None
    width, used = len(dialect.names), reader.line_num
    all_rows = all(line.count(dialect.delimiter) >= width - 1 for line in islice(lines, min(used, 2)))
    return None if used > 1 and (all_rows or len(cells) != width) else (cells, used)


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), [])


def _shows_quoting(lines: list[str]) -> bool:
    """Whether tab-separated lines were written with quoting. If not, a query's quote marks are its own."""
    text = "\n".join(lines)
    fields = re.findall(r'(?:^|(?<=\t))"(?:[^"]|"")*"(?=\t|$)', text, re.MULTILINE)
    if not fields or sum(field.count('"') for field in fields) != text.count('"'):
        return False
    starts_quoted = all(line.startswith('"') for line in lines[:20] if line)
    return starts_quoted or any(re.search('["\t\n]', field[1:-1]) for field in fields)
