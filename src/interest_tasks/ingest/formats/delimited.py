"""CSV and its relatives: split blocks of lines into columns."""

import csv
import re
from collections import Counter
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from interest_tasks import threads
from interest_tasks.errors import UserError
from interest_tasks.ingest.formats.dialect import Dialect, unwrapped
from interest_tasks.ingest.formats.table import CUT_SHORT, Block, Table, numbered

MAX_LINES_A_ROW = 50
_NULL = "\\N"
"""What MySQL, PostgreSQL, Hive and Snowflake write for a missing value."""
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "\\": "\\", '"': '"', "\n": "\n"}


def open_delimited(dialect: Dialect, blocks: Iterator[Block], broken: list[tuple[int, str]]) -> Table:
    all_names: list[str] = []
    for number, name in enumerate(dialect.names, 1):
        # A repeated name still ties with the first, and a setting can tell them apart.
        all_names.append(name + "_" * dialect.names[: number - 1].count(name) if name else f"column{number}")

    def read(names: list[str]) -> Iterator[pa.RecordBatch]:
        wanted = [all_names.index(name) for name in names]

        def split(block: Block) -> tuple[Block, list[pa.Array] | None]:
            if dialect.wrapped:
                block = block._replace(data=unwrapped(block.data.decode()).encode())
            if block.first == 1:
                rest = b"".join(block.data.split(b"\n", dialect.skip)[dialect.skip :])
                block = Block(1 + dialect.skip, rest, block.lines - dialect.skip)
            return block, _split_tidy(block, dialect, wanted)

        for block, columns in threads.stream(split, blocks):
            yield numbered(columns, block.first) if columns else _split_untidy(block, dialect, wanted, broken)

    return Table(all_names, read, broken)


def _split_tidy(block: Block, dialect: Dialect, wanted: list[int]) -> list[pa.Array] | None:
    """The quick way, for a block in which every line is one well-formed row. Otherwise None."""
    if dialect.escaped and re.search(rb"\\[^N]", block.data):
        return None
    if dialect.quoted and b'"' in block.data:
        end = f"\\x{{{ord(dialect.delimiter):x}}}\\n"
        well_formed = f'^(?:(?:"(?:[^"\\n]|"")*"| *(?:[^" {end}][^{end}]*)?)[{end}])*$'
        if not pc.match_substring_regex(pa.scalar(block.data), well_formed).as_py():
            return None
    names = [str(index) for index in range(len(dialect.names))]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(block.data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block.data) + 1),
            pyarrow.csv.ParseOptions(delimiter=dialect.delimiter, quote_char=dialect.quoted and '"'),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=[names[index] for index in wanted],
                check_utf8=False,
                null_values=[_NULL],
                strings_can_be_null=True,
            ),
        )
    except ValueError:
        return None
    columns = [column.combine_chunks() for column in table]
    if dialect.spaced:
        columns = [pc.ascii_ltrim(column, " ") for column in columns]
    # Blank rows and repeated headers must be left out, which only the slow way does.
    suspect = pa.scalar(True)
    for column, index in zip(columns, wanted, strict=True):
        name = dialect.names[index]
        suspect = pc.and_(suspect, pc.is_in(column, pa.array(["", " ", name, f"\ufeff{name}"])))
        if not suspect.true_count:
            return columns if len(table) == block.lines and block.data.endswith(b"\n") else None
    return None


def _split_untidy(
    block: Block, dialect: Dialect, wanted: list[int], broken: list[tuple[int, str]]
) -> pa.RecordBatch:
    width, rows, numbers = len(dialect.names), [], []
    widths: Counter[int] = Counter()
    lines = block.data.decode().removesuffix("\x1a").split("\n")  # Windows' `copy` ends a file with Ctrl-Z.
    for index, cells in _rows(lines, dialect):
        if not "".join(cells).strip() or _is_header(cells, dialect.names):
            continue
        if index == len(lines) - 1 and _is_cut(cells, dialect, widths):
            raise UserError(f"line {block.first + index:,} stops in the middle of a row, so {CUT_SHORT}")
        widths[len(cells)] += 1
        if len(cells) > width and "".join(cells[width:]).strip():
            broken.append((block.first + index, "more fields than the header"))
        else:
            rows.append(cells + [""] * (width - len(cells)))
            numbers.append(block.first + index)
    columns = [
        pa.array([None if row[index] == _NULL else row[index] for row in rows], pa.string())
        for index in wanted
    ]
    return numbered(columns, pa.array(numbers, pa.int64()))


def _is_header(cells: list[str], names: list[str]) -> bool:
    return names[0] in cells[0] and [cell.strip(' "\ufeff') for cell in cells] == names


def _is_cut(cells: list[str], dialect: Dialect, widths: Counter[int]) -> bool:
    """Whether a last line with no line break stops in the middle of its row.

    Some logs leave out empty fields at a row's end, so a width that is usual in `widths` is whole.
    """
    in_quotes = (
        dialect.quoted and any(cell.startswith('"') for cell in cells) and "".join(cells).count('"') % 2
    )
    is_usual = widths[len(cells)] > 0.1 * widths.total()
    return bool(in_quotes) or (len(cells) < len(dialect.names) and not is_usual)


def _rows(lines: list[str], dialect: Dialect) -> Iterator[tuple[int, list[str]]]:
    """Each row's index in `lines`, and its cells. A stray quote mark is text, and swallows no later row."""
    index = 0
    while index < len(lines):
        cells, used = lines[index].split(dialect.delimiter), 1
        if dialect.spaced:
            cells = [cell.lstrip(" ") for cell in cells]
        if dialect.quoted and '"' in lines[index]:
            found = _quoted_row(lines[index : index + MAX_LINES_A_ROW], dialect)
            if not found and '\\"' in lines[index]:  # Spark and MySQL escape a quote mark with a backslash.
                found = _quoted_row([lines[index].replace('\\"', '""')], dialect)
            cells, used = found or (cells, used)
        if "\\" in lines[index].replace(_NULL, "") and (dialect.escaped or len(cells) != len(dialect.names)):
            cells, used = _escaped_row(lines[index : index + MAX_LINES_A_ROW], dialect) or (cells, used)
        yield index, cells
        index += used


def _escaped_row(lines: list[str], dialect: Dialect) -> tuple[list[str], int] | None:
    """The row with its backslashes read as escapes, if that gives it the header's number of cells."""
    cells, is_quoted, escapes = [""], False, _ESCAPES | {dialect.delimiter: dialect.delimiter}
    for used, line in enumerate(lines, 1):
        for token in re.findall(r"(?s)\\.|.", f"{line}\n"):
            if len(token) == 2:
                cells[-1] += escapes.get(token[1], token)
            elif token == '"' and dialect.quoted and (is_quoted or not cells[-1]):
                is_quoted = not is_quoted
            elif token == "\n":
                return (cells, used) if len(cells) == len(dialect.names) else None
            elif token == dialect.delimiter and not is_quoted:
                cells.append("")
            else:
                cells[-1] += token
    return None


def _quoted_row(lines: list[str], dialect: Dialect) -> tuple[list[str], int] | None:
    ended = (f"{line}\n" for line in lines)
    reader = csv.reader(ended, delimiter=dialect.delimiter, strict=True, skipinitialspace=dialect.spaced)
    try:
        cells = next(reader)
    except csv.Error:
        return None
    width, used = len(dialect.names), reader.line_num
    # Lines that are each a whole row were joined by a stray quote mark, not by a line break in a field.
    whole_rows = sum(line.count(dialect.delimiter) >= width - 1 for line in lines[:used])
    return None if used > 1 and (whole_rows > 1 or len(cells) != width) else (cells, used)
