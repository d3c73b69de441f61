"""The sizes of a Parquet column's pages. Arrow unpacks a page whole, and does not say how large it will be."""

from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import pyarrow.parquet as pq

# The numbers of fields in a page's header, and of types in Thrift's compact protocol, in which it is written.
_UNPACKED_SIZE, _PACKED_SIZE, _DATA, _DATA_V2, _VALUES = 2, 3, 5, 8, 1
_BOOLEANS, _INTEGERS, _BINARY, _STRUCT = (1, 2), (4, 5, 6), 8, 12


class Page(NamedTuple):
    size: int
    """In bytes, unpacked."""
    values: int
    """0 for the dictionary."""


def pages(binary: IO[bytes], chunk: pq.ColumnChunkMetaData) -> Iterator[Page]:
    position = min(filter(None, (chunk.dictionary_page_offset, chunk.data_page_offset)))
    end = position + chunk.total_compressed_size
    while position < end:
        binary.seek(position)
        header = _struct(binary)
        if min(header.get(_UNPACKED_SIZE, -1), header.get(_PACKED_SIZE, -1)) < 0:
            raise EOFError
        position = binary.tell() + header[_PACKED_SIZE]
        yield Page(header[_UNPACKED_SIZE], header.get(_DATA, header.get(_DATA_V2, {})).get(_VALUES, 0))


def _struct(binary: IO[bytes]) -> dict[int, Any]:
    """A Thrift struct's integers and inner structs, by field number. Damage is an EOFError."""
    fields: dict[int, Any] = {}
    number = 0
    while tag := _byte(binary):
        step, kind = divmod(tag, 16)
        number = number + step if step else _integer(binary)
        if kind in _INTEGERS:
            fields[number] = _integer(binary)
        elif kind == _STRUCT:
            fields[number] = _struct(binary)
        elif kind == _BINARY:
            binary.seek(_unsigned(binary), 1)
        elif kind not in _BOOLEANS:
            raise EOFError
    return fields


def _integer(binary: IO[bytes]) -> int:
    """The lowest bit is the sign."""
    value = _unsigned(binary)
    return (value >> 1) ^ -(value & 1)


def _unsigned(binary: IO[bytes]) -> int:
    """Seven bits a byte, lowest first. The eighth says that more follow."""
    value = 0
    for shift in range(0, 64, 7):
        byte = _byte(binary)
        value |= (byte & 127) << shift
        if byte < 128:
            return value
    raise EOFError


def _byte(binary: IO[bytes]) -> int:
    if not (data := binary.read(1)):
        raise EOFError
    return data[0]
