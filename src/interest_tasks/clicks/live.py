"""Score a session as it happens."""

from datetime import date

import pyarrow as pa

from interest_tasks.clicks.features import context, searches
from interest_tasks.clicks.predict import Predictor
from interest_tasks.clicks.session import Search, Session, parse
from interest_tasks.sessions.snapshot import Log
from interest_tasks.storage import database
from interest_tasks.storage.database import Connection
from interest_tasks.storage.workspace import Workspace


def click_probability(
    ws: Workspace, session: Session, user_id: str | None = None, model: str | None = None
) -> float:
    """The chance that the last search of `session` draws an ad click.

    Each search has `ts` and `query`, and may have `location`, `page` and the `ads` that it showed, each with
    `ad_id`, `position` and `clicked`. The last search's ads are not read. With a `user_id`, that user's
    stored searches from before the session count too.
    """
    given = parse(session)
    predictor, snapshot = Predictor.open(ws, model), Log.read(ws)
    user = "" if user_id is None else str(user_id)
    with database.connect(ws) as con:
        context.attach(ws, con, predictor.plan)
        user = (snapshot if user else snapshot.between(date.max, None)).attach_user(con, user)
        earlier = [day for day in snapshot.covered_days if day <= given[0].ts.date()]
        _append_session(con, given, user, earlier)
        searches.load(con, [*earlier, *{search.ts.date() for search in given}], predictor.extractor.language)
        database.create_table(con, "chosen", "clicks/live/chosen")
        return predictor.score(con, date.min)["probability"][-1].as_py()


def _append_session(con: Connection, given: list[Search], user_id: str, days: list[date]) -> None:
    """Make the log's views show one user: what is stored of these days, then the given session."""
    rows = [search.model_dump() | {"step": step} for step, search in enumerate(given)]
    con.register("given", pa.Table.from_pylist(rows, _GIVEN))
    database.create_table(con, "live_searches", "clicks/live/searches", user_id=user_id, days=days)
    database.create_table(con, "live_impressions", "clicks/live/impressions", user_id=user_id)
    for view in ("searches", "impressions"):
        con.table(f"live_{view}").create_view(f"people_{view}")


_GIVEN = pa.schema(
    {
        "step": pa.int32(),
        "ts": pa.timestamp("us"),
        "query": pa.string(),
        "location": pa.string(),
        "page": pa.int32(),
        "ads": pa.list_(pa.struct({"ad_id": pa.string(), "position": pa.int32(), "clicked": pa.bool_()})),
    }
)
