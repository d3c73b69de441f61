"""Every figure of an evaluation, from the views of a backtest's profiles and of the held-out outcomes."""

from typing import NamedTuple

import pandas as pd

from interest_tasks.evaluation import lift, ranking, sales
from interest_tasks.evaluation.artifacts import Measures, Overall, Sales
from interest_tasks.evaluation.folds import FOLDS
from interest_tasks.storage import database
from interest_tasks.storage.database import Connection

_SIZES = ["members", "members_gained", "members_lost"]


class Tables(NamedTuple):
    label_evaluation: pd.DataFrame
    coverage: pd.DataFrame
    coverage_by_activity: pd.DataFrame
    curves: pd.DataFrame
    thresholds: pd.DataFrame


def measure(con: Connection, labels: pd.DataFrame, has_ads: bool) -> tuple[Measures, Tables]:
    """The headline figures and the tables. `con` must also have `previous_members` and `recent_events`."""
    for name in ("activity_ranks", "audience_sizes", "keyword_audiences"):
        database.create_table(con, name, f"evaluation/{name}")
    database.create_table(con, "placements", "evaluation/placements", folds=FOLDS)
    tallies, same_user, thresholds, rankings, coverage = (
        database.query(con, f"evaluation/{name}").df()
        for name in ("tallies", "same_user", "thresholds", "rankings", "coverage")
    )
    sizes = con.table("audience_sizes").df().set_index("label_id")
    known_users = len(con.table("users"))

    sums = lift.cubes(tallies, labels["label_id"].tolist())
    overall = lift.overall(sums, same_user, has_ads)
    sold, sold_by_label = _sales(con, labels["label_id"].tolist())
    table = labels.join(lift.by_label(sums, overall.verdict)).set_index("label_id")
    table[_SIZES] = sizes[_SIZES].reindex(table.index, fill_value=0)
    ties = {name: rankings[rankings["ranking"] == name] for name in ("audience", "keyword", "sized")}
    searchers = table["searchers"]
    for name in ("audience", "keyword"):
        table[f"{name}_average_precision"] = ranking.average_precision(ties[name], searchers, known_users)
    table["base_rate"] = searchers / known_users
    table = table.reset_index().join(sold_by_label)

    everyone = coverage["min_searches"].isna()
    tables = Tables(
        label_evaluation=table,
        coverage=coverage.loc[everyone, ["k", "share"]],
        coverage_by_activity=coverage[~everyone],
        curves=ranking.curves(ties["sized"], searchers, known_users),
        thresholds=lift.by_threshold(thresholds, table),
    )
    facts = Measures(
        **dict(overall),
        summary=" ".join(summaries(overall, sold).values()),
        sales=sold,
        labels=len(table),
        findings=dict(sorted(table["finding"].value_counts().items())),
        paper=lift.paper_averages(table),
        searching=ranking.summary(table),
        coverage=dict(zip(tables.coverage["k"], tables.coverage["share"], strict=True)),
        **{column: int(sizes[column].sum()) for column in _SIZES},
    )
    return facts, tables


def summaries(clicks: Overall, sold: Sales | None) -> dict[str, str]:
    """The verdicts in words. With purchases to judge by, the lack of an ad log needs no mention."""
    found = {} if sold and clicks.verdict == "no ad log" else {"clicks": lift.summary(clicks)}
    return found | {"sales": sales.summary(sold)} if sold else found


def _sales(con: Connection, label_ids: list[str]) -> tuple[Sales | None, pd.DataFrame]:
    tallies, same_buyer = (
        database.query(con, f"evaluation/{name}", folds=FOLDS).df()
        for name in ("sales_tallies", "same_buyer")
    )
    sums = sales.sums(tallies, same_buyer, label_ids)
    overall = sales.overall(sums)
    return overall if len(con.table("held_out_buyers")) else None, sales.by_label(sums, overall.verdict)
