"""Users' interests as known before each search, from two fits of the interest model.

The first fit ends a third of the way through the training window and serves the rest of it. The second ends
with that window and serves every later search. So no search gets features from a fit that saw it.
"""

import logging
from dataclasses import replace
from datetime import date
from pathlib import Path

import pandas as pd
from duckdb import ConstantExpression

from interest_tasks import stages
from interest_tasks.audiences.define import saved
from interest_tasks.clicks.artifacts import INTERESTS, InterestFacts
from interest_tasks.clicks.plan import Plan
from interest_tasks.errors import UserError
from interest_tasks.interests import fit
from interest_tasks.interests import plan as interest_plans
from interest_tasks.interests.model import Model
from interest_tasks.interests.profiles import profile
from interest_tasks.storage import database
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.database import Connection
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

TABLES = ("label_keys", "user_labels")


def interests(ws: Workspace, name: str) -> Manifest[InterestFacts]:
    plan = Plan.open(ws, name)
    return ws.commit(INTERESTS.at(name), name, _write, ws, plan)


def _write(folder: Path, ws: Workspace, plan: Plan) -> InterestFacts:
    # A fit runs its shards side by side and uses the whole machine. Limit it to this task's share.
    alone = {"memory_limit": ws.settings.task_memory, "concurrent_tasks": 1}
    ws = replace(ws, settings=ws.settings.model_copy(update=alone | dict(plan.settings)))
    first, last = plan.window("train")
    cuts = sorted({first + (last - first) // 3, last}) if plan.settings.clicks.interests else []
    with database.connect(ws) as con:
        for table in TABLES:
            database.create_table(con, table, f"clicks/interests/no_{table}")
        found = {
            key for cut in cuts if plan.log.between(None, cut).searches for key in _add_fit(ws, con, cut)
        }
        for table in TABLES:
            con.table(table).write_parquet(str(folder / f"{table}.parquet"))
    return InterestFacts(keywords=sorted(found))


def _add_fit(ws: Workspace, con: Connection, as_of: date) -> list[str]:
    """Fit the interest model, add its rows to both tables, and return its labels' keywords."""
    fitted, keywords = interest_plans.plan_build(ws, as_of, holdout_days=0, kept=saved.kept_label_ids(ws)), []
    try:
        stages.run(fit.LEARN, ws, fitted)
    except UserError as error:
        log.info("Going on without interests up to %s. %s", as_of, str(error).partition(". ")[0])
    else:
        keywords = _copy(ws, con, fitted, as_of)
    # Delete the fit, now that its results are copied, but keep any stage that a real build also uses.
    others = [other for other in interest_plans.Plan.stored(ws) if other.name != fitted.name]
    for prefix in fitted.prefixes:
        if not any(prefix in other.prefixes for other in others):
            ws.remove(prefix)
    return keywords


def _copy(ws: Workspace, con: Connection, fitted: interest_plans.Plan, as_of: date) -> list[str]:
    model = Model.open(ws, fitted.version)
    labels = {label.label_id: label.label for label in model.labels}
    words = [(label.label_id, key, 1.0, True) for label in model.labels for key in label.keys]
    for term, weights in model.pointers.items():
        words += [(label_id, term, weight, False) for label_id, weight in weights.items()]
    rows = pd.DataFrame(words, columns=["label_id", "terms", "weight", "is_keyword"])
    con.register("label_words", rows.assign(label=rows["label_id"].map(labels)))
    database.query(con, "clicks/interests/label_keys", as_of=as_of).insert_into("label_keys")
    profile.attach(ws, con, fitted)
    columns = ("user_id", "label_id", "score", "member", "lasting")
    con.table("scores").select(ConstantExpression(as_of), *columns).insert_into("user_labels")
    return [key for label in model.labels for key in label.keys]
