import numpy as np
import pandas as pd
import pytest

from interest_tasks.evaluation import folds

LABELS = [f"L{n}" for n in range(8)]


def shop(effect=1.0, members_buy_more=False, users=1500):
    """Users differ widely in how much they buy, labels in how well they sell, and orders in value."""
    rng = np.random.default_rng(0)
    appetite = rng.lognormal(0, 1, (users, 1))
    member = rng.random((users, len(LABELS))) < (0.1 * appetite if members_buy_more else 0.15)
    bought = rng.poisson(appetite * rng.uniform(0.02, 0.1, len(LABELS)) * np.where(member, effect, 1)).ravel()
    pairs = pd.MultiIndex.from_product([[f"u{n}" for n in range(users)], LABELS]).to_frame(index=False)
    purchases = pairs.assign(n=bought, revenue=bought * np.ceil(rng.lognormal(3, 1.2, len(pairs)))).query(
        "n > 0"
    )
    ids = pairs[0].unique()
    return {
        "users": pd.DataFrame({"id": ids, "all": 1, "recent": 1, "active": True}),
        "recent_events": pd.DataFrame({"id": ids, "events": np.ceil(100 * appetite.ravel())}),
        "scores": pairs.assign(score=0.9, member=True)[member.ravel()],
        "keyword_counts": pairs.assign(sessions=1)[rng.random(len(pairs)) < 0.3],
        "label_purchases": purchases,
        "held_out_buyers": purchases.groupby(0, as_index=False)[["n", "revenue"]].sum(),
    }


def test_a_real_lift_in_purchases_is_claimed_without_an_ad_log(given, measure):
    rows = shop(effect=4)
    given(**rows)
    facts, tables = measure([*LABELS, "nothing sold"], has_ads=False)
    assert (facts.verdict, facts.sales.verdict) == ("no ad log", "lift")
    assert facts.sales.rivals["keyword"].low > 1 and "ad log" not in facts.summary

    members = rows["scores"].merge(rows["label_purchases"], how="left").fillna(0)
    pooled = facts.sales.audiences["audience"]
    assert pooled.conversion.value == pytest.approx((members["n"] > 0).mean())
    assert pooled.revenue_per_user.value == pytest.approx(members["revenue"].mean())

    table = tables.label_evaluation.set_index("label_id")
    own, everyone = members.groupby(1)["revenue"], rows["label_purchases"].groupby(1)["revenue"]
    sold = table.loc[LABELS]
    assert sold["revenue_lift"].tolist() == pytest.approx(own.mean() / (everyone.sum() / 1500))
    assert sold["conversion_lift"].tolist() == pytest.approx(
        own.agg(lambda r: (r > 0).mean()) / (everyone.size() / 1500)
    )
    assert table["sales_finding"].tolist() == ["lift"] * len(LABELS) + ["too little data"]


def test_members_who_buy_more_of_everything_earn_no_claim(given, measure):
    given(**shop(members_buy_more=True))
    facts, tables = measure(LABELS)
    assert facts.sales.checks["everyone"].low > 1 and facts.sales.rivals["placebo"].high < 1
    assert facts.sales.verdict == "no lift" and "cannot rule out" in facts.summary
    assert "lift" not in set(tables.label_evaluation["sales_finding"])


def test_a_few_buyers_are_too_little_data_and_none_is_no_result(given, measure):
    rows = shop(users=30)
    given(**rows)
    assert measure(LABELS)[0].sales.verdict == "too little data"
    given(**rows | {"label_purchases": [], "held_out_buyers": []})
    assert measure(LABELS)[0].sales is None


def test_purchases_without_values_have_a_conversion_rate_and_no_revenue(given, measure):
    rows = shop(effect=4, users=400)
    given(**rows | {"label_purchases": rows["label_purchases"].assign(revenue=0)})
    pooled = measure(LABELS)[0].sales.audiences["audience"]
    assert pooled.conversion_lift.low > 1 and pooled.revenue_per_user is pooled.revenue_lift is None


@pytest.mark.parametrize("buyers", [15, 100])
def test_a_revenue_lifts_interval_holds_the_truth_though_a_few_orders_are_huge(buyers):
    rng = np.random.default_rng(0)

    def revenue(expected):
        count = rng.poisson(expected)
        return folds.replicates(np.bincount(rng.integers(0, 50, count), rng.lognormal(0, 1.5, count), 50))

    sides = [(revenue(buyers), revenue(4 * buyers)) for _ in range(400)]
    found = [folds.jackknife(5 * own / (own + other), heavy_tailed=True) for own, other in sides]
    assert 0.94 < np.mean([low < 1 < high for _, low, high in found]) < 0.995
