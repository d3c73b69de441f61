"""The `publish` stage: an assignment's profiles as ranked lists, which is all that the page computes on.

Every file keeps `user_id` beside the user's number, so that erasure finds the rows. The others keep their numbers.
"""

import logging
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path

from interest_tasks.audiences.artifacts import BACKTEST, MEMBERS, BacktestFacts, MemberFacts
from interest_tasks.audiences.rankings.population import NEVER
from interest_tasks.audiences.rankings.publish_activity import Months, index_months, write_activity
from interest_tasks.audiences.rankings.publish_traffic import counted_days, first_day, write_traffic
from interest_tasks.evaluation import outcomes
from interest_tasks.interests.artifacts import SCORES
from interest_tasks.interests.model import Model
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles import items, profile
from interest_tasks.settings.interests import RECENT_DAYS
from interest_tasks.storage import database
from interest_tasks.storage.artifacts import Artifact, F, Manifest, Wanted
from interest_tasks.storage.database import Connection
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

RANKING = {"depth": 3, "shortest": 1000}
"""A ranking holds three times its label's members, or else 1,000 users: the largest size it can be given."""


def write_rankings(ws: Workspace, plan_name: str) -> Manifest[MemberFacts]:
    """Rank an assignment's users, and once for each model version its backtest, on which lift is measured."""
    plan = Plan.open(ws, plan_name)
    build = Plan.open(ws, plan.version)
    _commit(ws, BACKTEST.at(build.name), build, _publish_backtest)
    manifest = _commit(ws, MEMBERS.at(plan.name), plan, _publish_members)
    log.info("Published %d ranked pairs of %d active users", manifest.facts.pairs, manifest.facts.users)
    return manifest


def _commit(
    ws: Workspace, artifact: Artifact[F], plan: Plan, write: Callable[[Path, Workspace, Plan, Months], F]
) -> Manifest[F]:
    """Activity is from the plan's history, which for a build ends before the held-out window."""
    months = index_months(ws, plan.history, Model.open(ws, plan.version))
    borrowed = [path for month in months for path in month.paths]
    scores = [manifest.fingerprint for manifest in plan.shard_manifests(ws, SCORES)]
    inputs = {"stage": 6, "scores": scores, "log": plan.log.fingerprint, "months": borrowed}
    wanted = {plan.name: Wanted(artifact, inputs, borrowed)}
    made = ws.commit_each(wanted, lambda folders: {plan.name: write(folders[plan.name], ws, plan, months)})
    return made[plan.name]


def _publish_members(folder: Path, ws: Workspace, plan: Plan, months: Months) -> MemberFacts:
    recent = plan.log.between(plan.as_of - timedelta(RECENT_DAYS - 1), None)
    with database.connect(ws) as con:
        recent.attach(con)
        profile.attach(ws, con, plan)
        active_days = plan.settings.labels.active_days
        facts = write_members(folder, con, plan.version, plan.as_of, len(recent.days), active_days)
    return facts.model_copy(update=_publish_log(folder, ws, plan, months))


def _publish_backtest(folder: Path, ws: Workspace, build: Plan, months: Months) -> BacktestFacts:
    with database.connect(ws) as con:
        outcomes.attach(ws, con, build.version)
        profile.attach(ws, con, build)
        facts = write_backtest(folder, con, build.as_of, build.until, profile.sizes(ws, build))
    return facts.model_copy(update=_publish_log(folder, ws, build, months))


def _publish_log(folder: Path, ws: Workspace, plan: Plan, months: Months) -> dict[str, object]:
    """A build's traffic goes on into the held-out window."""
    model = Model.open(ws, plan.version)
    with database.connect(ws) as con:
        plan.history.attach(con)
        items.attach(ws, con, plan)
        activity = write_activity(folder, ws, con, plan.as_of, months)
    recent = plan.log.between(first_day(plan.as_of, with_totals=plan.kind == "assignment"), None)
    with database.connect(ws) as con:
        recent.attach(con)
        traffic = write_traffic(folder, con, model, plan.as_of, *counted_days(recent))
    return {"activity": activity, "traffic": traffic}


def write_members(
    folder: Path, con: Connection, version: str, as_of: date, search_days: int, active_days: int
) -> MemberFacts:
    """From the views `users` and `scores`, and the last four weeks' `people_impressions`."""
    [(ad_days,)] = database.query(con, "audiences/rankings/ad_days").fetchall()
    days = {"search_days": search_days, "impression_days": max(ad_days, 1)}
    users = database.write_parquet(con, folder / "users.parquet", "audiences/rankings/users", **days)
    pairs = _write_ranked_pairs(folder, con, as_of)
    return MemberFacts(
        as_of=as_of, users=users, pairs=pairs, version=version, active_days=active_days, has_ads=ad_days > 0
    )


def write_backtest(
    folder: Path, con: Connection, as_of: date, until: date, sizes: dict[str, int]
) -> BacktestFacts:
    """From the views `users`, `scores`, `label_searchers`, `label_outcomes` and `campaign_outcomes`."""
    users = database.write_parquet(con, folder / "users.parquet", "audiences/rankings/backtest_users")
    pairs = _write_ranked_pairs(folder, con, as_of)
    rows = database.write_parquet(con, folder / "outcomes.parquet", "audiences/rankings/outcomes")
    counts = {"users": users, "pairs": pairs, "outcomes": rows, "known_users": len(con.table("users"))}
    return BacktestFacts(as_of=as_of, until=until, sizes=sizes, **counts)


def _write_ranked_pairs(folder: Path, con: Connection, as_of: date) -> int:
    database.view_parquet(con, "numbered_users", [str(folder / "users.parquet")])
    target = folder / "rankings.parquet"
    return database.write_parquet(
        con, target, "audiences/rankings/rankings", today=as_of, never=int(NEVER), **RANKING
    )
