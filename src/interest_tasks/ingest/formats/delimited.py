"""CSV and its relatives: find the header, then split blocks of lines into columns."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from interest_tasks import threads
from interest_tasks.errors import UserError
from interest_tasks.ingest.formats.table import CUT_SHORT, Block, Table, numbered
from interest_tasks.settings.logs import Source

MAX_LINES_A_ROW = 50
_DELIMITERS = ",\t;|"
_HEADER_SEARCH_LINES = 30


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quoted: bool
    spaced: bool
    """A space follows each delimiter, and is no part of the field."""
    names: list[str]
    skip: int
    """Lines before the first row: the header, and any titles above it."""


def sniff(head: str, source: Source, known: Callable[[Sequence[str]], int]) -> Dialect:
    """The header is the line with the most `known` names, or else the first that has a delimiter."""
    lines, delimiters = head.split("\n"), source.delimiter or _DELIMITERS
    if header := source.header:
        fits = {one: sum(len(_cells(line, one)) == len(header) for line in lines[:100]) for one in delimiters}
        delimiter, names, skip = max(fits, key=fits.__getitem__), header, 0
    else:

        def merit(choice: tuple[str, list[str], int]) -> tuple[int, ...]:
            _, cells, number = choice
            filled = sum(map(bool, cells))
            found = known(cells) if filled > 1 else 0
            # One known name proves nothing: "Date" may start a title, and "query" be somebody's search.
            return found * (found > 1), filled > 1, -number, filled

        top = enumerate(lines[:_HEADER_SEARCH_LINES], 1)
        choices = ((one, _cells(line, one), number) for number, line in top for one in delimiters)
        delimiter, names, skip = max(choices, key=merit)
    quoted = source.quoted
    if quoted is None:
        quoted = delimiter != "\t" or _shows_quoting(lines[max(skip - 1, 0) :])
    first = lines[max(skip - 1, 0)]
    spaced = first.count(f"{delimiter} ") == first.count(delimiter) > 0
    return Dialect(delimiter, quoted, spaced, list(names), skip)


def open_delimited(dialect: Dialect, blocks: Iterator[Block], broken: list[tuple[int, str]]) -> Table:
    all_names: list[str] = []
    for number, name in enumerate(dialect.names, 1):
        # A repeated name still ties with the first, and a setting can tell them apart.
        all_names.append(name + "_" * dialect.names[: number - 1].count(name) if name else f"column{number}")

    def read(names: list[str]) -> Iterator[pa.RecordBatch]:
        wanted = [all_names.index(name) for name in names]

        def split(block: Block) -> tuple[Block, list[pa.Array] | None]:
            if block.first == 1:
                rest = b"".join(block.data.split(b"\n", dialect.skip)[dialect.skip :])
                block = Block(1 + dialect.skip, rest, block.lines - dialect.skip)
            return block, _split_tidy(block, dialect, wanted)

        for block, columns in threads.stream(split, blocks):
            yield numbered(columns, block.first) if columns else _split_untidy(block, dialect, wanted, broken)

    return Table(all_names, read, broken)


def _split_tidy(block: Block, dialect: Dialect, wanted: list[int]) -> list[pa.Array] | None:
    """The quick way, for a block in which every line is one well-formed row. Otherwise None."""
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
            ),
        )
    except ValueError:
        return None
    columns = [column.combine_chunks() for column in table]
    if dialect.spaced:
        columns = [pc.ascii_ltrim(column, " ") for column in columns]
    # A row whose cells are all blank or the header's own names is no row.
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
    columns = [pa.array([row[index] for row in rows], pa.string()) for index in wanted]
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
        yield index, cells
        index += used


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


def _cells(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _shows_quoting(lines: list[str]) -> bool:
    """Whether tab-separated lines were written with quoting. If not, a query's quote marks are its own."""
    text = "\n".join(lines)
    if '"' not in text:
        return False
    fields = re.findall(r'(?<![^\t\n])"(?:[^"\t]|""|\t(?![^"]*\n))*"(?![^\t\n])', text)
    if sum(field.count('"') for field in fields) != text.count('"'):
        return False
    return lines[0].startswith('"') or any(re.search('["\t\n]', field[1:-1]) for field in fields)
