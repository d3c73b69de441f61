"""How well a ranking of users foretells who searches for a label. It needs no ad log."""

import numpy as np
import pandas as pd

from interest_tasks.evaluation.artifacts import Searching

MIN_USERS = 5
_POINTS = 30


def average_precision(ties: pd.DataFrame, searchers: pd.Series, users: int) -> pd.Series:
    """By label, as scikit-learn defines it. Users that the ranking leaves out tie for the last place.

    `ties` has `label_id`, `users` and `searchers`, best first; `searchers` is each label's total.
    """
    reached = _reached(ties)
    earned = (ties["searchers"] * reached["precision"]).groupby(ties["label_id"]).sum()
    left_out = searchers - ties.groupby("label_id")["searchers"].sum().reindex(searchers.index, fill_value=0)
    return (earned.reindex(searchers.index, fill_value=0) + left_out * searchers / users) / searchers


def curves(ties: pd.DataFrame, searchers: pd.Series, users: int) -> pd.DataFrame:
    """Reach against precision: for each label, audiences of a few dozen sizes, spaced evenly in logarithm."""
    points = _reached(ties)
    points = points[points["users"] >= MIN_USERS]
    largest = points.groupby("label_id")["users"].transform("max")
    step = np.ceil(_POINTS * np.log(points["users"]) / np.log(largest))
    points = points.groupby(["label_id", step.rename("step")]).tail(1)
    return points.assign(base_rate=searchers.loc[points["label_id"]].to_numpy() / users)


def summary(labels: pd.DataFrame) -> Searching | None:
    """Means over the labels that enough users searched for, and each audience's share of searchers."""
    judged = labels[labels["searchers"] >= MIN_USERS]
    if judged.empty:
        return None
    members = judged["members"].sum()
    shares = {name: judged[f"{name}_searchers"].sum() for name in ("audience", "keyword", "placebo")}
    shares["chance"] = (judged["members"] * judged["base_rate"]).sum()
    means = {name: judged[f"{name}_average_precision"].mean() for name in ("audience", "keyword")}
    return Searching(
        labels=len(judged),
        mean_average_precision=means | {"chance": judged["base_rate"].mean()},
        precision={name: found / members if members else None for name, found in shares.items()},
    )


def _reached(ties: pd.DataFrame) -> pd.DataFrame:
    so_far = ties.groupby("label_id")[["users", "searchers"]].cumsum()
    return ties[["label_id"]].assign(users=so_far["users"], precision=so_far["searchers"] / so_far["users"])
