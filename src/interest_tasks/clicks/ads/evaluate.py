"""Judge the ad models on the held-out window."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from sklearn import metrics

from interest_tasks.clicks.artifacts import AD_ABLATION, AD_MODEL, AdEvaluation, AdMeasures, PositionEffect
from interest_tasks.clicks.comparisons import compare
from interest_tasks.clicks.models.measures import calibration_curve
from interest_tasks.clicks.plan import PRODUCTION_MODEL, Plan
from interest_tasks.storage import database
from interest_tasks.storage.database import Connection
from interest_tasks.storage.workspace import Workspace


def evaluate_ads(
    ws: Workspace, con: Connection, plan: Plan, folder: Path
) -> tuple[AdEvaluation | None, dict[str, np.ndarray]]:
    """The facts, which are None if the run has no ad model, and each model's calibration curve."""
    manifest = ws.require(AD_MODEL.at(plan.name))
    files = {name: ws.url(manifest, f"{name}.parquet") for name in manifest.facts.models}
    if not files:
        return None, {}
    judged = {name: measure(con, name, file) for name, file in files.items() if name != AD_ABLATION}
    rows = sorted((row for row, _ in judged.values()), key=lambda row: (row.log_loss, row.model))
    pq.write_table(pa.Table.from_pylist([dict(row) for row in rows]), folder / "ad_evaluation.parquet")
    positions = database.query(con, "clicks/evaluate/positions", predictions=files[PRODUCTION_MODEL])
    facts = AdEvaluation(
        models=rows,
        interests=compare(con, files, PRODUCTION_MODEL, AD_ABLATION) if AD_ABLATION in files else None,
        positions=[PositionEffect(**row) for row in positions.to_arrow_table().to_pylist()],
    )
    return facts, {name: curve for name, (_, curve) in judged.items()}


def measure(con: Connection, model: str, file: str) -> tuple[AdMeasures, np.ndarray]:
    """Of a file of predictions."""
    counts = database.query(con, "clicks/evaluate/counts", predictions=file).fetchnumpy()
    probability, clicked, impressions = counts["probability"], counts["clicked"], counts["searches"]
    [(ranked_first,)] = database.query(con, "clicks/evaluate/ranked_first", predictions=file).fetchall()
    row = AdMeasures(
        model=model,
        auc=0.5 if clicked.all() else metrics.roc_auc_score(clicked, probability, sample_weight=impressions),
        log_loss=metrics.log_loss(clicked, probability, sample_weight=impressions, labels=[False, True]),
        ranked_first=ranked_first,
        predicted_clicks=float(probability @ impressions),
        actual_clicks=int(impressions[clicked].sum()),
        impressions=int(impressions.sum()),
    )
    return row, calibration_curve(**counts)
