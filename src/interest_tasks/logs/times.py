"""Times as people write them, to UTC."""

from interest_tasks.database import Connection
from interest_tasks.logs.schema import literal
from interest_tasks.settings.logs import Source


def attach(con: Connection, source: Source) -> None:
    con.execute(f"SET TimeZone = {literal(source.timezone)}")
    con.execute("CREATE OR REPLACE MACRO to_utc(text) AS TRY(make_timestamp(epoch_us(text::TIMESTAMPTZ)))")
