"""What the features need to know about all users at once.

The vocabulary, categories and intent clusters come from the training window alone. The running counts go on
through the whole log, and a search reads only the counts of the days before its own.
"""

import logging
from pathlib import Path

import pandas as pd

from interest_tasks.clicks import model_files
from interest_tasks.clicks.artifacts import CONTEXT, ClicksByAds, Context, WindowSize
from interest_tasks.clicks.feature_list import VOCABULARY
from interest_tasks.clicks.features import searches
from interest_tasks.clicks.plan import PARTS, Plan
from interest_tasks.clicks.topics.topics import Topics
from interest_tasks.errors import UserError
from interest_tasks.storage import database
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.database import Connection
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

LEAST_CLICKS = {"train": 5, "validation": 1, "test": 1}
_WINDOW_NAMES = {"train": "training", "validation": "validation", "test": "held-out"}


def context(ws: Workspace, name: str) -> Manifest[Context]:
    plan = Plan.open(ws, name)
    return ws.commit(CONTEXT.at(name), name, _write, ws, plan)


def attach(ws: Workspace, con: Connection, plan: Plan) -> None:
    """Create a view of each table that this stage stored."""
    database.view_files(ws, con, ws.require(CONTEXT.at(plan.name)))


def _write(folder: Path, ws: Workspace, plan: Plan) -> Context:
    with database.connect(ws) as con:
        windows, by_ads = _gather(con, plan)
        _require_clicks(plan, windows)
        database.write_parquet(con, folder / "running_counts.parquet", "clicks/running_counts")
        database.write_parquet(con, folder / "sites.parquet", "clicks/context/sites")
        database.write_parquet(
            con, folder / "vocabulary.parquet", "clicks/context/vocabulary", size=VOCABULARY
        )
        database.view_parquet(con, "vocabulary", [str(folder / "vocabulary.parquet")])
        absent = database.query(con, "clicks/context/lacking").df().iloc[0]
        database.create_table(con, "chosen", "clicks/context/chosen")
        inputs = searches.topic_inputs(con, plan.settings.language, bool(absent["categories"]))
    topics = Topics.fit(*inputs)
    model_files.save(folder, topics)
    log.info("Learnt %d intent clusters and %d categories", len(topics.intents.types), len(topics.categories))
    rate = windows["train"].clicked_searches / windows["train"].searches
    return Context(windows=windows, clicks_by_ads=by_ads, lacking=list(absent.index[absent]), base_rate=rate)


def _gather(con: Connection, plan: Plan) -> tuple[dict[str, WindowSize], ClicksByAds]:
    """Read the log a shard at a time into `daily_counts` and `training`, and count what the report shows."""
    sizes, by_ads = [], []
    for shard in range(plan.shards):
        searches.load_shard(con, plan, shard)
        for table in ("daily_counts", "training"):
            rows = database.query(con, f"clicks/context/{table}")
            (rows.insert_into if shard else rows.create)(table)
        sizes.append(database.query(con, "clicks/context/window_sizes", test_from=plan.test_from).df())
        by_ads.append(database.query(con, "clicks/context/clicks_by_ads").df())
        log.info("Counted clicks in shard %d of %d", shard + 1, plan.shards)
    windows = pd.concat(sizes).groupby("part").sum().to_dict("index")
    totals = pd.concat(by_ads).groupby("ads", as_index=False).sum().to_dict("list")
    return {part: WindowSize(**windows.get(part, {})) for part in PARTS}, ClicksByAds(**totals)


def _require_clicks(plan: Plan, windows: dict[str, WindowSize]) -> None:
    for part, size in windows.items():
        clicked, unclicked = size.sampled_clicked, size.sampled_searches - size.sampled_clicked
        if min(clicked, unclicked) < (least := LEAST_CLICKS[part]):
            first, last = plan.window(part)
            raise UserError(
                f"The {_WINDOW_NAMES[part]} window ({first} to {last}) has {clicked or 'no'} clicked "
                f"search(es) and {unclicked or 'none'} without a click; it needs at least {least} of each. Check "
                "that the ad log records clicks on those days, or change --holdout-days or "
                "clicks.validation_days."
            )
