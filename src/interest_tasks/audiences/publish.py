"""The `publish` stage: an assignment's profiles as ranked lists, which is all that the page computes on.

Every file keeps `user_id` beside the user's number, so erasure finds the rows and leaves only a gap.
"""

import logging
from datetime import timedelta
from pathlib import Path

from interest_tasks import database
from interest_tasks.audiences.selection import NEVER
from interest_tasks.interests import profiles
from interest_tasks.interests.evaluation import heldout
from interest_tasks.interests.plan import Plan
from interest_tasks.workspace import Facts, Manifest, Workspace

log = logging.getLogger(__name__)

RECENT_DAYS = 28


def publish(ws: Workspace, plan_name: str) -> Manifest:
    """Publish an assignment, and once for each model version its backtest, on which lift is measured."""
    plan = Plan.open(ws, plan_name)
    build = Plan.open(ws, plan.version)
    ws.commit(backtest_key(build.name), _inputs(ws, build), _write_backtest, ws, build)
    manifest = ws.commit(members_key(plan.name), _inputs(ws, plan), _write_members, ws, plan)
    log.info("Published %d ranked pairs of %d active users", manifest.facts["pairs"], manifest.facts["users"])
    return manifest


def members_key(plan_name: str) -> str:
    return f"publications/{plan_name}/members"


def backtest_key(version: str) -> str:
    return f"publications/{version}/backtest"


def _inputs(ws: Workspace, plan: Plan) -> object:
    scores = [manifest.fingerprint for manifest in plan.shard_manifests(ws, "scores")]
    return {"stage": 1, "scores": scores, "log": plan.log.fingerprint}


def _write_members(folder: Path, ws: Workspace, plan: Plan) -> Facts:
    recent = plan.log.between(plan.as_of - timedelta(RECENT_DAYS - 1), None)
    with database.connect(ws) as con:
        recent.attach(con)
        profiles.attach(ws, con, plan)
        ad_days = con.execute("SELECT count(DISTINCT ts::DATE) FROM people_impressions").fetchall()[0][0]
        days = {"search_days": len(recent.days), "impression_days": max(ad_days, 1)}
        users = database.write_parquet(con, folder / "users.parquet", "audiences/users", **days)
        return _write_rankings(folder, con, plan) | {"users": users, "has_ads": ad_days > 0}


def _write_backtest(folder: Path, ws: Workspace, build: Plan) -> Facts:
    with database.connect(ws) as con:
        heldout.attach(ws, con, build)
        profiles.attach(ws, con, build)
        users = database.write_parquet(con, folder / "users.parquet", "audiences/backtest_users")
        facts = _write_rankings(folder, con, build)
        outcomes = database.write_parquet(con, folder / "outcomes.parquet", "audiences/outcomes")
        return facts | {"users": users, "outcomes": outcomes, "sizes": profiles.sizes(ws, build)}


def _write_rankings(folder: Path, con: database.Connection, plan: Plan) -> Facts:
    database.view_parquet(con, "numbered_users", [str(folder / "users.parquet")])
    target = folder / "rankings.parquet"
    pairs = database.write_parquet(con, target, "audiences/rankings", today=plan.as_of, never=int(NEVER))
    return {"version": plan.version, "as_of": plan.as_of, "until": plan.until, "pairs": pairs}
