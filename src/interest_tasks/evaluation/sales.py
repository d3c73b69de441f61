"""Conversion rate and revenue a user: for each label, over all labels, and what may be claimed.

An audience is compared with all active users, by what they bought of its label's items in the held-out window.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from interest_tasks.evaluation import folds, intervals
from interest_tasks.evaluation.artifacts import AUDIENCES, RIVALS, PooledSales, Sales, SalesVerdict
from interest_tasks.evaluation.folds import FOLDS, MIN_FOLDS, Sums, jackknife, ratio
from interest_tasks.evaluation.intervals import Interval, Tally, columns


def sums(tallies: pd.DataFrame, same_buyer: pd.DataFrame, label_ids: Sequence[str]) -> dict[str, Sums]:
    """For `everyone` and each audience, the sums of `sales_tallies.sql`. Members also have `same_buyer.sql`'s."""
    cells = pd.MultiIndex.from_product([label_ids, range(FOLDS)])

    def of(rows: pd.DataFrame, *names: str) -> Sums:
        full = rows.set_index(["label_id", "fold"])[list(names)].reindex(cells, fill_value=0)
        return {name: folds.replicates(full[name].to_numpy().reshape(-1, FOLDS)) for name in names}

    found = {
        name: of(tallies[tallies["audience"] == name], "users", "buyers", "revenue")
        for name in ("everyone", *AUDIENCES)
    }
    found["audience"] |= of(same_buyer, "own", "expected")
    return found


def overall(sums: dict[str, Sums]) -> Sales:
    everyone = sums["everyone"]
    own, expected = (sums["audience"][name].sum(axis=0) for name in ("own", "expected"))
    needed = (expected, everyone["buyers"].sum(axis=0))
    if min(np.count_nonzero(total[1:] < total[0]) for total in needed) < MIN_FOLDS:
        return Sales(verdict="too little data")
    pooled, conversion_lifts, revenue_lifts = {}, {}, {}
    for name in AUDIENCES:
        conversion, conversion_lifts[name] = folds.pool(sums[name], everyone, "buyers", "users")
        revenue, revenue_lifts[name] = folds.pool(sums[name], everyone, "revenue", "users")
        pooled[name] = PooledSales(
            conversion=jackknife(conversion),
            conversion_lift=jackknife(conversion_lifts[name]),
            revenue_per_user=jackknife(revenue, heavy_tailed=True),
            revenue_lift=jackknife(revenue_lifts[name], heavy_tailed=True),
        )
    # Members who buy more of everything pass the other check and fail only this one, so it is the stricter.
    checks = {
        "everyone": pooled["audience"].conversion_lift,
        "same_user": jackknife(ratio(own, expected), 0.99),
    }
    return Sales(
        verdict="lift" if all(check and check.low > 1 for check in checks.values()) else "no lift",
        audiences=pooled,
        checks=checks,
        rivals={
            name: jackknife(ratio(conversion_lifts["audience"], conversion_lifts[name])) for name in RIVALS
        },
    )


def summary(sales: Sales) -> str:
    if sales.verdict == "too little data":
        return "Too few members bought the labels' items in the held-out window to judge conversion."
    gain = sales.checks["everyone"]
    if not gain or gain.low <= 1:
        return "Members were not clearly likelier than other users to buy their labels' items."
    found = (
        f"Members bought their labels' items at a conversion rate {gain.value - 1:.0%} above that of all active "
        f"users (95% interval {gain.low - 1:.0%} to {gain.high - 1:.0%})"
    )
    if sales.verdict == "lift":
        return f"{found}. Buying more of everything does not explain it."
    return f"{found}, but this log cannot rule out that they just buy more of everything."


def by_label(sums: dict[str, Sums], verdict: SalesVerdict) -> pd.DataFrame:
    """One row a label. It claims a lift only if the model does, and if it passes both checks by itself."""
    rows = []
    for n in range(len(sums["everyone"]["users"])):
        groups = {name: {column: values[n] for column, values in sums[name].items()} for name in sums}
        everyone, members = groups["everyone"], groups["audience"]
        row = _rates(everyone)
        for name in AUDIENCES:
            row |= {f"{name}_{column}": value for column, value in _rates(groups[name]).items()}
            prefix = "" if name == "audience" else f"{name}_"
            row |= {prefix + column: value for column, value in _lifts(groups[name], everyone).items()}
        preference = _heavy_tailed(members, ratio(members["own"], members["expected"]))
        rows.append(row | columns("same_buyer_lift", preference))
    table = pd.DataFrame(rows)
    holds = (table[["conversion_lift_low", "same_buyer_lift_low"]] > 1).all(axis=1)
    findings = [table["conversion_lift"].isna(), holds & (verdict == "lift")]
    return table.assign(sales_finding=np.select(findings, ["too little data", "lift"], "no clear lift"))


def _rates(group: Sums) -> dict[str, float]:
    return (
        {"buyers": group["buyers"][0], "revenue": float(group["revenue"][0])}
        | columns("conversion", intervals.click_probability(_tally(group)))
        | columns("revenue_per_user", _heavy_tailed(group, ratio(group["revenue"], group["users"])))
    )


def _lifts(audience: Sums, everyone: Sums) -> dict[str, float]:
    lift = intervals.probability_lift(_tally(audience), _tally(everyone))
    revenue_lift = ratio(*(ratio(group["revenue"], group["users"]) for group in (audience, everyone)))
    return columns("conversion_lift", lift) | columns(
        "revenue_lift", lift and _heavy_tailed(audience, revenue_lift)
    )


def _tally(group: Sums) -> Tally:
    """Each user counts as one impression, which is clicked if they bought."""
    users, buyers = int(group["users"][0]), int(group["buyers"][0])
    return Tally(users, buyers, users, buyers, users, buyers, buyers)


def _heavy_tailed(group: Sums, replicates: np.ndarray) -> Interval | None:
    """A few buyers say nothing of how much one person can buy."""
    return jackknife(replicates, heavy_tailed=True) if group["buyers"][0] >= intervals.MIN_EACH_SIDE else None
