"""Who is in a segment's control group. Exports, serving, estimates and experiments all ask the same macro."""

from interest_tasks.storage import database


def attach(con: database.Connection) -> None:
    """Create the macro `is_held_back(segment_id, person, share)`."""
    con.execute(database.sql("audiences/control"))
