"""The click report: Wang and Chen's figure and tables for the user's own log."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from interest_tasks.clicks.feature_list import ENSEMBLE_SIZES
from interest_tasks.reports import charts, html
from interest_tasks.reports.charts import Axis, Series

NAMES = {
    "boosted": "Boosted trees",
    "crf": "CRF",
    "svm_rbf": "SVM, RBF kernel",
    "svm_linear": "SVM, linear",
    "network": "Neural network",
    "tree": "Decision tree",
    "markov": "Markov model",
    "guess": "Majority guess",
}
VARIANTS = {
    "guo": "Query + Click features",
    "fs": "F-score",
    "ig": "information gain",
    **{f"rs{size}": f"{size} random subspaces" for size in ENSEMBLE_SIZES},
}
LACKS = {
    "pages": "page numbers",
    "locations": "locations",
    "positions": "ad positions",
    "ads": "ads source",
    "domains": "ad domains",
    "interests": "interests (they are turned off, or the training window is too small for any label)",
}


def render(
    facts: dict[str, Any],
    curves: dict[str, tuple[np.ndarray, np.ndarray]],
    rankings: Sequence[Sequence[tuple[str, str, float]]],
) -> str:
    """`curves` holds each model's calibration and precision-recall points; `rankings` is Table 6."""
    rows = {row["model"]: row for row in facts["models"]}
    drawn = [name for name in NAMES if name in rows] or list(rows)[:4]
    calibration, precision = (
        [Series(title(name), *curves[name][kind]) for name in drawn if name != "guess"] for kind in (0, 1)
    )
    by_ads = {name: np.array(values) for name, values in facts["clicks_by_ads"].items()}
    rates = Series("", by_ads["ads"], by_ads["clicked_searches"] / by_ads["searches"])
    from_zero = (0, None)
    return html.render(
        "clicks.html",
        facts=facts,
        default=rows[facts["default"]],
        title=title,
        lacks=[text for need, text in LACKS.items() if need in facts["lacking"]],
        main=[row for name, row in rows.items() if name in NAMES],
        feature_sets=_variants(rows, ["guo"]),
        selections=_variants(rows, [variant for variant in VARIANTS if variant != "guo"]),
        chosen_sizes=[name for base in ("crf", "svm") if (name := _best_ensemble(rows, base))],
        rankings=zip(("F-score", "Information gain"), rankings, strict=True),
        calibration_chart=charts.lines(
            "Actual against predicted click rates",
            calibration,
            Axis("Predicted", percent=True, limits=from_zero),
            Axis("Actual", percent=True, limits=from_zero),
            diagonal=True,
        ),
        precision_chart=charts.lines(
            "Precision against recall",
            precision,
            Axis("Recall", percent=True, limits=(0, 1)),
            Axis("Precision", percent=True, limits=from_zero),
        ),
        ads_chart=charts.lines(
            "Click rate by the number of ads shown",
            [rates],
            Axis("Ads shown", whole=True),
            Axis("Searches with a click", percent=True, limits=from_zero),
        ),
    )


def title(model: str) -> str:
    base, _, variant = model.partition("_")
    return NAMES.get(model) or f"{base.upper()}, {VARIANTS[variant]}"


def _variants(rows: dict[str, Any], variants: list[str]) -> list[Any]:
    """The trained variants of the CRF and the SVM, each group after the model with every feature."""
    shown = []
    for base, whole in (("crf", "crf"), ("svm", "svm_rbf")):
        if trained := [f"{base}_{variant}" for variant in variants if f"{base}_{variant}" in rows]:
            shown += [rows[name] for name in (whole, *trained) if name in rows]
    return shown


def _best_ensemble(rows: dict[str, Any], base: str) -> str | None:
    sizes = [name for name in rows if name.startswith(f"{base}_rs")]
    return min(sizes, key=lambda name: rows[name]["validation_log_loss"], default=None)
