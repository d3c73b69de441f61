"""The last stage of a build: measure its audiences on the held-out window, and write the report."""

import logging
from pathlib import Path

import pandas as pd

from interest_tasks.evaluation import measures, outcomes
from interest_tasks.interests.model import Model
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles import profile
from interest_tasks.storage import database
from interest_tasks.storage.database import Connection
from interest_tasks.storage.workspace import Facts, Manifest, Workspace

log = logging.getLogger(__name__)

_VIEWS = ("label_evaluation", "coverage", "coverage_by_activity")


def evaluate(ws: Workspace, plan_name: str) -> Manifest:
    plan = Plan.open(ws, plan_name)
    model = Model.open(ws, plan.version)
    window = outcomes.outcomes(ws, plan, model)
    inputs = {"stage": 2, "outcomes": window.fingerprint}
    manifest = ws.commit(f"models/{plan.version}/evaluate", inputs, _write, ws, plan, model, window)
    log.info("Evaluated %s. %s", plan.version, manifest.facts["summary"])
    return manifest


def attach(ws: Workspace, con: Connection, version: str) -> None:
    """Create the views `label_evaluation`, `coverage` and `coverage_by_activity`."""
    manifest = ws.require(f"models/{version}/evaluate")
    for name in _VIEWS:
        database.view_parquet(con, name, [ws.url(manifest, f"{name}.parquet")])


def _write(folder: Path, ws: Workspace, plan: Plan, model: Model, window: Manifest) -> Facts:
    from interest_tasks.evaluation import report

    columns = ["label_id", "label", "advertiser"]
    labels = pd.DataFrame({name: [getattr(label, name) for label in model.labels] for name in columns})
    with database.connect(ws) as con:
        previous = _keep_previous_members(ws, con, plan)
        profile.attach(ws, con, plan)
        outcomes.attach(ws, con, plan.version)
        facts, tables = measures.measure(con, labels, plan.log.has_ads)
        for name, table in tables.items():
            con.from_df(table).write_parquet(str(folder / f"{name}.parquet"))
        keywords = con.read_parquet(ws.url(window, "top_keywords.parquet"), hive_partitioning=False).df()

    missing = keywords[~keywords["labelled"]]
    listed = missing[~model.sensitive(missing["keyword"].tolist())]
    facts |= window.facts | {
        "version": plan.version,
        "method": plan.settings.method,
        "changes": previous and _label_changes(Model.open(ws, previous), model) | {"since": previous},
        "keywords": {"top": len(keywords), "missing": len(missing), "withheld": len(missing) - len(listed)},
    }
    page = report.render(facts, dict(model.facts), tables | {"missing_keywords": listed})
    (folder / "report.html").write_text(page, encoding="utf-8")
    return facts


def _keep_previous_members(ws: Workspace, con: Connection, plan: Plan) -> str | None:
    """Create `previous_members`, and name their version if there is one that has not been pruned."""
    con.execute("CREATE TEMP TABLE previous_members (user_id VARCHAR, label_id VARCHAR)")
    if not (plan.previous and ws.manifest(f"models/{plan.previous}/evaluate")):
        return None
    profile.attach(ws, con, Plan.open(ws, plan.previous))
    con.execute("INSERT INTO previous_members SELECT user_id, label_id FROM scores WHERE member")
    return plan.previous


def _label_changes(before: Model, after: Model) -> Facts:
    old, new = ({label.label_id: label.label for label in model.labels} for model in (before, after))
    return {
        "gained": [name for label_id, name in new.items() if label_id not in old],
        "lost": [name for label_id, name in old.items() if label_id not in new],
    }
