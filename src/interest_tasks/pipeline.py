"""What the DAGs do, in this process and with the same stage functions."""

from datetime import date
from functools import partial

from interest_tasks import threads
from interest_tasks.audiences.export import exports
from interest_tasks.evaluation.evaluate import evaluate
from interest_tasks.interests import fit
from interest_tasks.interests.plan import Plan, plan_assignment, plan_build, plan_relabel
from interest_tasks.interests.profiles import profile
from interest_tasks.interests.themes import cluster
from interest_tasks.operations import release
from interest_tasks.operations.admission import Outcome
from interest_tasks.sessions.refresh import refresh, refresh_sessions
from interest_tasks.storage.workspace import Workspace


def build(ws: Workspace, until: date | None = None, force: bool = False) -> Outcome:
    """Learn a model, judge it on the held-out window, and make it current if it passes the gate."""
    refresh_sessions(ws)
    return _build(ws, plan_build(ws, until), force)


def relabel(ws: Workspace) -> Outcome:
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


def run(ws: Workspace, force: bool = False) -> Outcome:
    """Ingest, build, and assign with whichever version is then live. Returns what became of the build."""
    refresh(ws)
    built = build(ws, force=force)
    assign(ws, force)
    return built


def train_click_model(ws: Workspace, models: list[str], force: bool = False) -> Outcome:
    """Train these click models, judge them, and make them current if they pass the gate."""
    # Slow to import, and no other command needs them.
    from interest_tasks.clicks import evaluate, train
    from interest_tasks.clicks.features import context, features, interests
    from interest_tasks.clicks.models.study import THREAD_POOLS
    from interest_tasks.clicks.plan import DEFAULT_MODELS, plan_clicks
    from interest_tasks.operations import click_release

    refresh_sessions(ws)
    plan, at_once = plan_clicks(ws), ws.settings.concurrent_tasks
    interests.interests(ws, plan.name)
    context.context(ws, plan.name)
    # BLAS's limit is the whole process's, so a task that ends must not lift it for one that is running.
    with THREAD_POOLS.limit(limits=1, user_api="blas"):
        threads.each(partial(features.features, ws, plan.name), range(plan.shards), at_once)
        # The other models cannot share a process: liblinear has one random generator for all its threads.
        together = set(models) <= set(DEFAULT_MODELS)
        threads.each(partial(train.train, ws, plan.name), models, at_once if together else 1)
    return click_release.promote(ws, evaluate.evaluate(ws, plan.name, models).facts["version"], force)


def _build(ws: Workspace, plan: Plan, force: bool) -> Outcome:
    fit.learn(ws, plan)
    evaluate(ws, plan.name)
    return release.promote(ws, plan.name, force)
