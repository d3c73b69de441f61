"""From tallies of clicks to each label's lift, the lift over all labels, and what may be claimed."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np
import pandas as pd
from scipy import special

from interest_tasks.evaluation import intervals
from interest_tasks.evaluation.artifacts import AUDIENCES, RIVALS, Overall, PaperAverages, Pooled, Verdict
from interest_tasks.evaluation.folds import FOLDS, MIN_FOLDS, jackknife, pool, ratio, replicates
from interest_tasks.evaluation.intervals import UNKNOWN, Tally, columns

SUMS = [*(field.name for field in fields(Tally)), "searchers"]

Cubes = dict[str, np.ndarray]
"""For `everyone` and each audience, an array of SUMS x labels x folds."""


def summary(overall: Overall) -> str:
    if overall.verdict == "no ad log":
        return "With no ad log, audiences are judged by who went on to search for their label."
    if overall.verdict == "too little data":
        return "Too few users saw or clicked the labels' ads in the held-out window to judge a lift."
    gain = overall.checks["everyone"]
    if not gain or gain.low <= 1:
        return "Members did not click their labels' ads at a clearly higher rate than others did."
    found = (
        f"Members clicked their labels' ads at a rate {gain.value - 1:.0%} above that of everyone who "
        f"saw them (95% interval {gain.low - 1:.0%} to {gain.high - 1:.0%})"
    )
    if overall.verdict == "lift":
        return f"{found}. Neither heavy use nor a fondness for clicking explains it."
    return f"{found}, but this log cannot rule out that they are just heavy users or fond of clicking."


def cubes(tallies: pd.DataFrame, label_ids: Sequence[str]) -> Cubes:
    cell = pd.Index(label_ids).get_indexer(tallies["label_id"]) * FOLDS + tallies["fold"].to_numpy()
    masks = {"everyone": np.ones(len(cell), bool)} | {name: tallies[name].to_numpy() for name in AUDIENCES}
    found = {name: np.zeros((len(SUMS), len(label_ids), FOLDS), np.int64) for name in masks}
    for name, mask in masks.items():
        for plane, column in zip(found[name], SUMS, strict=True):
            np.add.at(plane.reshape(-1), cell[mask], tallies[column].to_numpy()[mask])
    return found


def overall(sums: Cubes, same_user: pd.DataFrame, has_ads: bool) -> Overall:
    """Intervals come from leaving out one fold of users at a time, with all their impressions and labels."""
    needed = (sums["audience"][SUMS.index("impressed")], sums["everyone"][SUMS.index("clicked")])
    if min(plane.any(axis=0).sum() for plane in needed) < MIN_FOLDS:
        return Overall(verdict="too little data" if has_ads else "no ad log")
    everyone = dict(zip(SUMS, replicates(sums["everyone"]), strict=True))
    pooled, ctr_lifts = {}, {}
    for name in AUDIENCES:
        audience = dict(zip(SUMS, replicates(sums[name]), strict=True))
        probability, lift = pool(audience, everyone, "clicked", "impressed")
        ctr, ctr_lifts[name] = pool(audience, everyone, "clicks", "impressions")
        figures = {"probability": probability, "lift": lift, "ctr": ctr, "ctr_lift": ctr_lifts[name]}
        pooled[name] = Pooled(**{figure: jackknife(values) for figure, values in figures.items()})
    strata = same_user.set_index("fold").reindex(range(FOLDS), fill_value=0)
    own, other = replicates(strata[["own", "other"]].to_numpy().T)
    # Members who click on anything pass the other check and fail only this one, so it is the stricter.
    within_users = jackknife(ratio(own, other), 0.99) if len(same_user) >= MIN_FOLDS else None
    checks = {"everyone": pooled["audience"].ctr_lift, "same_user": within_users}
    holds = all(check and check.low > 1 for check in checks.values())
    rivals = {name: jackknife(ratio(ctr_lifts["audience"], ctr_lifts[name])) for name in RIVALS}
    return Overall(verdict="lift" if holds else "no lift", audiences=pooled, checks=checks, rivals=rivals)


def by_label(sums: Cubes, verdict: Verdict) -> pd.DataFrame:
    """One row a label. Among hundreds some pass by chance, so none claims a lift unless the model does."""
    totals = {name: cube.sum(axis=2).T.tolist() for name, cube in sums.items()}
    rows = []
    for n, (*counts, searchers) in enumerate(totals["everyone"]):
        everyone = Tally(*counts)
        row = _counts(everyone, searchers)
        for name in AUDIENCES:
            *counts, searchers = totals[name][n]
            own = _counts(Tally(*counts), searchers) | _lifts(Tally(*counts), everyone)
            row |= {f"{name}_{column}": value for column, value in own.items()}
        rows.append(row)
    table = pd.DataFrame(rows).rename(columns=lambda c: c.removeprefix("audience_") if "lift" in c else c)
    findings = [table["ctr_lift_low"].isna(), (table["ctr_lift_low"] > 1) & (verdict == "lift")]
    return table.assign(finding=np.select(findings, ["too little data", "lift"], "no clear lift"))


def paper_averages(labels: pd.DataFrame) -> PaperAverages | None:
    """The figures of Fuxman et al., section 5.3, whose t-test takes labels to be independent."""
    judged = labels[labels["finding"] != "too little data"]
    if judged.empty:
        return None
    gains = judged["audience_probability"] - judged["probability"]
    spread = gains.sem()
    return PaperAverages(
        labels=len(judged),
        probability=judged["probability"].mean(),
        audience_probability=judged["audience_probability"].mean(),
        lift=judged["audience_probability"].mean() / judged["probability"].mean(),
        p_value=special.stdtr(len(judged) - 1, -gains.mean() / spread) if spread > 0 else None,
        wins=(gains > 0).mean(),
        reach=(judged["audience_impressed"] / judged["impressed"]).mean(),
    )


def by_threshold(thresholds: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """Their Figure 6. Fewer labels keep enough users as it rises, so each threshold has its own baseline."""
    judged = labels.loc[labels["finding"] != "too little data", ["label_id", "impressed", "probability"]]
    rows = thresholds[thresholds["audience_impressed"] >= intervals.MIN_EACH_SIDE].merge(judged)
    rows["audience_probability"] = rows["audience_clicked"] / rows["audience_impressed"]
    rows["reach"] = rows["audience_impressed"] / rows["impressed"]
    means = {column: (column, "mean") for column in ("audience_probability", "probability", "reach")}
    return rows.groupby("threshold", as_index=False).agg(labels=("label_id", "size"), **means)


def _counts(tally: Tally, searchers: int) -> dict[str, float]:
    counts = {column: getattr(tally, column) for column in ("impressed", "clicked", "impressions", "clicks")}
    rates = columns("probability", intervals.click_probability(tally))
    return counts | {"searchers": searchers} | rates | columns("ctr", intervals.click_rate(tally))


def _lifts(audience: Tally, everyone: Tally) -> dict[str, float]:
    """On too little data, the bare ratios with no interval."""
    lift, ctr_lift = intervals.probability_lift(audience, everyone), intervals.rate_lift(audience, everyone)
    if not lift and audience.impressed and everyone.clicked:
        bare = audience.clicked * everyone.impressed / (audience.impressed * everyone.clicked)
        bare_ctr = audience.clicks * everyone.impressions / (audience.impressions * everyone.clicks)
        lift, ctr_lift = UNKNOWN._replace(value=bare), UNKNOWN._replace(value=bare_ctr)
    return columns("lift", lift) | columns("ctr_lift", ctr_lift)
