"""A file of user ids, as a person or another system writes it."""

import csv
import io
import json
from collections.abc import Iterable

import fsspec

from interest_tasks.errors import UserError


def read_ids(location: str) -> list[str]:
    """One id a line, or a CSV file with a `user_id` column, at a path or URL."""
    try:
        with fsspec.open(location, "rb", compression="infer", expand=False) as file:
            data = file.read()
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise UserError(f"{location} is not UTF-8 text. Save it as UTF-8, with one id a line.") from None
    except (OSError, EOFError, ImportError, ValueError) as error:
        raise UserError(f"Cannot read the ids in {location}: {error}") from None
    return parse_ids(text, location)


def parse_ids(text: str, where: str) -> list[str]:
    """An id that is misread would be missed in silence, so whatever is in doubt is refused."""
    reader = csv.reader(io.StringIO(text, newline=None), strict=True)
    try:
        rows = [[cell.strip() for cell in row] for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise UserError(f"Cannot read line {reader.line_num} of {where}: {error}.") from None
    header = [cell.lower() for cell in rows[0]] if rows else []
    column, width = 0, 1
    if "user_id" in header:
        rows, column, width = rows[1:], header.index("user_id"), len(header)
    for number, row in enumerate(rows, 1):
        if len(row) != width or any(separator in row[column] for separator in ";\t\n\0"):
            raise UserError(
                f"Entry {number} of {where} is not one id. Give one id a line, or comma-separated columns "
                "under a header with user_id in it."
            )
    return [row[column] for row in rows]


def as_stored(user_ids: Iterable[str]) -> list[str]:
    """Each id once, as ingest would store it: a data frame's `12.0` is the user `12`."""
    import pyarrow as pa

    from interest_tasks.ingest.fields import values
    from interest_tasks.storage.database import connect

    with connect() as con:
        values.attach(con)
        con.register("given", pa.table({"id": pa.array([one.strip() for one in user_ids], pa.string())}))
        found = con.execute("SELECT DISTINCT as_id(id), is_rounded(id) FROM given ORDER BY 1").fetchall()
    if any(rounded for _, rounded in found):
        raise UserError(
            "A spreadsheet has rounded some of the ids, as in 1.84E+19. Export them again, as text."
        )
    return [one for one, _ in found if one]
