"""Simulated logs, judged against their truth."""

from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np

from benchmarks.quality import published
from benchmarks.quality.rankings import Backtest, load
from interest_tasks.simulate.logs import simulate
from interest_tasks.simulate.scenario import AWKWARD, DEMO, SHOP

SCENARIOS = {
    "search engine": DEMO,
    "longer and noisier": replace(
        DEMO, searches=600_000, users=5000, days=70, passers_by=0.3, never_type_label=0.4
    ),
    "shop": SHOP,
    "awkward shop": AWKWARD,
    "clicks ignore interests": replace(DEMO, clicks_follow_interests=False),
}


def compare(seed: int, scratch: Path) -> None:
    for name, scenario in SCENARIOS.items():
        folder = scratch / name
        backtest = Backtest.build(
            load(folder / "workspace", simulate(folder / "log", replace(scenario, seed=seed)), 14)
        )
        backtest.compare(f"Simulated, {name}, seed {seed}")
        print(f"  verdict of the report: {backtest.facts.verdict}")
        if scenario.clicks_follow_interests:
            against_truth(backtest, folder / "log")
        if scenario.shop:
            published.recent_searchers(backtest.ws)


def against_truth(backtest: Backtest, log: Path) -> None:
    con = duckdb.connect()
    for name in ("interests", "user_interests", "searches"):
        con.read_parquet(str(log / "truth" / f"{name}.parquet")).create_view(name)
    con.read_csv(str(log / "searches.csv")).create_view("log")
    planted = dict(con.sql("SELECT interest, sensitive FROM interests").fetchall())
    labels = backtest.model.labels
    column = {word: i for i, label in enumerate(labels) for word in label.keywords if word in planted}
    wanted = [interest for interest, sensitive in planted.items() if not sensitive]
    found = [interest for interest in wanted if interest in column]
    print(
        f"  {len(found)} of {len(wanted)} planted interests name a label; not {sorted(set(wanted) - set(found))}"
    )
    private = """SELECT unnest(words) FROM interests WHERE sensitive
        EXCEPT SELECT unnest(words) FROM interests WHERE NOT sensitive"""
    shown = {word for label in labels for word in (*label.keywords, *label.description)}
    print(
        f"  sensitive words in labels and descriptions: {sorted(shown & {w for (w,) in con.sql(private).fetchall()})}"
    )

    def table(statement: str) -> np.ndarray:
        rows = con.execute(statement, {"day": backtest.plan.as_of}).df()
        grid = rows.pivot(index="user_id", columns="interest", values="value")
        return grid.reindex(index=backtest.users, columns=found).fillna(0).to_numpy(float)

    truth = table(
        "SELECT user_id, interest, strength AS value FROM user_interests WHERE $day BETWEEN first_day AND last_day"
    )
    days = table(
        "SELECT user_id, interest, count(DISTINCT ts::DATE) AS value FROM searches JOIN log USING (search_id) "
        "WHERE ts::DATE <= $day AND interest IS NOT NULL GROUP BY ALL"
    )
    columns = [column[interest] for interest in found]
    members = backtest.matrix("scores", "member")[:, columns] > 0
    # Knowing each search's interest, the best rule of the form "n days, and this share of the user's searching".
    share = days / np.maximum(days.sum(axis=1, keepdims=True), 1)
    best = max(
        _f1((days >= n) & (share >= s), truth > 0) for n in (1, 2, 3, 4) for s in (0, 0.05, 0.1, 0.15, 0.2)
    )
    f1 = _f1(members, truth > 0)
    print(f"  membership F1 {f1:.3f}, {f1 / best:.0%} of the {best:.3f} from knowing each search's interest")

    counts = backtest.matrix("keyword_counts", "sessions")[:, columns]
    shown_ads, clicks = (
        backtest.matrix("label_outcomes", name)[:, columns] for name in ("impressions", "clicks")
    )
    audiences = {
        "default": members,
        "true interests": _top(truth > 0, members),
        "keyword count": _top(counts, members),
    }
    for name, audience in audiences.items():
        rate = (
            clicks[audience].sum()
            / (shown_ads * audience * clicks.sum(axis=0) / shown_ads.sum(axis=0).clip(1)).sum()
        )
        base = (clicks > 0).sum(axis=0) / (shown_ads > 0).sum(axis=0).clip(1)
        probability = (clicks[audience] > 0).sum() / ((shown_ads > 0) * audience * base).sum()
        print(
            f"  {name:14} click-through {rate:.2f}x, user click probability {probability:.2f}x, at equal reach"
        )


def _f1(members: np.ndarray, truth: np.ndarray) -> float:
    return float(2 * (members & truth).sum() / (members.sum() + truth.sum()))


def _top(scores: np.ndarray, members: np.ndarray) -> np.ndarray:
    """As many of each label's best users as it has members, ties in random order, and none who scores 0."""
    order = np.argsort(-scores.astype(float) - np.random.default_rng(0).random(scores.shape) / 2, axis=0)
    return (np.argsort(order, axis=0) < members.sum(axis=0)) & (scores > 0)
