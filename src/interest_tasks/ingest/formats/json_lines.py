"""JSON Lines, and JSON that spreads its objects over lines or wraps them in an array."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.errors import UserError
from interest_tasks.ingest.formats.table import CUT_SHORT, MAX_ROW_CHARACTERS, Block, Table, numbered
from interest_tasks.storage.database import connect

_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]]*")
_SAMPLE = 2_000
_EXTRACT = "SELECT TRY(json_extract_string(record, $pointers)) AS parts FROM records"


def is_spread(head: str) -> bool:
    """Whether objects are laid out otherwise than one a line: in an array, indented, or end to end."""
    first = list(islice(_objects(head.lstrip().partition("\n")[0]), 2))
    return len(first) > 1 or re.match(r"\s*(\[|\{\s*\n)", head) is not None


def open_spread(head: str, rest: Iterator[str]) -> Table:
    sample = [text for _, text in islice(_objects(head), _SAMPLE)]
    return _open(head, sample, _spread_records(chain([head], rest)), [])


def open_lines(head: str, blocks: Iterator[Block], broken: list[tuple[int, str]]) -> Table:
    return _open(head, head.split("\n")[:_SAMPLE], _line_records(blocks), broken)


def _open(
    head: str, sample: list[str], batches: Iterator[tuple[pa.Array, pa.Array]], broken: list[tuple[int, str]]
) -> Table:
    """Columns are the keys seen in the sample, nested ones as `a.b`. Every value is read as text."""
    pointers, groups = _pointers(sample)
    if not pointers and head.strip(" \n[]"):
        raise UserError("it has no whole JSON object. It may be cut short: deliver it again, whole.")

    def read(names: list[str]) -> Iterator[pa.RecordBatch]:
        ways = [[pointers[name]] if name in pointers else _spellings(name) for name in names]
        wanted = list(chain(*ways))
        with connect() as con:
            con.execute("SET threads = 1")
            for records, lines in batches:
                con.register("records", pa.table({"record": records}))
                parts = (
                    con.sql(_EXTRACT, params={"pointers": wanted}).to_arrow_table()["parts"].combine_chunks()
                )
                broken.extend((line, "not JSON") for line in lines.filter(parts.is_null()).to_pylist())
                whole = parts.drop_null()
                columns = [
                    pc.coalesce(*(pc.list_element(whole, wanted.index(one)) for one in own)) for own in ways
                ]
                yield numbered(columns, lines.filter(parts.is_valid()))

    return Table(list(pointers), read, broken, groups=groups, is_open_ended=True)


def _spellings(name: str) -> list[str]:
    """Pointers to a key that the sample lacks, which may turn up as `user_id`, `USER_ID` or `userId`."""
    camel = re.sub("_(.)", lambda found: found[1].upper(), name)
    return ["/" + one.replace(".", "/") for one in dict.fromkeys([name, name.upper(), camel])]


def _pointers(records: list[str]) -> tuple[dict[str, str], set[str]]:
    """Each column's JSON pointer, and the columns that hold objects."""
    pointers: dict[str, str] = {}
    groups = set()

    def add(value: Any, name: str, pointer: str) -> None:
        for key, inner in value.items():
            if name + key not in pointers:
                pointers[name + key] = f"{pointer}/{key.replace('~', '~0').replace('/', '~1')}"
            if isinstance(inner, dict):
                groups.add(name + key)
                add(inner, f"{name}{key}.", pointers[name + key])

    for record in records:
        with suppress(ValueError, RecursionError, AttributeError):
            add(json.loads(record), "", "")
    return pointers, groups


def _line_records(blocks: Iterator[Block]) -> Iterator[tuple[pa.Array, pa.Array]]:
    for block in blocks:
        if last := block.data.rpartition(b"\n")[2].strip():
            try:
                json.loads(last)
            except (ValueError, RecursionError):
                raise UserError(CUT_SHORT) from None
        records = pc.split_pattern(pa.array([block.data]), "\n").flatten().view(pa.string())
        filled = numbered([records], block.first).filter(pc.match_substring_regex(records, r"\S"))
        yield filled.column(0), filled.column(1)


def _objects(text: str) -> Iterator[tuple[int, str]]:
    """Where each whole object ends, and its text."""
    decoder, end = json.JSONDecoder(), 0
    with suppress(ValueError, RecursionError):
        while gap := _BETWEEN_OBJECTS.match(text, end):
            end = decoder.raw_decode(text, gap.end())[1]
            yield end, text[gap.end() : end]


def _spread_records(texts: Iterator[str]) -> Iterator[tuple[pa.Array, pa.Array]]:
    """Objects are numbered in place of lines."""
    rest, count = "", 0
    for more in texts:
        rest += more
        found = list(_objects(rest))
        rest = rest[found[-1][0] if found else 0 :]
        batch = numbered([pa.array([text for _, text in found], pa.string())], count + 1)
        yield batch.column(0), batch.column(1)
        count += len(found)
        if len(rest) > MAX_ROW_CHARACTERS:
            break
    if not _BETWEEN_OBJECTS.fullmatch(rest):
        raise UserError(f"after {count:,} JSON objects, {CUT_SHORT}")
