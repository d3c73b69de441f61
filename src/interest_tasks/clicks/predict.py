"""Score stored searches and impressions with the current click models."""

import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.parquet as pq

from interest_tasks.clicks import model_files, train, views
from interest_tasks.clicks.ads import count_ads, scoring
from interest_tasks.clicks.ads.store import Store, latest_counts
from interest_tasks.clicks.artifacts import MODEL, SCORES, Scores
from interest_tasks.clicks.features import context, searches
from interest_tasks.clicks.features.features import Extractor
from interest_tasks.clicks.models.study import THREAD_POOLS, Fitted
from interest_tasks.clicks.plan import BYTES_A_SEARCH, PRODUCTION_MODEL, Plan, software
from interest_tasks.errors import UserError
from interest_tasks.sessions.snapshot import Log
from interest_tasks.storage import database
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.database import Connection
from interest_tasks.storage.pointers import CLICKS
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

_loaded: dict[str, tuple[Extractor, Fitted]] = {}
"""The last model used, by its file's address, so that a server that scores many sessions reads it once."""


@dataclass(frozen=True)
class Predictor:
    plan: Plan
    model: str
    extractor: Extractor
    fitted: Fitted

    @classmethod
    def open(cls, ws: Workspace, model: str | None = None, version: str | None = None) -> Self:
        evaluation = views.evaluations(ws).get(version) if version else views.latest(ws)
        if evaluation is None:
            unknown = f"There is no click version {version}. `interest-tasks status` lists them."
            raise UserError(unknown if version else CLICKS.absent)
        plan, trained_by = Plan.open(ws, evaluation.facts.plan), evaluation.facts.trained_by
        if plan.software != software():
            raise UserError(
                f"The click model needs retraining: it was saved with {plan.software}, and this is "
                f"{software()}. Run `interest-tasks clicks train`."
            )
        model = model or evaluation.facts.default
        if model not in trained_by:
            raise UserError(f"The model {model!r} was not trained. Choose from {', '.join(trained_by)}.")
        manifest = ws.require(MODEL.at(plan.name, trained_by[model]))
        address = ws.url(manifest, model_files.FILE)
        parts = _loaded.get(address) or (Extractor.open(ws, plan), model_files.load(ws, manifest))
        _loaded.clear()
        _loaded[address] = parts
        return cls(plan, model, *parts)

    def score(self, con: Connection, first: date) -> pa.Table:
        """Predictions for the `chosen` searches from the day `first`."""
        found = train.predictions(self.fitted.only(self.model), self.extractor.extract(con), first)
        return found[self.model] if found else train.PREDICTIONS.empty_table()


def predict(
    ws: Workspace,
    first: date | None = None,
    last: date | None = None,
    model: str | None = None,
    version: str | None = None,
) -> Manifest[Scores]:
    """Score stored days into `click_scores` and `ad_scores`: by default, all that the models have not learnt from.

    It also brings up to date the counts and histories that `rank_ads` reads.
    """
    predictor, snapshot = Predictor.open(ws, model, version), Log.read(ws)
    unseen = predictor.plan.test_from
    first = first or (date.min if last and last < unseen else unseen)
    days = [day for day in snapshot.days if first <= day <= (last or date.max)]
    if not days:
        stored = snapshot.days
        held = f"The log runs from {stored[0]} to {stored[-1]}" if stored else "It is empty"
        raise UserError(f"No stored day is in that range. {held}: check --from and --to.")
    if days[0] < unseen:
        log.warning("The model learnt from the days before %s, so its scores for them flatter it.", unseen)
    if scoring.load_model(ws, predictor.plan.name):
        count_ads.refresh(ws, predictor.plan, snapshot)
    inputs = [predictor.plan.name, predictor.model, snapshot.fingerprint, days]
    manifest = ws.commit(SCORES, inputs, _write, ws, predictor, snapshot, days)
    ws.collect_garbage()
    return manifest


def _write(folder: Path, ws: Workspace, predictor: Predictor, snapshot: Log, days: list[date]) -> Scores:
    shards, at_once = snapshot.shards(ws, BYTES_A_SEARCH), ws.settings.concurrent_tasks
    score = partial(_score_shard, ws, predictor, snapshot, days, shards)
    scored, clicks = 0, 0.0
    with (
        pq.ParquetWriter(folder / "scores.parquet", train.PREDICTIONS) as writer,
        THREAD_POOLS.limit(limits=1, user_api="blas"),
        ThreadPoolExecutor(at_once) as pool,
    ):
        for table in pool.map(score, range(shards)):
            writer.write_table(table)
            scored += len(table)
            clicks += table["probability"].to_numpy().sum()
    impressions = _score_ads(folder / "ad_scores.parquet", ws, predictor.plan, days)
    return Scores(
        model=predictor.model,
        first=days[0],
        last=days[-1],
        searches=scored,
        clicks=clicks,
        impressions=impressions,
    )


def _score_ads(target: Path, ws: Workspace, plan: Plan, days: list[date]) -> int | None:
    model, scored = scoring.load_model(ws, plan.name), 0
    if model is None:
        return None
    store, scorers = (
        Store.open(ws, latest_counts(ws, plan.name)),
        {PRODUCTION_MODEL: partial(scoring.boosted, model)},
    )
    with pq.ParquetWriter(target, scoring.PREDICTIONS) as writer:
        for _, table in scoring.predictions(store, scorers, days[0], days[-1]):
            writer.write_table(table)
            scored += len(table)
    return scored


def _score_shard(
    ws: Workspace, predictor: Predictor, snapshot: Log, days: list[date], shards: int, shard: int
) -> pa.Table:
    history = [day for day in snapshot.covered_days if day < days[0]]
    with database.connect(ws) as con:
        context.attach(ws, con, predictor.plan)
        snapshot.attach(con, shard, shards)
        searches.load(con, history + days, predictor.extractor.language)
        database.create_table(con, "chosen", "clicks/predict/chosen", first_day=days[0])
        table = predictor.score(con, days[0])
    log.info("Scored %d searches in shard %d of %d", len(table), shard + 1, shards)
    return table
