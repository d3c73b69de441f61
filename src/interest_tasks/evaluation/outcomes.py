"""What each user did in the held-out window, by label and by campaign."""

import logging
from datetime import timedelta
from pathlib import Path

import pyarrow as pa

from interest_tasks.evaluation.artifacts import OUTCOMES, HeldOut
from interest_tasks.interests.model import Model
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles import items
from interest_tasks.storage import database
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.database import Connection
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

_PER_USER = (
    "label_outcomes",
    "campaign_outcomes",
    "label_searchers",
    "held_out_users",
    "label_purchases",
    "held_out_buyers",
)
_BATCH = 500_000  # Texts tokenised at once: about 300 MB.


def outcomes(ws: Workspace, plan: Plan, model: Model) -> Manifest[HeldOut]:
    inputs = {"stage": 2, "plan": plan.name}
    return ws.commit(OUTCOMES.at(plan.version), inputs, _write, ws, plan, model)


def attach(ws: Workspace, con: Connection, version: str) -> None:
    """Create a view of each table in `_PER_USER`, and of `top_keywords`."""
    database.view_files(ws, con, ws.require(OUTCOMES.at(version)))


def _write(folder: Path, ws: Workspace, plan: Plan, model: Model) -> HeldOut:
    days = [plan.as_of + timedelta(n + 1) for n in range(plan.holdout_days)]
    window = plan.log.between(plan.as_of + timedelta(1), None)
    # On a day whose clicks have not arrived, every ad would look ignored.
    covered = window.covered_days if plan.log.has_ads else []
    with_events = {day.day for day in window.stored if "events" in day.urls}
    with database.connect(ws) as con:
        window.attach(con)
        database.create_table(con, "ad_events", "evaluation/ad_events", days=covered)
        database.create_table(con, "ad_keywords", "evaluation/ad_keywords")
        database.create_table(con, "held_out_searches", "evaluation/held_out_searches", as_of=plan.as_of)
        database.create_table(con, "held_out_events", "evaluation/held_out_events", as_of=plan.as_of)
        items.attach(ws, con, plan)
        if not plan.log.has_events:
            con.from_arrow(pa.schema({"item_id": pa.string(), "query": pa.string()}).empty_table()).create(
                "leads"
            )
        database.create_table(con, "item_texts", "evaluation/item_texts")
        _match_texts(con, model)
        rows = {
            name: database.write_parquet(con, folder / f"{name}.parquet", f"evaluation/{name}")
            for name in _PER_USER
        }
        top = plan.settings.evaluation.top_keywords
        database.write_parquet(con, folder / "top_keywords.parquet", "evaluation/top_keywords", top=top)
        impressions, clicks = database.query(con, "evaluation/ad_totals").fetchall()[0]
        purchases, revenue = database.query(con, "evaluation/purchase_totals").fetchall()[0]
    log.info("Held-out window of %d day(s): %s", len(days), rows)
    return HeldOut(
        first_day=plan.as_of + timedelta(1),
        last_day=plan.until,
        uncovered_days=[day for day in days if day not in covered] if plan.log.has_ads else [],
        users=rows["held_out_users"],
        impressions=impressions,
        clicks=clicks,
        purchases=purchases,
        revenue=revenue,
        days_without_events=[day for day in days if day not in with_events] if plan.log.has_events else [],
    )


def _match_texts(con: Connection, model: Model) -> None:
    """Create `text_labels`: one row for each label that a query, an ad keyword or an item's text holds."""
    database.create_table(con, "texts", "evaluation/texts")
    schema = pa.schema({"text": pa.string(), "label_id": pa.string()})
    con.from_arrow(schema.empty_table()).create("text_labels")
    label_ids = pa.array([label.label_id for label in model.labels], pa.string())
    for start in range(0, len(con.table("texts")), _BATCH):
        texts = con.table("texts").limit(_BATCH, offset=start).to_arrow_table()["text"]
        rows, columns = model.match(texts).nonzero()
        found = pa.table({"text": texts.take(rows), "label_id": label_ids.take(columns)})
        con.from_arrow(found).insert_into("text_labels")
