"""The stages of the `train_click_model` DAG, in one process."""

from interest_tasks.clicks.context import context
from interest_tasks.clicks.evaluate import evaluate
from interest_tasks.clicks.features import features
from interest_tasks.clicks.interests import interests
from interest_tasks.clicks.plan import plan_clicks
from interest_tasks.clicks.train import train
from interest_tasks.workspace import Manifest, Workspace


def train_click_model(ws: Workspace, models: list[str]) -> Manifest:
    plan = plan_clicks(ws)
    interests(ws, plan.name)
    context(ws, plan.name)
    for shard in range(plan.shards):
        features(ws, plan.name, shard)
    for model in models:
        train(ws, plan.name, model)
    return evaluate(ws, plan.name, models)
