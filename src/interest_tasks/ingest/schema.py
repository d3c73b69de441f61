"""The fields of each source, and the columns of what is stored."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from interest_tasks.storage.database import Connection

EVENTS = ("searches", "impressions", "clicks")
CATALOGS = ("ads", "categories")

REQUIRED = {
    "searches": ("user_id", "ts", "query"),
    "impressions": ("user_id", "ts", "ad_id"),
    "clicks": ("user_id", "ts", "ad_id"),
    "ads": ("ad_id", "keywords"),
    "categories": ("domain", "category"),
}
FIELDS = {
    "searches": (*REQUIRED["searches"], "search_id", "location", "page"),
    "impressions": (*REQUIRED["impressions"], "search_id", "position", "clicked"),
    "clicks": (*REQUIRED["clicks"], "search_id"),
    "ads": (*REQUIRED["ads"], "domain", "campaign"),
    "categories": REQUIRED["categories"],
}

_PLACE = ("bucket", "session_id", "open_on")
SESSION_FILES = {
    "searches": (*FIELDS["searches"], *_PLACE, "all_day"),
    "keystrokes": (*FIELDS["searches"], *_PLACE, "all_day"),
    "impressions": (*FIELDS["impressions"], *_PLACE, "clicked_at"),
    "clicks": (*FIELDS["clicks"], *_PLACE),
}
ROBOTS = ("user_id", "session_id", "open_on", "bot_rule")
REJECTS = ("file", "line", "reason")

_NOT_TEXT = {
    "ts": "TIMESTAMP",
    "clicked_at": "TIMESTAMP",
    "open_on": "DATE",
    "page": "INTEGER",
    "position": "INTEGER",
    "bucket": "SMALLINT",
    "session_id": "BIGINT",
    "line": "BIGINT",
    "clicked": "BOOLEAN",
    "all_day": "BOOLEAN",
}


def required(source: str, has_search_id: bool) -> tuple[str, ...]:
    """An ad event can take its user and time from the search that it names."""
    return ("ad_id",) if has_search_id and source in ("impressions", "clicks") else REQUIRED[source]


def literal(value: object) -> str:
    """A value as SQL text, for views, which cannot take bound parameters."""
    return "'" + str(value).replace("'", "''") + "'"


def scan(urls: Sequence[str], columns: Sequence[str]) -> str:
    """A SELECT of these columns from Parquet files. With no file, it has their types and no rows."""
    if not urls:
        nulls = ", ".join(f'NULL::{_NOT_TEXT.get(name, "VARCHAR")} AS "{name}"' for name in columns)
        return f"SELECT * FROM (SELECT {nulls} LIMIT 0)"
    names = ", ".join(f'"{name}"' for name in columns)
    return f"SELECT {names} FROM read_parquet([{', '.join(map(literal, urls))}], hive_partitioning = false)"


def view_select(con: "Connection", name: str, select: str) -> None:
    """Name a SELECT that is given as text. `database.create_view` does so for a SQL file."""
    con.execute(f"CREATE OR REPLACE VIEW {name} AS {select}")
