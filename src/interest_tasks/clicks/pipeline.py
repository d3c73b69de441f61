"""The stages of the `train_click_model` DAG, in one process."""

from functools import partial

from interest_tasks import threads
from interest_tasks.clicks.evaluate import evaluate
from interest_tasks.clicks.features.context import context
from interest_tasks.clicks.features.features import features
from interest_tasks.clicks.features.interests import interests
from interest_tasks.clicks.models.study import THREAD_POOLS
from interest_tasks.clicks.plan import DEFAULT_MODELS, plan_clicks
from interest_tasks.clicks.train import train
from interest_tasks.sessions.refresh import refresh_sessions
from interest_tasks.storage.workspace import Manifest, Workspace


def train_click_model(ws: Workspace, models: list[str]) -> Manifest:
    refresh_sessions(ws)
    plan, at_once = plan_clicks(ws), ws.settings.concurrent_tasks
    interests(ws, plan.name)
    context(ws, plan.name)
    # BLAS's limit is the whole process's, so a task that ends must not lift it for one that is running.
    with THREAD_POOLS.limit(limits=1, user_api="blas"):
        threads.each(partial(features, ws, plan.name), range(plan.shards), at_once)
        # The other models cannot share a process: liblinear has one random generator for all its threads.
        together = set(models) <= set(DEFAULT_MODELS)
        threads.each(partial(train, ws, plan.name), models, at_once if together else 1)
    return evaluate(ws, plan.name, models)
