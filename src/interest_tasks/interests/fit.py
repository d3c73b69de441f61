"""The modelling phase in one process: the stages that the `build_interests` DAG runs as tasks."""

from collections.abc import Callable
from functools import partial

from interest_tasks import threads
from interest_tasks.interests.labels import labels
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles import profile, train
from interest_tasks.interests.terms import count_pairs
from interest_tasks.interests.themes import cluster
from interest_tasks.storage.workspace import Manifest, Workspace


def learn(ws: Workspace, plan: Plan) -> None:
    each_shard(count_pairs.count_pairs, ws, plan)
    count_pairs.dpmi(ws, plan.name)
    each_shard(cluster.cluster, ws, plan)
    labels.labels(ws, plan.name)
    train.train(ws, plan.name)
    each_shard(profile.profile, ws, plan)


def each_shard(stage: Callable[[Workspace, str, int], Manifest], ws: Workspace, plan: Plan) -> None:
    threads.each(partial(stage, ws, plan.name), range(plan.shards), ws.settings.concurrent_tasks)
