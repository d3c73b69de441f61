"""The evaluation report of one model version. Anyone may see it: it holds no user id and no query."""

from datetime import timedelta

import pandas as pd
from markupsafe import Markup
from numpy.typing import ArrayLike

from interest_tasks.evaluation.artifacts import AUDIENCES, Evaluation
from interest_tasks.evaluation.intervals import Interval
from interest_tasks.evaluation.measures import Tables, summaries
from interest_tasks.interests.model import Model
from interest_tasks.reports import charts, html
from interest_tasks.reports.charts import Axis, Series, share

_ACTIVITY = {0: "No searches", 1: "1 or 2 searches", 3: "3 to 9", 10: "10 to 99", 100: "100 or more"}
_NAMED_POINTS = 5


def render(
    facts: Evaluation, tables: Tables, keywords: pd.DataFrame, model: Model, previous: Model | None
) -> str:
    """`keywords` has the rows of `top_keywords.sql`."""
    labels, missing = tables.label_evaluation, keywords["keyword"][~keywords["labelled"]]
    judged = labels[labels["finding"] != "too little data"]
    ordered = labels.sort_values(["members", "label"], ascending=[False, True]).assign(
        click_rank=labels["ctr_lift_low"].rank(ascending=False, na_option="bottom"),
        sales_rank=labels["conversion_lift_low"].rank(ascending=False, na_option="bottom"),
    )
    sold = facts.sales.audiences if facts.sales else {}
    bands = tables.coverage_by_activity.groupby("min_searches")
    return html.render(
        "evaluation.html",
        facts=facts,
        as_of=facts.first_day - timedelta(1),
        summaries=summaries(facts, facts.sales),
        headline_lifts=_headline_lifts(facts),
        model=model.facts,
        previous=previous,
        changes=previous and {"gained": _only_in(model, previous), "lost": _only_in(previous, model)},
        names=AUDIENCES,
        labels=ordered.to_dict("records"),
        top_keywords=len(keywords),
        missing=len(missing),
        missing_keywords=missing[~model.sensitive(missing.tolist())].tolist(),
        thresholds=tables.thresholds.to_dict("records"),
        bands=[(_ACTIVITY[b], g["users"].max(), g.set_index("k")["share"].to_dict()) for b, g in bands],
        lift_chart=_lift_chart(
            "click-through", {name: one.ctr_lift for name, one in facts.audiences.items()}
        ),
        conversion_chart=_lift_chart("conversion", {name: one.conversion_lift for name, one in sold.items()}),
        probability_chart=None if judged.empty else _probability_chart(judged),
        threshold_chart=None if tables.thresholds.empty else _threshold_chart(tables.thresholds),
        coverage_chart=_coverage_chart(tables.coverage, tables.coverage_by_activity),
    )


def reach_chart(users: ArrayLike, precision: ArrayLike, base_rate: ArrayLike) -> Markup:
    """One label's rows of `curves.parquet`."""
    everyone = pd.Series(base_rate, index=pd.Series(users).index)
    return charts.lines(
        "Reach against precision",
        [Series("The audience", users, precision), Series("All users", users, everyone, muted=True)],
        Axis("Audience size", log=True),
        share("Went on to search for it"),
    )


def _only_in(model: Model, other: Model) -> list[str]:
    shared = {label.label_id for label in other.labels}
    return [label.label for label in model.labels if label.label_id not in shared]


def _headline_lifts(facts: Evaluation) -> dict[str, Interval | None]:
    """Heavy users gain on all but click-through rate, so the others are no headline unless the checks hold."""
    found = {"click-through rate": facts.checks.get("everyone")}
    if facts.verdict == "lift":
        found["user click probability"] = facts.audiences["audience"].lift
    if facts.sales and facts.sales.verdict == "lift":
        sold = facts.sales.audiences["audience"]
        found |= {"conversion rate": sold.conversion_lift, "revenue a user": sold.revenue_lift}
    return found


def _lift_chart(rate: str, lifts: dict[str, Interval | None]) -> Markup | None:
    rows = [(AUDIENCES[name], one.value - 1, one.low - 1, one.high - 1) for name, one in lifts.items() if one]
    axis = Axis(f"Lift in {rate} rate", percent=True)
    return charts.intervals("Lift of each kind of audience", rows, axis, reference=0) if rows else None


def _probability_chart(labels: pd.DataFrame) -> Markup:
    """The paper's Figure 4, with the labels farthest from the diagonal named."""
    points = labels.assign(x=labels["probability"], y=labels["audience_probability"])
    points = points.loc[(points["x"] - points["y"]).sort_values(kind="stable").index]
    named = pd.concat([points.head(_NAMED_POINTS), points.tail(2)])
    clear = points["finding"] == "lift"
    groups = {"Clear lift in click-through rate": points[clear], "No clear lift": points[~clear]}
    return charts.scatter(
        "User click probability of each label's members against that of everyone",
        [Series(name, g["x"], g["y"], muted=name == "No clear lift") for name, g in groups.items()],
        share("Everyone shown the label's ads"),
        share("The label's members"),
        notes=list(named[["label", "x", "y"]].itertuples(index=False)),
    )


def _coverage_chart(everyone: pd.DataFrame, by_activity: pd.DataFrame) -> Markup:
    """The paper's Figure 5."""
    bands = by_activity[by_activity["min_searches"] > 0].groupby("min_searches")
    series = [Series("All users", everyone["k"], everyone["share"])]
    series += [Series(_ACTIVITY[band], rows["k"], rows["share"]) for band, rows in bands]
    return charts.lines(
        "Share of users with at least k labels",
        series,
        Axis("At least this many labels", whole=True),
        share("Share of users", 1.03),
    )


def _threshold_chart(rows: pd.DataFrame) -> Markup:
    """The paper's Figure 6. It stops where so few labels are left that they, not the threshold, shape it."""
    rows = rows[rows["labels"] >= rows["labels"].max() / 5]
    return charts.lines(
        "Average user click probability at each score threshold",
        [
            Series("Users at or above the threshold", rows["threshold"], rows["audience_probability"]),
            Series("Everyone, on the same labels", rows["threshold"], rows["probability"], muted=True),
        ],
        Axis("Score threshold", limits=(0, 1)),
        share("Average user click probability"),
    )
