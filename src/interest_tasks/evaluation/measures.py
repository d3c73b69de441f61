"""Every figure of an evaluation, from the views of a backtest's profiles and of the held-out outcomes."""

from typing import NamedTuple

import pandas as pd

from interest_tasks.evaluation import lift, ranking
from interest_tasks.evaluation.artifacts import Measures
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
    """The headline figures and the tables. `con` must also have the table `previous_members`."""
    for name in ("activity_ranks", "audience_sizes", "keyword_audiences"):
        database.create_table(con, name, f"evaluation/{name}")
    database.create_table(con, "placements", "evaluation/placements", folds=lift.FOLDS)
    tallies, same_user, thresholds, rankings, coverage = (
        database.query(con, f"evaluation/{name}").df()
        for name in ("tallies", "same_user", "thresholds", "rankings", "coverage")
    )
    sizes = con.table("audience_sizes").df().set_index("label_id")
    known_users = len(con.table("users"))

    sums = lift.cubes(tallies, labels["label_id"].tolist())
    overall = lift.overall(sums, same_user, has_ads)
    table = labels.join(lift.by_label(sums, overall.verdict)).set_index("label_id")
    table[_SIZES] = sizes[_SIZES].reindex(table.index, fill_value=0)
    ties = {name: rankings[rankings["ranking"] == name] for name in ("audience", "keyword", "sized")}
    searchers = table["searchers"]
    for name in ("audience", "keyword"):
        table[f"{name}_average_precision"] = ranking.average_precision(ties[name], searchers, known_users)
    table["base_rate"] = searchers / known_users
    table = table.reset_index()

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
        summary=lift.summary(overall),
        labels=len(table),
        findings=dict(sorted(table["finding"].value_counts().items())),
        paper=lift.paper_averages(table),
        searching=ranking.summary(table),
        coverage=dict(zip(tables.coverage["k"], tables.coverage["share"], strict=True)),
        **{column: int(sizes[column].sum()) for column in _SIZES},
    )
    return facts, tables
