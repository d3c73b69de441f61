"""People's searches, in the one order that themes and scores depend on."""

import numpy as np
import pyarrow as pa

from interest_tasks.storage import database
from interest_tasks.storage.database import Connection

THEMED = pa.schema(
    {
        "user_id": pa.string(),
        "session": pa.int32(),  # Counted from 0 for each user.
        "day": pa.date32(),
        "query": pa.string(),
        "latest": pa.bool_(),  # True once for each of a user's distinct queries.
        "theme_id": pa.int32(),
        "terms": pa.list_(pa.int32()),  # Vocabulary ids. The vocabulary's size stands for an unknown term.
    }
)
NO_ONE = pa.schema({"user_id": pa.string()}).empty_table()


def read_searches(con: Connection, unchanged: pa.Table = NO_ONE) -> pa.Table:
    """User_id, session, day and query, from the view `people_searches`, less the `unchanged` users."""
    con.register("unchanged", unchanged)
    searches = database.query(con, "interests/themes/searches").to_arrow_table()
    user, session = (
        searches[name].combine_chunks().dictionary_encode().indices.to_numpy()
        for name in ("user_id", "session_id")
    )
    # Each user's are numbered from 0, as they start. The sessions of a person's two devices may overlap.
    firsts = session[np.flatnonzero(np.diff(user, prepend=-1))]
    return searches.set_column(1, "session", pa.array(session - firsts[user]))
