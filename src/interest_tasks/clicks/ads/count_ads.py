"""Store what the ad model's features read. Training does so for its own log, and `clicks predict` for the latest."""

import logging
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from interest_tasks.clicks.ads import counts, store
from interest_tasks.clicks.ads.records import SLOTS, slots_of
from interest_tasks.clicks.artifacts import AD_COUNTS, LATEST_AD_COUNTS, AdCounts
from interest_tasks.clicks.plan import BYTES_A_SEARCH, Plan
from interest_tasks.sessions.snapshot import Log
from interest_tasks.storage import database
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.database import Connection
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

BYTES_AN_IMPRESSION = 2_000
"""The peak memory of counting: about 15 keys, each in NumPy and then in DuckDB."""
_SLOT_PRIOR = 20
"""A slot's click rate starts as if this many impressions had drawn the rate of all slots."""


def count_ads(ws: Workspace, name: str) -> Manifest[AdCounts]:
    plan = Plan.open(ws, name)
    return ws.commit(AD_COUNTS.at(name), name, _write_first, ws, plan)


def refresh(ws: Workspace, plan: Plan, snapshot: Log) -> None:
    """The counts of a later log. The slots keep the rates that the model learnt with."""
    trained = ws.require(AD_COUNTS.at(plan.name))
    if (
        snapshot.fingerprint == plan.log.fingerprint and not snapshot.links
    ):  # A plan has only the earlier links.
        ws.remove(LATEST_AD_COUNTS.at(plan.name).key)
        return
    days, shards = snapshot.covered_days, _shards(ws, plan, snapshot, trained.facts.training_impressions)
    facts = trained.facts.model_copy(update={"last_day": max(days, default=plan.days[-1]), "shards": shards})
    ws.commit(LATEST_AD_COUNTS.at(plan.name), snapshot.fingerprint, _write, ws, plan, snapshot, days, facts)


def _shards(ws: Workspace, plan: Plan, snapshot: Log, training_impressions: int) -> int:
    """A log with many ads on a page needs more than its searches do."""
    a_page = training_impressions / max(plan.log.between(*plan.window("train")).searches, 1)
    return snapshot.shards(ws, max(BYTES_A_SEARCH, round(a_page * BYTES_AN_IMPRESSION)))


def _write_first(folder: Path, ws: Workspace, plan: Plan) -> AdCounts:
    with database.connect(ws) as con:
        plan.log.between(None, plan.validation_from - timedelta(1)).attach(con)
        seen = database.query(con, "clicks/ads/positions", days=plan.days).fetchnumpy()
    slots = slots_of(seen["position"])
    shown, clicks = (np.bincount(slots, seen[name], SLOTS) for name in ("impressions", "clicks"))
    rate = (clicks.sum() + 1) / (shown.sum() + 2)
    facts = AdCounts(
        language=plan.settings.language,
        last_day=plan.days[-1],
        shards=_shards(ws, plan, plan.log, int(shown.sum())),
        slot_rates=((clicks + _SLOT_PRIOR * rate) / (shown + _SLOT_PRIOR)).round(6).tolist(),
        # A stray position 0 does not make a log that counts from 1 count from 0.
        top_slot=next((slot for slot in range(1, SLOTS) if shown[slot] > shown.max() / 10), 0),
        training_impressions=int(shown.sum()),
    )
    return _write(folder, ws, plan, plan.log, plan.days, facts)


def _write(
    folder: Path, ws: Workspace, plan: Plan, snapshot: Log, days: list[date], facts: AdCounts
) -> AdCounts:
    with database.connect(ws) as con:
        snapshot.attach(con)
        ads = database.query(con, "clicks/ads/catalog").to_arrow_table()
        database.write_table(folder / "ads.parquet", ads)
        database.write_parquet(con, folder / "devices.parquet", "clicks/ads/devices")
        catalog = store.Catalog.of(ads, facts.language)
        for shard in range(facts.shards):
            snapshot.attach(con, shard, facts.shards)
            rows = database.query(
                con,
                "clicks/ads/timeline",
                days=days,
                validation_from=plan.validation_from,
                test_from=plan.test_from,
                gap_minutes=plan.settings.sessions.gap_minutes,
            )
            table = store.encoded(rows.to_arrow_table(), facts.language)
            database.write_table(folder / store.timeline_file(shard), table)
            people = store.Shard.of(table, catalog)
            keyed = counts.keyed(people.timeline, people.firsts, np.array(facts.slot_rates))
            con.register("keyed", pd.DataFrame(keyed, copy=False))
            daily = database.query(con, "clicks/ads/daily_counts")
            (daily.insert_into if shard else daily.create)("daily_counts")
            log.info("Counted ads' clicks in shard %d of %d", shard + 1, facts.shards)
        _write_counts(con, folder / store.COUNTS_FILE)
    return facts


def _write_counts(con: Connection, target: Path) -> None:
    with target.open("wb") as file:
        for batch in database.query(con, "clicks/running_counts").to_arrow_reader():
            counts.stored(batch).tofile(file)
