"""Turn a field's text into an id, a number or a flag, by the macros of sql/ingest/macros.sql."""

import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.storage.database import Connection, sql
from interest_tasks.storage.scans import literal

PLACEHOLDERS = (
    *("", "-", "null", "(null)", "\\n", "none", "(none)", "nil", "nan", "na", "n/a", "#n/a", "<na>"),
    *("(not set)", "not set", "undefined", "unknown", "anonymous", "guest", "[object object]", "-1"),
    *("<nil>", "<null>", "true", "false"),
    "00000000-0000-0000-0000-000000000000",
)
"""What loggers write for nobody, in lower case."""


def attach(con: Connection) -> None:
    con.execute(sql("ingest/macros").replace("$placeholders", ", ".join(map(literal, PLACEHOLDERS))))


def converted(con: Connection, macro: str, texts: pa.ChunkedArray) -> pa.Array:
    """A macro's value for each text. It sees each distinct text once."""
    distinct = con.from_arrow(pa.table({"text": texts.unique()}))
    found = distinct.select(f"text, {macro}(text)").to_arrow_table()
    return found[1].take(pc.index_in(texts, found[0])).combine_chunks()


def ids(con: Connection, texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """`as_id` of each text. Only the few texts that it may change are sent to DuckDB."""
    odd = pc.is_in(pc.ascii_lower(texts), pa.array(PLACEHOLDERS))
    for found in (pc.starts_with(texts, " "), pc.ends_with(texts, " "), pc.ends_with(texts, ".0")):
        odd = pc.or_(odd, found)
    return _where(con, odd, "as_id", texts, texts)


def hashed_if_emails(con: Connection, texts: pa.ChunkedArray) -> pa.ChunkedArray:
    return _where(con, pc.match_substring(texts, "@"), "as_hashed_id", texts, texts)


def are_rounded(con: Connection, texts: pa.ChunkedArray) -> pa.ChunkedArray:
    odd = pc.match_substring(texts, "+")
    return _where(con, odd, "is_rounded", texts, odd)


def _where(
    con: Connection, odd: pa.ChunkedArray, macro: str, texts: pa.ChunkedArray, otherwise: pa.ChunkedArray
) -> pa.ChunkedArray:
    if not pc.any(odd).as_py():
        return otherwise
    odd = odd.fill_null(False).combine_chunks()
    return pc.replace_with_mask(otherwise, odd, converted(con, macro, texts.filter(odd)))
