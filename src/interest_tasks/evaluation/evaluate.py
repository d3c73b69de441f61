"""The last stage of a build: measure its audiences on the held-out window, and write the report."""

import logging
from datetime import timedelta
from pathlib import Path

import pandas as pd

from interest_tasks.evaluation import measures, outcomes
from interest_tasks.evaluation.artifacts import EVALUATION, Evaluation, HeldOut
from interest_tasks.interests.model import Model
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles import profile
from interest_tasks.settings.interests import RECENT_DAYS
from interest_tasks.storage import database
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.database import Connection
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)


def evaluate(ws: Workspace, plan_name: str) -> Manifest[Evaluation]:
    plan = Plan.open(ws, plan_name)
    model = Model.open(ws, plan.version)
    window = outcomes.outcomes(ws, plan, model)
    inputs = {"stage": 3, "outcomes": window.fingerprint}
    manifest = ws.commit(EVALUATION.at(plan.version), inputs, _write, ws, plan, model, window.facts)
    log.info("Evaluated %s. %s", plan.version, manifest.facts.summary)
    return manifest


def attach(ws: Workspace, con: Connection, version: str) -> None:
    """Create the views `label_evaluation`, `coverage` and `coverage_by_activity`."""
    manifest = ws.require(EVALUATION.at(version))
    for name in ("label_evaluation", "coverage", "coverage_by_activity"):
        database.view_parquet(con, name, [ws.url(manifest, f"{name}.parquet")])


def _write(folder: Path, ws: Workspace, plan: Plan, model: Model, window: HeldOut) -> Evaluation:
    from interest_tasks.evaluation import report

    columns = ["label_id", "label", "advertiser"]
    labels = pd.DataFrame({name: [getattr(label, name) for label in model.labels] for name in columns})
    # The previous version may have been pruned since this one was planned.
    previous = plan.previous if plan.previous and ws.manifest(EVALUATION.at(plan.previous)) else None
    with database.connect(ws) as con:
        profile.attach(ws, con, Plan.open(ws, previous) if previous else plan)
        database.create_table(con, "previous_members", "evaluation/previous_members", exists=bool(previous))
        profile.attach(ws, con, plan)
        outcomes.attach(ws, con, plan.version)
        first_day = plan.as_of - timedelta(RECENT_DAYS - 1)
        plan.history.between(first_day, None).attach(con)
        database.create_table(con, "recent_events", "evaluation/recent_events", first_day=first_day)
        measured, tables = measures.measure(con, labels, plan.log.has_ads)
        for name, table in tables._asdict().items():
            con.from_df(table).write_parquet(str(folder / f"{name}.parquet"))
        keywords = con.table("top_keywords").df()
    facts = Evaluation(**dict(measured), **dict(window), version=plan.version, method=plan.settings.method)
    page = report.render(facts, tables, keywords, model, Model.open(ws, previous) if previous else None)
    (folder / "report.html").write_text(page, encoding="utf-8")
    return facts
