from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score

LABELS = [f"L{n}" for n in range(20)]


@pytest.mark.parametrize("cathy_clicks, baseline", [(False, 1 / 3), (True, 2 / 3)])
def test_the_papers_worked_example(given, run, measure, cathy_clicks, baseline):
    shown = {"alice": "123", "bob": "23", "cathy": "13", "david": "3"}
    clicked = {"alice": "12", "bob": "3", "cathy": "1" if cathy_clicks else "", "david": ""}
    given(
        people_impressions=[
            (u, ad, ad in clicked[u], datetime(2026, 3, 2)) for u in shown for ad in shown[u]
        ],
        ads=[("1", "casino, hotel", None), ("2", "vegas, casino", None), ("3", "vegas, hotel", None)],
        text_labels=[("casino", "casino")],
        users=[(user, 1, 1, True) for user in shown],
        scores=[(user, "casino", 0.9, True) for user in ("alice", "bob", "david")],
    )
    run("ad_events", days=[date(2026, 3, 2)])
    run("ad_keywords")
    run("label_outcomes")
    facts, tables = measure(["casino"])
    row = tables.label_evaluation.iloc[0]
    assert (row.impressed, row.audience_impressed, row.audience_clicked) == (3, 2, 1)
    assert (row.probability, row.audience_probability) == (baseline, 1 / 2)
    assert row.lift == pytest.approx(1 / 2 / baseline)
    assert row.finding == facts.verdict == "too little data"


def world(seed, effect=1.0, members_by=None, users=800):
    """Users differ widely in how many ads they see and how gladly they click, and labels in appeal."""
    rng = np.random.default_rng(seed)
    traits = {"activity": rng.lognormal(0, 1, users), "keenness": rng.lognormal(0, 0.7, users)}
    pull = traits[members_by] if members_by else np.ones(users)
    member = rng.random((users, len(LABELS))) < 0.15 * pull[:, None] / pull.mean()
    impressions = rng.poisson(traits["activity"][:, None] * np.where(member, 3, 0.7))
    rate = traits["keenness"][:, None] * rng.uniform(0.01, 0.06, len(LABELS)) * np.where(member, effect, 1)
    pairs = pd.MultiIndex.from_product([[f"u{n}" for n in range(users)], LABELS]).to_frame(index=False)
    searches = np.ceil(traits["activity"] * 20)
    clicks = rng.binomial(impressions, rate.clip(0, 1))
    score = np.where(member, 0.5, 0).ravel() + rng.integers(1, 10, len(pairs)) / 20
    return {
        "users": pd.DataFrame({"id": pairs[0].unique(), "all": searches, "recent": searches, "active": True}),
        "scores": pairs.assign(score=score, member=member.ravel())[score > 0.3],
        "keyword_counts": pairs.assign(sessions=1)[rng.random(len(pairs)) < 0.2],
        "label_outcomes": pairs.assign(n=impressions.ravel(), c=clicks.ravel()).query("n > 0"),
        "label_searchers": pairs[rng.random(len(pairs)) < score / 2],
    }


def test_a_real_lift_is_claimed_and_sized(given, measure):
    given(**world(0, effect=2))
    facts, tables = measure(LABELS)
    assert facts.verdict == "lift"
    assert facts.checks["same_user"].low < 2 < facts.checks["same_user"].high
    assert facts.rivals["keyword"].low > 1 and facts.rivals["placebo"].low > 1
    assert "lift" in set(tables.label_evaluation["finding"])


@pytest.mark.parametrize("seed", range(3))
def test_heavy_users_pass_the_papers_test_but_earn_no_claim(given, measure, seed):
    given(**world(seed, members_by="activity"))
    facts, tables = measure(LABELS)
    assert facts.paper.lift > 1.5 and facts.paper.p_value < 0.001
    assert facts.verdict == "no lift"
    assert "lift" not in set(tables.label_evaluation["finding"])


@pytest.mark.parametrize("seed", range(3))
def test_keen_clickers_raise_the_click_rate_but_earn_no_claim(given, measure, seed):
    given(**world(seed, members_by="keenness"))
    facts, _ = measure(LABELS)
    assert facts.checks["everyone"].low > 1
    assert facts.verdict == "no lift"
    assert "cannot rule out" in facts.summary


def test_the_t_test_is_scipys(given, measure):
    rows = world(1)
    rows["label_outcomes"] = rows["label_outcomes"].assign(n=1, c=lambda rows: rows.index % 7 == 0)
    given(**rows)
    facts, tables = measure(LABELS)
    table = tables.label_evaluation
    expected = stats.ttest_rel(table["audience_probability"], table["probability"], alternative="greater")
    assert facts.paper.p_value == pytest.approx(expected.pvalue)


def test_average_precision_is_scikit_learns(given, measure):
    rows = world(2, users=200)
    given(**rows)
    table = measure(LABELS)[1].label_evaluation.set_index("label_id")
    users = rows["users"]["id"]
    for label in LABELS:
        of_label = {name: rows[name][rows[name][1] == label].set_index(0) for name in rows if name != "users"}
        searched = users.isin(of_label["label_searchers"].index)
        rankings = {
            "audience": of_label["scores"]["score"],
            "keyword": of_label["keyword_counts"]["sessions"],
        }
        for name, score in rankings.items():
            expected = average_precision_score(searched, users.map(score).fillna(0))
            assert table.loc[label, f"{name}_average_precision"] == pytest.approx(expected)


def test_curves_trade_reach_for_precision(given, measure):
    given(**world(3))
    curves = measure(LABELS)[1].curves
    assert all(rows["users"].is_monotonic_increasing for _, rows in curves.groupby("label_id"))
    ends = curves.groupby("label_id")[["precision", "base_rate"]]
    assert (
        ends.first()["precision"].mean() > ends.last()["precision"].mean() > ends.last()["base_rate"].mean()
    )


def test_without_an_ad_log_searches_are_still_judged(given, measure):
    given(**world(4) | {"label_outcomes": []})
    facts, _ = measure(LABELS, has_ads=False)
    assert (facts.verdict, facts.paper) == ("no ad log", None)
    assert facts.searching.precision["audience"] > 2 * facts.searching.precision["chance"]


def test_a_window_in_which_nobody_is_a_member_has_too_little_data(given, measure):
    given(**world(4) | {"scores": []})
    facts, tables = measure(LABELS)
    assert (facts.verdict, facts.members) == ("too little data", 0)
    assert tables.curves.empty and tables.thresholds.empty


def test_the_order_of_rows_and_the_number_of_threads_change_nothing(con, given, measure):
    rows = world(5, effect=1.5) | {"held_out_users": pd.DataFrame(["u1", "u2"])}
    given(**rows)
    facts, tables = measure(LABELS)
    given(**{name: table.sample(frac=1, random_state=0) for name, table in rows.items()})
    con.execute("SET threads = 1")
    again, tables_again = measure(LABELS)
    assert again == facts
    assert all(map(pd.DataFrame.equals, tables, tables_again))
