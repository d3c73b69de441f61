"""A file's bytes, however it is compressed. Suffixes go missing and lie, so its first bytes decide."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import pyarrow as pa

from interest_tasks.errors import UserError
from interest_tasks.ingest.discovery import SourceFile, is_data

_WORKBOOK = "it is a spreadsheet's workbook. Save it as CSV UTF-8."


def _only_member(packed: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(packed)
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        raise UserError(_WORKBOOK)
    members = list(filter(is_data, archive.namelist()))
    if len(members) != 1:
        raise UserError(f"it is an archive of {len(members):,} files, and only one can be read. Unpack it.")
    try:
        return archive.open(members[0])
    except RuntimeError:
        raise UserError("it is an archive with a password or an unusual compression. Unpack it.") from None


_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda packed: pa.CompressedInputStream(packed, "zstd"),
    b"PK\3\4": _only_member,
}


@contextmanager
def unpacked(file: SourceFile) -> Iterator[IO[bytes]]:
    with file.open() as packed:
        start = packed.read(8)
        packed.seek(0)
        if start.startswith(b"\xd0\xcf\x11\xe0"):
            raise UserError(_WORKBOOK)
        opener = next((opener for mark, opener in _OPENERS.items() if start.startswith(mark)), None)
        with opener(packed) if opener else packed as binary:
            yield binary
