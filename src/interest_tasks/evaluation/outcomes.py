"""What each user did in the held-out window, by label and by campaign."""

import logging
from datetime import timedelta
from pathlib import Path

import pyarrow as pa

from interest_tasks.interests.model import Model
from interest_tasks.interests.plan import Plan
from interest_tasks.storage import database
from interest_tasks.storage.database import Connection
from interest_tasks.storage.workspace import Facts, Manifest, Workspace

log = logging.getLogger(__name__)

_PER_USER = ("label_outcomes", "campaign_outcomes", "label_searchers", "held_out_users")
_BATCH = 500_000  # Texts tokenised at once: about 300 MB.


def outcomes(ws: Workspace, plan: Plan, model: Model) -> Manifest:
    inputs = {"stage": 1, "plan": plan.name}
    return ws.commit(_key(plan.version), inputs, _write, ws, plan, model)


def attach(ws: Workspace, con: Connection, version: str) -> None:
    """Create the views `label_outcomes`, `campaign_outcomes`, `label_searchers` and `held_out_users`."""
    manifest = ws.require(_key(version))
    for name in _PER_USER:
        database.view_parquet(con, name, [ws.url(manifest, f"{name}.parquet")])


def _key(version: str) -> str:
    return f"profiles/{version}/outcomes"  # Not under models/, which holds no user id.


def _write(folder: Path, ws: Workspace, plan: Plan, model: Model) -> Facts:
    days = [plan.as_of + timedelta(n + 1) for n in range(plan.holdout_days)]
    window = plan.log.between(plan.as_of + timedelta(1), None)
    # On a day whose clicks have not arrived, every ad would look ignored.
    covered = window.covered_days if plan.log.has_ads else []
    with database.connect(ws) as con:
        window.attach(con)
        database.create_table(con, "ad_events", "evaluation/ad_events", days=covered)
        database.create_table(con, "ad_keywords", "evaluation/ad_keywords")
        database.create_table(con, "held_out_searches", "evaluation/held_out_searches", as_of=plan.as_of)
        _match_texts(con, model)
        rows = {
            name: database.write_parquet(con, folder / f"{name}.parquet", f"evaluation/{name}")
            for name in _PER_USER
        }
        top = plan.settings.evaluation.top_keywords
        database.write_parquet(con, folder / "top_keywords.parquet", "evaluation/top_keywords", top=top)
        impressions, clicks = con.execute("SELECT sum(impressions), sum(clicks) FROM ad_events").fetchall()[0]
    log.info("Held-out window of %d day(s): %s", len(days), rows)
    return {
        "first_day": plan.as_of + timedelta(1),
        "last_day": plan.until,
        "uncovered_days": [day for day in days if day not in covered] if plan.log.has_ads else [],
        "users": rows["held_out_users"],
        "impressions": impressions or 0,
        "clicks": clicks or 0,
    }


def _match_texts(con: Connection, model: Model) -> None:
    """Create `text_labels`: one row for each label that a query or an ad keyword holds."""
    database.create_table(con, "texts", "evaluation/texts")
    con.execute("CREATE TEMP TABLE text_labels (text VARCHAR, label_id VARCHAR)")
    label_ids = pa.array([label.label_id for label in model.labels], pa.string())
    for start in range(0, len(con.table("texts")), _BATCH):
        batch = con.sql("FROM texts WHERE rowid >= $1 AND rowid < $2", params=[start, start + _BATCH])
        texts = batch.to_arrow_table()["text"]
        rows, columns = model.match(texts).nonzero()
        found = pa.table({"text": texts.take(rows), "label_id": label_ids.take(columns)})
        con.from_arrow(found).insert_into("text_labels")
