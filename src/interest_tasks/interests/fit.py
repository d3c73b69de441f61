"""The modelling phase in one process: the stages that the `build_interests` DAG runs as tasks."""

from collections.abc import Callable
from functools import partial

from interest_tasks import threads
from interest_tasks.interests import labels, pairs, profiles, themes, train
from interest_tasks.interests.plan import Plan
from interest_tasks.workspace import Manifest, Workspace


def learn(ws: Workspace, plan: Plan) -> None:
    each_shard(pairs.count_pairs, ws, plan)
    pairs.dpmi(ws, plan.name)
    each_shard(themes.cluster, ws, plan)
    labels.labels(ws, plan.name)
    train.train(ws, plan.name)
    each_shard(profiles.profile, ws, plan)


def each_shard(stage: Callable[[Workspace, str, int], Manifest], ws: Workspace, plan: Plan) -> None:
    threads.each(partial(stage, ws, plan.name), range(plan.shards), ws.settings.concurrent_tasks)
