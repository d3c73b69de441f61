"""Fit the ad model and its two baselines, and score the held-out window with them."""

import logging
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq

from interest_tasks import threads
from interest_tasks.clicks.ads import features, scoring
from interest_tasks.clicks.ads.fit import Sample, fit
from interest_tasks.clicks.ads.store import Store
from interest_tasks.clicks.artifacts import AD_ABLATION, AD_COUNTS, AD_MODEL, AdFit
from interest_tasks.clicks.models.study import THREAD_POOLS
from interest_tasks.clicks.plan import LIBRARY_BYTES, PRODUCTION_MODEL, Plan
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

BYTES_A_TRAINING_IMPRESSION = 2_000
"""The peak memory of fitting, validation included."""


def train_ads(ws: Workspace, name: str) -> Manifest[AdFit]:
    plan = Plan.open(ws, name)
    return ws.commit(AD_MODEL.at(name), name, _write, ws, plan)


def samples(ws: Workspace, plan: Plan, store: Store) -> tuple[Sample, Sample]:
    """The training and validation impressions, in an order that does not depend on the shards."""
    fits = max(30_000, (ws.settings.task_memory - LIBRARY_BYTES) // BYTES_A_TRAINING_IMPRESSION)
    room = min(1, fits / max(plan.train_share * store.manifest.facts.training_impressions, 1))
    shares = {"train": room * plan.train_share, "validation": room * plan.validation_share}
    found: dict[str, list[tuple]] = {part: [] for part in shares}
    for shard in map(store.shard, range(store.manifest.facts.shards)):
        for part, share in shares.items():
            in_part = pc.equal(shard.table["part"], part).fill_null(False).to_numpy()
            searches = shard.with_ads(in_part & (shard.table["draw"].to_numpy() <= share))
            clicked = pc.struct_field(pc.list_flatten(shard.table["ads"].take(searches)), "clicked")
            found[part].append((store.features(shard.timeline, shard.pages(searches)), clicked.to_numpy()))
    train, validation = (Sample(*map(np.concatenate, zip(*found.pop(part), strict=True))) for part in shares)
    return train, validation


def _write(folder: Path, ws: Workspace, plan: Plan) -> AdFit:
    store = Store.open(ws, ws.require(AD_COUNTS.at(plan.name)))
    train, validation = samples(ws, plan, store)
    if any(sample.clicked.all() or not sample.clicked.any() for sample in (train, validation)):
        log.warning("No ad model was trained: it needs impressions with and without a click in each window.")
        return AdFit(models=[])
    interests = features.GROUPS["interests"].split()
    variants = {PRODUCTION_MODEL: [], AD_ABLATION: interests}
    if not plan.settings.clicks.interests:
        variants = {PRODUCTION_MODEL: interests}
    cores = max(1, threads.CORES // ws.settings.concurrent_tasks)
    with THREAD_POOLS.limit(limits={"openmp": cores, "blas": 1}):
        models = {
            name: fit(train, validation, store.manifest.facts.top_slot, out) for name, out in variants.items()
        }
    del train, validation
    models[PRODUCTION_MODEL].save(folder / scoring.MODEL_FILE)
    scorers = {name: partial(scoring.boosted, model) for name, model in models.items()} | scoring.baselines(
        store
    )
    with ExitStack() as stack:
        writers = {
            name: stack.enter_context(pq.ParquetWriter(folder / f"{name}.parquet", scoring.PREDICTIONS))
            for name in scorers
        }
        for name, table in scoring.predictions(store, scorers, plan.test_from, plan.days[-1]):
            writers[name].write_table(table)
    log.info("Trained the ad model, with %d trees", len(models[PRODUCTION_MODEL].roots))
    return AdFit(models=list(scorers))
