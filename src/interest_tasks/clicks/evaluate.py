"""Judge a run's models on the held-out window, and write the report."""

import logging
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from interest_tasks.clicks import feature_list, report
from interest_tasks.clicks.ads.evaluate import evaluate_ads
from interest_tasks.clicks.artifacts import AD_MODEL, CONTEXT, EVALUATION, MODEL, Evaluation
from interest_tasks.clicks.comparisons import compare
from interest_tasks.clicks.features import features
from interest_tasks.clicks.models import measures, selection
from interest_tasks.clicks.plan import PRODUCTION_MODEL, Plan
from interest_tasks.storage import database
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)


def evaluate(ws: Workspace, name: str, models: list[str]) -> Manifest[Evaluation]:
    """Commit a version of the click models."""
    plan = Plan.open(ws, name)
    # The view reads the models' own files, so the evaluation is stale if they were written again.
    folders = [ws.require(MODEL.at(name, model)).folder for model in models]
    folders.append(ws.require(AD_MODEL.at(name)).folder)
    return ws.commit(EVALUATION.at(plan.version(models)), folders, _write, ws, plan, models)


def _write(folder: Path, ws: Workspace, plan: Plan, models: list[str]) -> Evaluation:
    rows, calibration, precision, files, trained_by = [], {}, {}, {}, {}
    with database.connect(ws) as con:
        for model in models:
            manifest = ws.require(MODEL.at(plan.name, model))
            for name, tuning in manifest.facts.items():
                files[name] = ws.url(manifest, f"{name}.parquet")
                counts = database.query(con, "clicks/evaluate/counts", predictions=files[name]).fetchnumpy()
                rows.append(measures.measure(name, tuning, **counts))
                calibration[name] = measures.calibration_curve(**counts)
                precision[name] = measures.precision_recall_curve(**counts)
                trained_by[name] = model
        ads, ad_calibration = evaluate_ads(ws, con, plan, folder)
        rows.sort(key=lambda row: (row.log_loss, row.model))
        validated = min(rows, key=lambda row: row.validation_log_loss).model
        facts = Evaluation(
            **dict(ws.require(CONTEXT.at(plan.name)).facts),
            version=plan.version(models),
            plan=plan.name,
            models=rows,
            trained_by=trained_by,
            default=PRODUCTION_MODEL if PRODUCTION_MODEL in trained_by else validated,
            lead=compare(con, files, rows[0].model, rows[1].model) if len(rows) > 1 else None,
            ads=ads,
        )
    pq.write_table(pa.Table.from_pylist([dict(row) for row in rows]), folder / "click_evaluation.parquet")
    names = [feature.name for feature in feature_list.PAPER if feature.needs not in facts.lacking]
    train = features.read(ws, plan, "train")
    rankings = selection.rank(train, names, selection.f_score, selection.information_gain)
    page = report.render(facts, plan, calibration, precision, rankings, ad_calibration)
    (folder / "report.html").write_text(page, encoding="utf-8")
    log.info("Evaluated %d click model(s) on %d held-out searches", len(rows), rows[0].searches)
    return facts
