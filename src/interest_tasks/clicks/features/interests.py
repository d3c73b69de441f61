"""Users' interests as known before each search, from two fits of the interest model.

The first fit ends a third of the way through the training window and serves the rest of it. The second ends
with that window and serves every later search. So no search meets a model that has seen it.
"""

import logging
from dataclasses import replace
from datetime import date
from pathlib import Path

import pandas as pd

from interest_tasks import stages
from interest_tasks.audiences.define import saved
from interest_tasks.clicks.plan import Plan
from interest_tasks.errors import UserError
from interest_tasks.interests import fit
from interest_tasks.interests import plan as interest_plans
from interest_tasks.interests.model import Model
from interest_tasks.interests.profiles import profile
from interest_tasks.storage import database
from interest_tasks.storage.database import Connection
from interest_tasks.storage.workspace import Facts, Manifest, Workspace

log = logging.getLogger(__name__)

TABLES = {
    "label_keys": "as_of DATE, label_id VARCHAR, label VARCHAR, key UBIGINT, weight FLOAT, is_keyword BOOL",
    "user_labels": "as_of DATE, user_id VARCHAR, label_id VARCHAR, score FLOAT, member BOOL, lasting BOOL",
}


def interests(ws: Workspace, name: str) -> Manifest:
    plan = Plan.open(ws, name)
    return ws.commit(plan.key("interests"), name, _write, ws, plan)


def _write(folder: Path, ws: Workspace, plan: Plan) -> Facts:
    # A fit would run its shards side by side, as if it had the machine. Here it has one task's share.
    alone = {"memory_limit": ws.settings.task_memory, "concurrent_tasks": 1}
    ws = replace(ws, settings=ws.settings.model_copy(update=alone | dict(plan.settings)))
    first, last = plan.window("train")
    cuts = sorted({first + (last - first) // 3, last}) if plan.settings.clicks.interests else []
    with database.connect(ws) as con:
        for table, columns in TABLES.items():
            con.execute(f"CREATE TABLE {table} ({columns})")
        labels = {str(cut): _add_fit(ws, con, cut) for cut in cuts if plan.log.between(None, cut).searches}
        for table in TABLES:
            con.table(table).write_parquet(str(folder / f"{table}.parquet"))
    return {"labels": labels}


def _add_fit(ws: Workspace, con: Connection, as_of: date) -> int:
    fitted, labels = interest_plans.plan_build(ws, as_of, holdout_days=0, kept=saved.kept_label_ids(ws)), 0
    try:
        stages.run(fit.LEARN, ws, fitted)
    except UserError as error:
        log.info("Going on without interests up to %s. %s", as_of, str(error).partition(". ")[0])
    else:
        labels = _copy(ws, con, fitted, as_of)
    # What the features need is now copied, so the fit goes, less the stages that a build shares with it.
    others = [other for other in interest_plans.Plan.stored(ws) if other.name != fitted.name]
    for prefix in fitted.prefixes:
        if not any(prefix in other.prefixes for other in others):
            ws.remove(prefix)
    return labels


def _copy(ws: Workspace, con: Connection, fitted: interest_plans.Plan, as_of: date) -> int:
    model = Model.open(ws, fitted.version)
    labels = {label.label_id: label.label for label in model.labels}
    words = [(label.label_id, key, 1.0, True) for label in model.labels for key in label.keys]
    for term, weights in model.pointers.items():
        words += [(label_id, term, weight, False) for label_id, weight in weights.items()]
    rows = pd.DataFrame(words, columns=["label_id", "terms", "weight", "is_keyword"])
    con.register("label_words", rows.assign(label=rows["label_id"].map(labels)))
    con.execute(f"INSERT INTO label_keys {database.sql('clicks/interests/label_keys')}", {"as_of": as_of})
    profile.attach(ws, con, fitted)
    con.execute(
        "INSERT INTO user_labels SELECT ?, user_id, label_id, score, member, lasting FROM scores", [as_of]
    )
    return len(labels)
