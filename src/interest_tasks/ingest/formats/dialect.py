"""How a delimited file is written, going by its first megabyte: its header, delimiter, quotes and escapes."""

import csv
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from interest_tasks.errors import UserError
from interest_tasks.settings.logs import Source

_DELIMITERS = ",\t;|^\x01"
_ACCESS_LOG = re.compile(r'(?:[^\s,]+ ){3,4}\[\d\d/\w{3}/\d{4}:[\d:]{8} [-+]\d{4}\] "[A-Z]+ ')
_WRAPPED = re.compile(r'^"((?:[^"\n]|"")*)"$', re.MULTILINE)
_HEADER_SEARCH_LINES = 30


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quoted: bool
    escaped: bool
    wrapped: bool
    """Each line is in quote marks, as when a spreadsheet has read it into one cell and saved it again."""
    spaced: bool
    """A space follows each delimiter, and is no part of the field."""
    names: list[str]
    skip: int
    """Lines before the first row: the header, and any titles above it."""


def sniff(head: str, source: Source, known: Callable[[Sequence[str]], int], most: float) -> Dialect:
    """The header is the line with the most `known` names, or else the first that has a delimiter.

    No line can have more than `most`.
    """
    lines, delimiters = head.split("\n"), source.delimiter or _DELIMITERS
    if not source.header and _ACCESS_LOG.match(head):
        raise UserError(
            "it is a web server's access log, with no header, and with the query inside an address. It needs "
            'the settings delimiter, header and select: see "Your own SELECT" in docs/input.md.'
        )
    top_lines = list(filter(None, lines[:_HEADER_SEARCH_LINES]))
    wrapped = all(map(_WRAPPED.fullmatch, top_lines)) and any(
        one in "".join(top_lines[:1]) for one in delimiters
    )
    wrapped &= len(source.header or ()) != 1
    if wrapped:
        lines = unwrapped(head).split("\n")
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

        for top in (lines[:1], lines[:_HEADER_SEARCH_LINES]):
            choices = ((one, _cells(line, one), at) for at, line in enumerate(top, 1) for one in delimiters)
            delimiter, names, skip = best = max(choices, key=merit)
            if merit(best)[0] >= most:
                break
    quoted, escaped = source.quoted, source.escaped
    if escaped is None:
        escaped = _shows_escapes(lines[skip:], delimiter, len(names))
    if quoted is None:
        quoted = delimiter not in "\t\x01" or _shows_quoting(lines[max(skip - 1, 0) :])
    first = lines[max(skip - 1, 0)]
    spaced = first.count(f"{delimiter} ") == first.count(delimiter) > 0
    return Dialect(delimiter, quoted, escaped, wrapped, spaced, list(names), skip)


def unwrapped(text: str) -> str:
    return _WRAPPED.sub(lambda line: line[1].replace('""', '"'), text)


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


def _shows_escapes(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether a database wrote the lines, with a backslash before each tab, line break and backslash.

    A person's query may hold a backslash too, as in `c:\\temp`, so it takes a sign that people do not give.
    """
    text, end = "\n".join(lines), f"{re.escape(delimiter)}\n"
    escapes = re.findall(r"\\(.)", text, re.DOTALL) if "\\" in text else []
    if not escapes or not set(escapes) <= {delimiter, *"\\\nNtnr0"}:
        return False
    has_null = re.search(rf"(?<![^{end}])\\N(?![^{end}])", text) is not None
    rows = re.sub(r"(?s)\\.", "", text).split("\n")

    def misfits(found: list[str]) -> int:
        return sum(row.count(delimiter) != width - 1 for row in found if row)

    # Beside quoted fields, `\N` alone shows nothing: they need no escapes.
    is_dump = has_null and delimiter == "\t" and '""' not in text
    return misfits(rows) < misfits(lines) or (is_dump and misfits(rows) == misfits(lines))
