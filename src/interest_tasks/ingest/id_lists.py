"""A list of user ids, as a person or another system writes it. It is read as a log's file is.

An id that is misread would be missed in silence, so whatever is in doubt is refused. No message quotes the
list, since messages end up in Airflow's logs.
"""

import logging
import secrets
from collections.abc import Iterable, Sequence
from functools import reduce

import fsspec
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.errors import UserError
from interest_tasks.ingest.discovery import SourceFile
from interest_tasks.ingest.fields import columns, values
from interest_tasks.ingest.formats.reading import open_table
from interest_tasks.ingest.formats.table import Table
from interest_tasks.settings.logs import Source
from interest_tasks.storage.database import connect, query
from interest_tasks.storage.folder import locate
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

_FORMS = "Give one id a line, or a CSV, JSON Lines or Parquet file with a user_id column."
_NOT_ONE_ID = r'^\s*(\[|\{\s*")|[\t\n\x00]'
"""A JSON array or object, or cells that were not split."""
_MAYBE_SEVERAL = r';|\S\s+\S|"'
"""With no header to say that a line is one id, these may part two."""
_DRESSED = r"^['‘“].*['’”]$|\p{Cf}|\|\s*\d+[-/.]\d+[-/.]\d+([T |]|$)"
"""Text that is more than the id: quotes, an invisible character, or `|` and a date. `auth0|1` is one id."""
FORMULA = r"'*\s*[=+\-@]"
"""How a cell starts that a spreadsheet would run. Our CSV exports put one more `'` before it."""


def read_ids(location: str, ws: Workspace | None = None) -> list[str]:
    """The ids in the file at a path or URL. With `ws`, their column may be named as in its searches."""
    fs, path = locate(location)
    return _read(SourceFile(fs, path, location, ""), ws)


def parse_ids(content: str | bytes, where: str, ws: Workspace | None = None) -> list[str]:
    """The ids in pasted text or an uploaded file, which messages call `where`."""
    fs, path = fsspec.filesystem("memory"), f"/{secrets.token_hex(16)}"
    fs.pipe_file(path, content.encode(errors="surrogatepass") if isinstance(content, str) else content)
    try:
        return _read(SourceFile(fs, path, where, ""), ws)
    finally:
        fs.rm_file(path)


def as_stored(user_ids: Iterable[str]) -> pa.Array:
    """Each id once and in order, as ingest would store it: a data frame's `12.0` is the user `12`."""
    return _tidied(pa.chunked_array([pa.array(user_ids, pa.string())]))


def spellings(ids: pa.Array) -> pa.Table:
    """Each `given` id, with each `id` that it may be stored as: an e-mail address is stored as a hash."""
    with connect() as con:
        values.attach(con)
        con.register("given_ids", pa.table({"given": ids}))
        return query(con, "ingest/spellings").to_arrow_table()


def _tidied(given: pa.ChunkedArray) -> pa.Array:
    """In Arrow, as two million ids take several times the memory in Python."""
    given = pc.utf8_trim_whitespace(given)
    with connect() as con:
        values.attach(con)
        if pc.any(values.are_rounded(con, given)).as_py():
            raise UserError(
                "A spreadsheet has rounded some of the ids, as in 1.84E+19. Export them again, as text."
            )
        return values.ids(con, given).unique().drop_null().sort()


def unguarded(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """CSV cells without the `'` that keeps a spreadsheet from running them."""
    return pc.replace_substring_regex(cells, f"^'({FORMULA})", r"\1")


def _read(file: SourceFile, ws: Workspace | None) -> list[str]:
    searches = ws and ws.settings.sources.searches
    stated = searches.columns.user_id if searches else None
    are_linked = bool(ws and ws.settings.sources.identities)

    def known(names: Sequence[str]) -> int:
        # The reader wants two known names in a header that has titles above it. A list has only this one.
        return 2 * bool(_id_columns(names, stated) or _person_columns(names))

    try:
        with open_table(file, "searches", Source(path=file.path), known) as table:
            found = _id_columns(table.names, stated)
            if are_linked or not found:
                found = list(dict.fromkeys(found + _person_columns(table.names)))
            elif len(found) > 1:
                raise UserError(f"they could be in {' or '.join(found)}. Call the right column user_id.")
            if not found and table.names and not _is_delimited(table):
                raise UserError(f"it has no column of user ids. {_FORMS}")
            ids = _columns(table, found, _NOT_ONE_ID) if found else pa.chunked_array([], pa.string())
            if len(table.names) > 1 and found and pc.any(pc.equal(ids, found[0])).as_py():
                # As in `v1,customer`: the first row was taken for a header.
                raise UserError(f"it has several columns and no header. {_FORMS}")
        if table.names and not found:
            headless = Source(path=file.path, header=["user_id"], delimiter=",")
            with open_table(file, "searches", headless, known) as table:
                ids = _columns(table, ["user_id"], f"{_NOT_ONE_ID}|{_MAYBE_SEVERAL}")
    except (UserError, OSError) as error:
        # The reader's advice names a source's setting, which a list does not have.
        is_encoding = isinstance(error.__context__, UnicodeError)
        reason = "it is not UTF-8 text. Save it as UTF-8." if is_encoding else error
        raise UserError(f"Cannot read the ids in {file.name}: {reason}") from None
    return _tidied(ids).to_pylist()


def _id_columns(names: Sequence[str], stated: str | None) -> list[str]:
    """The columns that could hold the ids. A bare `id` beside other columns may number the rows instead."""
    own = [name for name in names if stated and columns.plain(name) == columns.plain(stated)]
    alone = [name for name in names if len(names) == 1 and columns.plain(name) in ("id", "ids", "userids")]
    return own or columns.usual_columns(names, "user_id") or alone


def _person_columns(names: Sequence[str]) -> list[str]:
    """With identities, these name people as well as a device's id does."""
    return [name for field in ("person_id", "email") for name in columns.usual_columns(names, field)]


def _is_delimited(table: Table) -> bool:
    """Parquet states its types, and JSON is open-ended."""
    return not table.types and not table.is_open_ended


def _columns(table: Table, names: list[str], doubtful: str) -> pa.ChunkedArray:
    with connect() as con:
        cells = con.from_arrow(table.stream(names).read_all())
        parts = [cells.select(f"c{n}::VARCHAR AS id, line").to_arrow_table() for n in range(len(names))]
    rows = pa.concat_tables(parts)
    ids = rows[0]
    if _is_delimited(table):
        doubtful += f"|{_DRESSED}"
    odd = rows["line"].filter(pc.match_substring_regex(pc.utf8_trim_whitespace(ids), doubtful))
    if bad := [
        *table.broken,
        *((line, "extra text, quotes or a hidden character") for line in odd[:1].to_pylist()),
    ]:
        line, reason = min(bad)
        raise UserError(f"line {line:,} is not one id ({reason}). {_FORMS}")
    if empty := pc.sum(reduce(pc.and_, (pc.equal(part[0], "").fill_null(True) for part in parts))).as_py():
        log.warning("%s row(s) of the list have no %s", f"{empty:,}", " or ".join(names))
    if _is_delimited(table):
        ids = unguarded(ids)
    return ids.drop_null()
