"""Every sequence of stages, and every branch between them.

A command runs a whole sequence in this process. A DAG runs the same steps and lists of stages as tasks.
Each function imports what it needs, so that a task waits only for its own libraries.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from functools import partial
from typing import TYPE_CHECKING

from interest_tasks import stages
from interest_tasks.errors import UserError
from interest_tasks.interests.fit import APPLY, LEARN
from interest_tasks.stages import Stage

if TYPE_CHECKING:
    from interest_tasks.audiences import review
    from interest_tasks.audiences.curation import Change, Effect
    from interest_tasks.clicks.plan import Plan as ClickPlan
    from interest_tasks.interests.plan import Plan
    from interest_tasks.operations.admission import Outcome
    from interest_tasks.operations.release import Approval
    from interest_tasks.storage.workspace import Workspace

EXPORT = Stage("audiences.export.exports.export_saved")
CLICK_INPUTS = (Stage("clicks.features.context.context"),)
CLICK_FEATURES = (Stage("clicks.features.features.features", sharded=True),)
TRAIN_CLICKS = Stage("clicks.train.train")
"""Runs once for each model that was asked for."""
CLICK_ADS = (Stage("clicks.ads.count_ads.count_ads"), Stage("clicks.ads.train_ads.train_ads"))
"""The ad model, which needs nothing of the models of a search's click."""


def run(ws: "Workspace", force: bool = False) -> "Outcome":
    """Ingest, build, and assign with whichever version is then live. Returns what became of the build."""
    from interest_tasks.sessions.refresh import refresh

    with following_links(ws):
        refresh(ws)
    built = build(ws, force=force)
    assign(ws, force)
    return built


@contextmanager
def following_links(ws: "Workspace") -> Iterator[None]:
    """Around a load: erase the devices that its links tie to forgotten people, even if other files failed."""
    try:
        yield
    finally:
        if ws.settings.sources.identities:
            from interest_tasks.operations.privacy.erasure import catch_up

            catch_up(ws)


def build(ws: "Workspace", until: date | None = None, force: bool = False) -> "Outcome":
    """Learn a model, judge it on the held-out window, and make it current if it passes the gate."""
    from interest_tasks.sessions.refresh import refresh_sessions

    refresh_sessions(ws)
    return _build(ws, plan_build(ws, until), force)


def relabel(ws: "Workspace") -> "Outcome":
    """Apply `labels.toml` to the current version, without counting pairs or clustering again."""
    return _build(ws, plan_build(ws, relabel=True), force=False)


def _build(ws: "Workspace", plan: "Plan", force: bool) -> "Outcome":
    stages.run(LEARN, ws, plan)
    return evaluate_build(ws, plan.name, force)


def plan_build(ws: "Workspace", until: date | None = None, relabel: bool = False) -> "Plan":
    """Pin a build, or with `relabel` a label edit. Either keeps the labels that saved audiences use."""
    from interest_tasks.audiences.define.saved import kept_label_ids
    from interest_tasks.interests import plan

    kept = kept_label_ids(ws)
    return plan.plan_relabel(ws, kept) if relabel else plan.plan_build(ws, until, kept=kept)


def evaluate_build(
    ws: "Workspace", plan_name: str, force: bool, approve: "Approval | None" = None
) -> "Outcome":
    from interest_tasks.evaluation.evaluate import evaluate
    from interest_tasks.operations.release import promote

    evaluate(ws, plan_name)
    return promote(ws, plan_name, force, approve)


def assign(ws: "Workspace", force: bool = False) -> "Plan":
    """Profile users up to the log's latest day, publish the audiences and export the saved ones."""
    from interest_tasks.operations.release import publish

    plan = plan_assignment(ws)
    stages.run(APPLY, ws, plan)
    if publish(ws, plan.name, force):
        EXPORT(ws)
    return plan


def plan_assignment(ws: "Workspace") -> "Plan":
    from interest_tasks.interests import plan
    from interest_tasks.sessions.refresh import refresh_sessions

    with following_links(ws):
        refresh_sessions(ws)  # A failed or overlapping load may have left a day half done.
    return plan.plan_assignment(ws)


def curate(ws: "Workspace", change: "Change", force: bool = False) -> "Effect | None":
    """Write a label edit and publish it in this process, without a full rebuild."""
    from interest_tasks.audiences.curation import record

    if effect := record(ws, change, force):
        republish(ws)
    return effect


def approve(ws: "Workspace", approval: "review.Approval") -> "Effect | None":
    """The same for an operator's approval of held labels."""
    from interest_tasks.audiences.review import record

    if effect := record(ws, approval):
        republish(ws)
    return effect


def republish(ws: "Workspace") -> None:
    """Make `labels.toml` live."""
    from interest_tasks.audiences.curation import is_live
    from interest_tasks.interests import edits

    try:
        if aside := relabel(ws).aside:
            raise UserError(f"The current model stays: {aside}")
        assign(ws)
    except UserError as error:
        state = "is live" if is_live(ws) else "is not live. `interest-tasks labels publish` tries again"
        raise UserError(f"The edit was written to {edits.FILE}, and {state}. {error}") from None


def train_click_model(ws: "Workspace", models: list[str], force: bool = False) -> "Outcome":
    """Train these click models, judge them, and make them current if they pass the gate."""
    from interest_tasks import threads
    from interest_tasks.clicks.models.study import THREAD_POOLS
    from interest_tasks.clicks.plan import DEFAULT_MODELS

    plan = plan_clicks(ws)
    stages.run(CLICK_INPUTS, ws, plan)
    fits = [
        partial(stages.run, CLICK_ADS, ws, plan),
        *(partial(TRAIN_CLICKS, ws, plan.name, m) for m in models),
    ]
    # BLAS's limit is the whole process's, so a task that ends must not lift it for one that is running.
    with THREAD_POOLS.limit(limits=1, user_api="blas"):
        stages.run(CLICK_FEATURES, ws, plan)
        # The other models cannot share a process: liblinear has one random generator for all its threads.
        at_once = ws.settings.concurrent_tasks if set(models) <= set(DEFAULT_MODELS) else 1
        threads.each(lambda fit: fit(), fits, at_once)
    return evaluate_clicks(ws, plan.name, models, force)


def plan_clicks(ws: "Workspace") -> "ClickPlan":
    from interest_tasks.clicks import plan
    from interest_tasks.sessions.refresh import refresh_sessions

    refresh_sessions(ws)
    return plan.plan_clicks(ws)


def evaluate_clicks(ws: "Workspace", plan_name: str, models: list[str], force: bool) -> "Outcome":
    from interest_tasks.clicks.evaluate import evaluate
    from interest_tasks.operations.click_release import promote

    return promote(ws, evaluate(ws, plan_name, models).facts.version, force)
