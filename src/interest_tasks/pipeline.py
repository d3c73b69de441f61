"""What the DAGs do, in this process and with the same stage functions."""

from datetime import date

from interest_tasks.audiences.export import exports
from interest_tasks.evaluation.evaluate import evaluate
from interest_tasks.interests import fit
from interest_tasks.interests.plan import Plan, plan_assignment, plan_build, plan_relabel
from interest_tasks.interests.profiles import profile
from interest_tasks.interests.themes import cluster
from interest_tasks.operations import release
from interest_tasks.sessions.refresh import refresh, refresh_sessions
from interest_tasks.storage.workspace import Workspace


def build(ws: Workspace, until: date | None = None, force: bool = False) -> Plan:
    """Learn a model, judge it on the held-out window, and make it current if it passes the gate."""
    refresh_sessions(ws)
    return _build(ws, plan_build(ws, until), force)


def relabel(ws: Workspace) -> Plan:
    """Apply `labels.toml` to the current version, without counting pairs or clustering again."""
    return _build(ws, plan_relabel(ws), force=False)


def assign(ws: Workspace, force: bool = False) -> Plan:
    """Profile users up to the log's latest day, publish the audiences and export the saved ones."""
    refresh_sessions(ws)
    plan = plan_assignment(ws)
    fit.each_shard(cluster.cluster, ws, plan)
    fit.each_shard(profile.profile, ws, plan)
    if release.release(ws, plan.name, force):
        exports.export_saved(ws)
    return plan


def run(ws: Workspace, force: bool = False) -> Plan:
    """Ingest, build and assign. Returns the build's plan."""
    refresh(ws)
    plan = build(ws, force=force)
    assign(ws, force)
    return plan


def _build(ws: Workspace, plan: Plan, force: bool) -> Plan:
    fit.learn(ws, plan)
    evaluate(ws, plan.name)
    release.promote(ws, plan.name, force)
    return plan
