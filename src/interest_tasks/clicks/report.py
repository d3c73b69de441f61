"""The click report: Wang and Chen's figure and tables for the user's own log, and the ad model."""

import numpy as np
from markupsafe import Markup

from interest_tasks.clicks.artifacts import Evaluation, Measures
from interest_tasks.clicks.feature_list import ENSEMBLE_SIZES, left_out
from interest_tasks.clicks.feature_titles import TITLES
from interest_tasks.clicks.plan import PARTS, Plan
from interest_tasks.reports import charts, html
from interest_tasks.reports.charts import Axis, Series, share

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
AD_NAMES = {
    "boosted": NAMES["boosted"],
    "ad_rate": "Position and the ad's rate",
    "position": "Position alone",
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
}
Curves = dict[str, np.ndarray]
"""By model, the x and the y of a chart's points."""


def render(
    facts: Evaluation,
    plan: Plan,
    calibration: Curves,
    precision: Curves,
    rankings: list[dict[str, float]],
    ad_calibration: Curves,
) -> str:
    """`rankings` has each feature's weight, highest first, by F-score and then by information gain."""
    rows, by_ads = {row.model: row for row in facts.models}, facts.clicks_by_ads
    drawn = [name for name in NAMES if name in rows] or list(rows)[:4]
    calibrated, precise = (
        [Series(title(name), *curves[name]) for name in drawn if name != "guess"]
        for curves in (calibration, precision)
    )
    ad_curves = [
        Series(text, *ad_calibration[name]) for name, text in AD_NAMES.items() if name in ad_calibration
    ]
    rates = Series("", by_ads.ads, np.divide(by_ads.clicked_searches, by_ads.searches))
    return html.render(
        "clicks.html",
        facts=facts,
        plan=plan,
        dates=[plan.window(part) for part in PARTS],
        default=rows[facts.default],
        title=title,
        lacks=[text for need, text in LACKS.items() if need in facts.lacking],
        left_out=left_out(facts.lacking),
        feature_titles=TITLES,
        main=[row for name, row in rows.items() if name in NAMES],
        feature_sets=_variants(rows, ["guo"]),
        selections=_variants(rows, [variant for variant in VARIANTS if variant != "guo"]),
        chosen_sizes=[name for base in ("crf", "svm") if (name := _best_ensemble(rows, base))],
        rankings=zip(("F-score", "Information gain"), rankings, strict=True),
        calibration_chart=_calibration_chart(calibrated),
        ad_calibration_chart=ad_curves and _calibration_chart(ad_curves),
        precision_chart=charts.lines(
            "Precision against recall", precise, share("Recall", 1), share("Precision")
        ),
        ads_chart=charts.lines(
            "Click rate by the number of ads shown",
            [rates],
            Axis("Ads shown", whole=True),
            share("Searches with a click"),
        ),
    )


def title(model: str) -> str:
    base, _, variant = model.partition("_")
    return (NAMES | AD_NAMES).get(model) or f"{base.upper()}, {VARIANTS[variant]}"


def _calibration_chart(curves: list[Series]) -> Markup:
    axes = share("Predicted"), share("Actual")
    return charts.lines("Actual against predicted click rates", curves, *axes, diagonal=True)


def _variants(rows: dict[str, Measures], variants: list[str]) -> list[Measures]:
    """The trained variants of the CRF and the SVM, each group after the model with every feature."""
    listed = []
    for base, whole in (("crf", "crf"), ("svm", "svm_rbf")):
        if trained := [f"{base}_{variant}" for variant in variants if f"{base}_{variant}" in rows]:
            listed += [rows[name] for name in (whole, *trained) if name in rows]
    return listed


def _best_ensemble(rows: dict[str, Measures], base: str) -> str | None:
    sizes = [name for name in rows if name.startswith(f"{base}_rs")]
    return min(sizes, key=lambda name: rows[name].validation_log_loss, default=None)
