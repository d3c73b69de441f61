"""Fit one model, save it, and score the held-out window with it."""

import logging
from contextlib import ExitStack
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from interest_tasks import threads
from interest_tasks.clicks import feature_list, model_files
from interest_tasks.clicks.artifacts import CONTEXT, MODEL, Tuning
from interest_tasks.clicks.features import features
from interest_tasks.clicks.models import baselines, study
from interest_tasks.clicks.plan import Plan
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

PREDICTIONS = pa.schema(
    {
        "search_id": pa.string(),
        "model": pa.string(),
        "probability": pa.float64(),
        "clicked": pa.bool_(),
        "user_id": pa.string(),
        "ts": pa.timestamp("us"),
    }
)
_COPIED = ("search_id", "clicked", "user_id", "ts")


def train(ws: Workspace, name: str, model: str) -> Manifest[dict[str, Tuning]]:
    plan = Plan.open(ws, name)
    return ws.commit(MODEL.at(name, model), name, _write, ws, plan, model)


def predictions(fitted: study.Fitted, searches: pa.Table, first: date) -> dict[str, pa.Table]:
    """Each output's predictions from the day `first`. Earlier searches are read only for their sessions' sake."""
    if not len(searches):
        return {}
    kept = searches["ts"].to_numpy() >= np.datetime64(first)
    known = {name: searches[name] for name in _COPIED}
    return {
        name: pa.table(known | {"model": pa.repeat(name, len(p)), "probability": p}, PREDICTIONS).filter(kept)
        for name, p in fitted.probabilities(searches).items()
    }


def _write(folder: Path, ws: Workspace, plan: Plan, model: str) -> dict[str, Tuning]:
    left_out = feature_list.left_out(ws.require(CONTEXT.at(plan.name)).facts.lacking)
    log.info("Training %s", model)
    columns = [*_COPIED, "step", *baselines.KEYS] if model in ("guess", "markov") else None
    samples = features.read(ws, plan, "train", columns), features.read(ws, plan, "validation", columns)
    # Waiting OpenMP threads keep a core busy, so tasks slow badly if together they have more than the cores.
    cores = max(1, threads.CORES // ws.settings.concurrent_tasks)
    with study.THREAD_POOLS.limit(limits=cores, user_api="openmp"):
        fitted = study.fit(model, *samples, left_out, plan.settings.clicks.clicked_sessions_only)
    model_files.save(folder, fitted)
    with ExitStack() as stack:
        writers = {
            output.name: stack.enter_context(pq.ParquetWriter(folder / f"{output.name}.parquet", PREDICTIONS))
            for output in fitted.outputs
        }
        for shard in range(plan.shards):
            held_out = features.read_shard(ws, plan, shard, "test", columns)
            for name, table in predictions(fitted, held_out, plan.test_from).items():
                writers[name].write_table(table)
    for output in fitted.outputs:
        log.info("Trained %s: validation log loss %.4f", output.name, output.validation_loss)
    return {
        o.name: Tuning(threshold=o.threshold, validation_log_loss=o.validation_loss) for o in fitted.outputs
    }
