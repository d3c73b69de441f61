"""Score a session as it happens."""

from collections.abc import Mapping, Sequence
from datetime import MAXYEAR, MINYEAR, UTC, date, datetime
from itertools import pairwise
from typing import Any

import pyarrow as pa
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, field_validator

from interest_tasks.clicks.features import context, searches
from interest_tasks.clicks.predict import Predictor
from interest_tasks.errors import UserError
from interest_tasks.sessions.snapshot import Log
from interest_tasks.storage import database
from interest_tasks.storage.database import Connection
from interest_tasks.storage.workspace import Workspace


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Ad(_Record):
    ad_id: str
    position: int | None = Field(None, ge=0, lt=2**31)
    clicked: bool = False


class Search(_Record):
    ts: datetime
    query: str
    location: str | None = None
    page: int | None = Field(None, ge=0, lt=2**31)
    ads: list[Ad] = []

    @field_validator("ts")
    @classmethod
    def _in_utc(cls, ts: datetime) -> datetime:
        if not MINYEAR < ts.year < MAXYEAR:
            raise ValueError(f"{ts.year} is not a possible year for a search")
        return ts.astimezone(UTC).replace(tzinfo=None) if ts.tzinfo else ts


def click_probability(
    ws: Workspace, session: Sequence[Mapping[str, Any]], user_id: str | None = None, model: str | None = None
) -> float:
    """The chance that the last search of `session` draws an ad click.

    Each search has `ts` and `query`, and may have `location`, `page` and the `ads` that it showed, each with
    `ad_id`, `position` and `clicked`. The last search's ads are not read. With a `user_id`, that user's
    stored searches from before the session count too.
    """
    given = _parse(session)
    predictor, snapshot = Predictor.open(ws, model), Log.read(ws)
    user = "" if user_id is None else str(user_id)
    with database.connect(ws) as con:
        context.attach(ws, con, predictor.plan)
        user = (snapshot if user else snapshot.between(date.max, None)).attach_user(con, user)
        earlier = [day for day in snapshot.covered_days if day <= given[0].ts.date()]
        _append_session(con, given, user, earlier)
        searches.load(con, [*earlier, *{search.ts.date() for search in given}], predictor.extractor.lexicon)
        database.create_table(con, "chosen", "clicks/live/chosen")
        return predictor.score(con, date.min)["probability"][-1].as_py()


def _parse(session: Sequence[Mapping[str, Any]]) -> list[Search]:
    try:
        given = TypeAdapter(list[Search]).validate_python(session)
    except ValidationError as error:
        problem = error.errors()[0]
        where = "".join(f"[{part!r}]" for part in problem["loc"])
        raise UserError(f"Cannot read session{where}: {problem['msg']}.") from None
    if not given:
        raise UserError("The session is empty. Its last search is the one to score.")
    if any(later.ts < earlier.ts for earlier, later in pairwise(given)):
        raise UserError(
            "The session is out of order. List its searches from the earliest to the one to score."
        )
    return given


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
