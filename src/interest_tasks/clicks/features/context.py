"""What the features need to know about all users at once.

The vocabulary, categories and intent clusters come from the training window alone. The running counts go on
through the whole log, and a search only ever reads those of the days before it.
"""

import logging
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from interest_tasks.clicks import model_files
from interest_tasks.clicks.feature_list import VOCABULARY
from interest_tasks.clicks.features import searches
from interest_tasks.clicks.plan import Plan
from interest_tasks.clicks.topics.topics import Topics
from interest_tasks.errors import UserError
from interest_tasks.storage import database
from interest_tasks.storage.database import Connection
from interest_tasks.storage.workspace import Facts, Manifest, Workspace

log = logging.getLogger(__name__)

LEAST_CLICKS = {"train": 5, "validation": 1, "test": 1}
_WINDOW_NAMES = {"train": "training", "validation": "validation", "test": "held-out"}


def context(ws: Workspace, name: str) -> Manifest:
    plan = Plan.open(ws, name)
    return ws.commit(plan.key("context"), name, _write, ws, plan)


def attach(
    ws: Workspace, con: Connection, plan: Plan, stages: Sequence[str] = ("interests", "context")
) -> None:
    """Show each table that these stages stored as a view of its name."""
    for manifest in (ws.require(plan.key(stage)) for stage in stages):
        for file in manifest.files:
            if file.endswith(".parquet"):
                database.view_parquet(con, file.removesuffix(".parquet"), [ws.url(manifest, file)])


def _write(folder: Path, ws: Workspace, plan: Plan) -> Facts:
    with database.connect(ws) as con:
        facts = _gather(con, plan)
        _require_clicks(plan, facts["windows"])
        attach(ws, con, plan, ["interests"])
        database.write_parquet(con, folder / "running_counts.parquet", "clicks/context/running_counts")
        database.write_parquet(con, folder / "sites.parquet", "clicks/context/sites")
        database.write_parquet(
            con, folder / "vocabulary.parquet", "clicks/context/vocabulary", size=VOCABULARY
        )
        database.view_parquet(con, "vocabulary", [str(folder / "vocabulary.parquet")])
        absent = database.query(con, "clicks/context/lacking").df().iloc[0]
        # Row numbers start again in each shard.
        in_order = "row_number() OVER (ORDER BY user_id, ts, search_id)"
        con.execute(f"CREATE TABLE chosen AS SELECT * REPLACE ({in_order} AS search) FROM training")
        inputs = searches.topic_inputs(con, plan.settings.language, bool(absent["categories"]))
    topics = Topics.fit(*inputs)
    model_files.save(folder, topics)
    log.info("Learnt %d intent clusters and %d categories", len(topics.intents.types), len(topics.categories))
    train = facts["windows"]["train"]
    base_rate = train["clicked_searches"] / train["searches"]
    return facts | {"lacking": absent.index[absent].tolist(), "base_rate": base_rate}


def _gather(con: Connection, plan: Plan) -> Facts:
    """Read the log a shard at a time into `daily_counts` and `training`, and describe it."""
    selects = {
        "daily_counts": database.sql("clicks/context/daily_counts"),
        "training": "SELECT * FROM windows WHERE part = 'train' AND sampled",
    }
    sizes, by_ads = [], []
    for shard in range(plan.shards):
        searches.load_shard(con, plan, shard)
        for table, select in selects.items():
            con.execute(f"INSERT INTO {table} {select}" if shard else f"CREATE TABLE {table} AS {select}")
        sizes.append(database.query(con, "clicks/context/window_sizes", test_from=plan.test_from).df())
        by_ads.append(database.query(con, "clicks/context/clicks_by_ads").df())
        log.info("Counted clicks in shard %d of %d", shard + 1, plan.shards)
    return {
        "windows": pd.concat(sizes).groupby("part").sum().astype(int).to_dict("index"),
        "clicks_by_ads": pd.concat(by_ads).groupby("ads", as_index=False).sum().astype(int).to_dict("list"),
    }


def _require_clicks(plan: Plan, windows: Facts) -> None:
    for part, least in LEAST_CLICKS.items():
        size = windows.get(part, {"sampled_searches": 0, "sampled_clicked": 0})
        clicked, quiet = size["sampled_clicked"], size["sampled_searches"] - size["sampled_clicked"]
        if min(clicked, quiet) < least:
            first, last = plan.window(part)
            raise UserError(
                f"The {_WINDOW_NAMES[part]} window ({first} to {last}) has {clicked or 'no'} clicked "
                f"search(es) and {quiet or 'none'} without a click; it needs at least {least} of each. Check "
                "that the ad log records clicks on those days, or change --holdout-days or "
                "clicks.validation_days."
            )
