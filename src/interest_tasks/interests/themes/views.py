"""A plan's themes, for people to read. One that did not need them finds them when asked, and stores nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.interests.artifacts import THEMES
from interest_tasks.interests.plan import BYTES_A_SEARCH, Plan
from interest_tasks.interests.themes.searches import THEMED, read_searches
from interest_tasks.sessions.snapshot import Log
from interest_tasks.storage import database
from interest_tasks.storage.database import Connection
from interest_tasks.storage.workspace import Workspace


def attach(ws: Workspace, con: Connection, plan: Plan, user_id: str | None = None) -> None:
    """Create the views `themed_searches` and `user_themes`. Given a person's key, they may hold no one else."""
    if ws.manifest(plan.shard(THEMES, 0)):
        stored = [ws.url(shard, "themes.parquet") for shard in plan.shard_manifests(ws, THEMES)]
        database.view_parquet(con, "themed_searches", stored)
    else:
        con.register("themes_on_demand", _OnDemand(ws, plan, user_id))
        con.view("themes_on_demand").create_view("themed_searches")
    database.create_view(con, "user_themes", "interests/profiles/user_themes")


@dataclass(frozen=True)
class _OnDemand:
    """A table that does no work until a query reads its rows."""

    ws: Workspace
    plan: Plan
    user_id: str | None

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return pa.RecordBatchReader.from_batches(THEMED, self._batches()).__arrow_c_stream__(requested_schema)

    def _batches(self) -> Iterator[pa.RecordBatch]:
        from interest_tasks.interests.terms.vocabulary import Vocabulary  # Slow to import.
        from interest_tasks.interests.themes.cluster import find_themes

        vocabulary = Vocabulary(self.ws, self.plan)
        for searches in filter(len, self._searches()):
            yield from find_themes(searches, vocabulary, self.plan)[0].to_batches()

    def _searches(self) -> Iterator[pa.Table]:
        # The plan's days are read as they are stored now, since a correction or an expiry deletes their files.
        log = Log.read(self.ws, every_day=True)
        trailing = {one.day: one.trailing for one in self.plan.log.stored}
        days = (replace(one, trailing=trailing[one.day]) for one in log.stored if one.day in trailing)
        log = replace(log, stored=tuple(days), links=self.plan.log.links)
        shards = 1 if self.user_id else log.shards(self.ws, BYTES_A_SEARCH)
        for shard in range(shards):
            with database.connect(self.ws) as con:
                if self.user_id:
                    log.attach_user(con, self.user_id)
                    searches = read_searches(con).filter(pc.field("user_id") == self.user_id)
                else:
                    log.attach(con, shard, shards)
                    searches = read_searches(con)
            yield searches
