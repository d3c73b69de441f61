"""Judge a run's models on the held-out window, and write the report."""

import logging
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from interest_tasks.clicks import feature_list, report
from interest_tasks.clicks.features import features
from interest_tasks.clicks.models import measures, selection
from interest_tasks.clicks.models.study import ABLATION
from interest_tasks.clicks.plan import PARTS, PRODUCTION_MODEL, Plan
from interest_tasks.storage import database
from interest_tasks.storage.database import Connection
from interest_tasks.storage.pointers import CLICKS
from interest_tasks.storage.workspace import Facts, Manifest, Workspace

log = logging.getLogger(__name__)


def evaluate(ws: Workspace, name: str, models: list[str]) -> Manifest:
    """Commit a version of the click models. Its facts give its name, as `version`."""
    plan = Plan.open(ws, name)
    # The view reads the models' own files, so the evaluation is stale if they were written again.
    folders = [ws.require(plan.key(f"models/{model}")).folder for model in models]
    return ws.commit(CLICKS.evaluation_key.format(plan.version(models)), folders, _write, ws, plan, models)


def _write(folder: Path, ws: Workspace, plan: Plan, models: list[str]) -> Facts:
    rows, curves, files, trained_by = [], {}, {}, {}
    with database.connect(ws) as con:
        for model in models:
            manifest = ws.require(plan.key(f"models/{model}"))
            for name, chosen in manifest.facts.items():
                files[name] = ws.url(manifest, f"{name}.parquet")
                if name == ABLATION:
                    continue
                counts = database.query(con, "clicks/evaluate/outcomes", predictions=files[name]).fetchnumpy()
                rows.append(
                    {"model": name} | measures.measure(**counts, threshold=chosen["threshold"]) | chosen
                )
                curves[name] = measures.calibration_curve(**counts), measures.precision_recall_curve(**counts)
                trained_by[name] = model
        rows.sort(key=lambda row: (row["log_loss"], row["model"]))
        lead = _compare(con, files, rows[0]["model"], rows[1]["model"]) if len(rows) > 1 else None
        interests = _compare(con, files, "boosted", ABLATION) if ABLATION in files else None
    validated = min(rows, key=lambda row: row["validation_log_loss"])["model"]
    facts: Facts = ws.require(plan.key("context")).facts | {
        "version": plan.version(models),
        "plan": plan.name,
        "models": rows,
        "trained_by": trained_by,
        "default": PRODUCTION_MODEL if PRODUCTION_MODEL in trained_by else validated,
        "lead": lead,
        "interests": interests,
        "dates": {part: plan.window(part) for part in PARTS},
        "clicked_sessions_only": plan.settings.clicks.clicked_sessions_only,
    }
    facts["left_out"] = feature_list.left_out(facts["lacking"])
    pq.write_table(pa.Table.from_pylist(rows), folder / "click_evaluation.parquet")
    page = report.render(facts, curves, _rankings(ws, plan, facts["left_out"]))
    (folder / "report.html").write_text(page, encoding="utf-8")
    log.info("Evaluated %d click model(s) on %d held-out searches", len(rows), rows[0]["searches"])
    return facts


def _compare(con: Connection, files: dict[str, str], first: str, second: str) -> Facts:
    pair = [files[first], files[second]]
    gaps = database.query(con, "clicks/evaluate/loss_gaps", predictions=pair, first=first).fetchnumpy()
    return {"model": first, "over": second} | measures.significance(gaps["searches"], gaps["gain"])


def _rankings(ws: Workspace, plan: Plan, left_out: list[str]) -> list[list[tuple[str, str, float]]]:
    """The paper's Table 6: for F-score and information gain, each feature with its level and weight."""
    train = features.read(ws, plan, "train")
    names = [name for name in feature_list.names(feature_list.PAPER) if name not in left_out]
    rankings = selection.rank(train, names, selection.f_score, selection.information_gain)
    return [
        [(name, feature_list.FEATURES[name].level, weight) for name, weight in r.items()] for r in rankings
    ]
