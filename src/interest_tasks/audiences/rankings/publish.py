"""The `publish` stage: an assignment's profiles as ranked lists, which is all that the page computes on.

Every file keeps `user_id` beside the user's number, so erasure finds the rows and leaves only a gap.
"""

import logging
from datetime import date, timedelta
from pathlib import Path

from interest_tasks.audiences.rankings.population import NEVER
from interest_tasks.evaluation import outcomes
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles import profile
from interest_tasks.settings.interests import RECENT_DAYS
from interest_tasks.storage import database
from interest_tasks.storage.database import Connection
from interest_tasks.storage.workspace import Facts, Manifest, Workspace

log = logging.getLogger(__name__)

RANKING = {"depth": 3, "shortest": 1000}
"""The size control reaches three times a label's members, and in a small label a thousand users."""


def write_rankings(ws: Workspace, plan_name: str) -> Manifest:
    """Rank an assignment's users, and once for each model version its backtest, on which lift is measured."""
    plan = Plan.open(ws, plan_name)
    build = Plan.open(ws, plan.version)
    ws.commit(backtest_key(build.name), _inputs(ws, build), _publish_backtest, ws, build)
    manifest = ws.commit(members_key(plan.name), _inputs(ws, plan), _publish_members, ws, plan)
    log.info("Published %d ranked pairs of %d active users", manifest.facts["pairs"], manifest.facts["users"])
    return manifest


def members_key(plan_name: str) -> str:
    return f"publications/{plan_name}/members"


def backtest_key(version: str) -> str:
    return f"publications/{version}/backtest"


def _inputs(ws: Workspace, plan: Plan) -> object:
    scores = [manifest.fingerprint for manifest in plan.shard_manifests(ws, "scores")]
    return {"stage": 2, "scores": scores, "log": plan.log.fingerprint}


def _publish_members(folder: Path, ws: Workspace, plan: Plan) -> Facts:
    recent = plan.log.between(plan.as_of - timedelta(RECENT_DAYS - 1), None)
    with database.connect(ws) as con:
        recent.attach(con)
        profile.attach(ws, con, plan)
        facts = write_members(folder, con, plan.as_of, len(recent.days))
    return facts | {"version": plan.version, "active_days": plan.settings.labels.active_days}


def _publish_backtest(folder: Path, ws: Workspace, build: Plan) -> Facts:
    with database.connect(ws) as con:
        outcomes.attach(ws, con, build.version)
        profile.attach(ws, con, build)
        facts = write_backtest(folder, con, build.as_of)
    return facts | {"until": build.until, "sizes": profile.sizes(ws, build)}


def write_members(folder: Path, con: Connection, as_of: date, search_days: int) -> Facts:
    """From the views `users` and `scores`, and the last four weeks' `people_impressions`."""
    ad_days = con.execute("SELECT count(DISTINCT ts::DATE) FROM people_impressions").fetchall()[0][0]
    days = {"search_days": search_days, "impression_days": max(ad_days, 1)}
    users = database.write_parquet(con, folder / "users.parquet", "audiences/users", **days)
    return _write_ranked_pairs(folder, con, as_of) | {"users": users, "has_ads": ad_days > 0}


def write_backtest(folder: Path, con: Connection, as_of: date) -> Facts:
    """From the views `users`, `scores`, `label_outcomes` and `campaign_outcomes`."""
    users = database.write_parquet(con, folder / "users.parquet", "audiences/backtest_users")
    facts = _write_ranked_pairs(folder, con, as_of)
    shown = database.write_parquet(con, folder / "outcomes.parquet", "audiences/outcomes")
    return facts | {"users": users, "outcomes": shown}


def _write_ranked_pairs(folder: Path, con: Connection, as_of: date) -> Facts:
    database.view_parquet(con, "numbered_users", [str(folder / "users.parquet")])
    target = folder / "rankings.parquet"
    pairs = database.write_parquet(
        con, target, "audiences/rankings", today=as_of, never=int(NEVER), **RANKING
    )
    return {"as_of": as_of, "pairs": pairs}
