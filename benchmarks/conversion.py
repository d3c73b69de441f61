"""python -m benchmarks.conversion [--seeds 201 202] [--shops NAME...]

Conversion lift on simulated shops, beside what the true interests give. A sale is judged by the item's true
interest, not by the product's reading of it. Each shop is then made again with random purchases, where the report
must claim nothing.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.quality.rankings import Backtest, load
from interest_tasks.simulate.logs import simulate
from interest_tasks.simulate.scenario import AWKWARD, SHOP, Scenario
from interest_tasks.storage import database

SHOPS = {
    "regulars": Scenario(searches=100_000, users=4_000, interests=24, vocabulary=10_000, events=200_000),
    "cookies": replace(SHOP, searches=100_000, users=60_000, vocabulary=10_000, events=300_000),
    "awkward": replace(AWKWARD, events=300_000),
}
HELD_OUT_DAYS = 14


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--seeds", type=int, nargs="*", default=[201, 202])
    parser.add_argument("--shops", choices=SHOPS, nargs="*", default=list(SHOPS))
    options = parser.parse_args()
    for name in options.shops:
        for seed in options.seeds:
            for real in (True, False):
                print(f"\n{name}, seed {seed}, {'real' if real else 'random'} purchases")
                run(replace(SHOPS[name], seed=seed, purchases_follow_interests=real))


def run(scenario: Scenario) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        sources = simulate(Path(scratch, "log"), scenario, format="parquet")
        without_ads = {name: sources[name] for name in ("searches", "events", "items", "identities")}
        backtest = Backtest.build(load(Path(scratch, "workspace"), without_ads, HELD_OUT_DAYS))
        sales = backtest.facts.sales
        assert sales
        ratios = sales.checks | {f"over {name}": one for name, one in sales.rivals.items()}
        shown = ("{} {:.2f} ({:.2f} to {:.2f})".format(name, *one) for name, one in ratios.items() if one)
        print(f"  report: {sales.verdict};", ", ".join(shown), flush=True)
        if scenario.purchases_follow_interests:
            against_truth(backtest, Path(scratch, "log", "truth"))


def against_truth(backtest: Backtest, truth: Path) -> None:
    """Over the labels that a planted interest names, with every audience as large as the label's."""
    planted = set(pd.read_parquet(truth / "interests.parquet").query("not sensitive")["interest"])
    labels = list(enumerate(backtest.model.labels))
    column = {word: n for n, label in reversed(labels) for word in label.keywords if word in planted}
    active = backtest.frame("SELECT active FROM users ORDER BY user_id")["active"].to_numpy()
    with database.connect() as con:
        backtest.plan.log.attach(con)
        for name in ("items", "user_interests"):
            con.read_parquet(str(truth / f"{name}.parquet")).create_view(f"true_{name}")

        def grid(statement: str, columns: list[str]) -> np.ndarray:
            rows = con.execute(statement, {"day": backtest.plan.as_of}).df()
            table = rows.pivot(index="user_id", columns="interest", values="value")
            return table.reindex(index=backtest.users[active], columns=columns).fillna(0).to_numpy(float)

        bought = grid(
            "SELECT user_id, interest, 1 AS value FROM people_events JOIN true_items USING (item_id) "
            "WHERE event = 'purchase' AND ts::DATE > $day GROUP BY ALL",
            list(column),
        )
        held = grid(
            "SELECT user_id, interest, strength AS value FROM true_user_interests "
            "WHERE $day BETWEEN first_day AND last_day",
            list(column),
        )
        activity = grid(
            "SELECT user_id, 'any' AS interest, count(*) AS value FROM (SELECT user_id, ts FROM people_events "
            "UNION ALL SELECT user_id, ts FROM people_searches) WHERE ts::DATE BETWEEN $day - 27 AND $day GROUP BY 1",
            ["any"],
        )
    members, typed = (
        backtest.matrix(*source)[active][:, list(column.values())]
        for source in (("scores", "member"), ("keyword_counts", "sessions"))
    )

    def lift(*scores: np.ndarray) -> float:
        """Of the audiences that these scores pick. The first score decides, and chance breaks the last ties."""
        keys = np.broadcast_arrays(np.random.default_rng(0).random(bought.shape), *reversed(scores))
        chosen = np.argsort(np.lexsort(keys, axis=0)[::-1], axis=0) < members.sum(axis=0)
        return float(bought[chosen].sum() / (chosen * bought.mean(axis=0)).sum())

    ours = lift(members)
    print(
        f"  {len(column)} of {len(planted)} interests name a label; members convert {ours:.2f} times as often"
    )
    rivals = {
        "true interests": lift(held > 0),
        "true interests, strongest first": lift(held),
        "true interests, most active first": lift(held > 0, activity),
        "keyword": lift(typed, activity),
        "placebo": lift(activity),
    }
    for name, theirs in rivals.items():
        print(f"    {name:34} {theirs:5.2f}   members reach {ours / theirs:.0%} of it", flush=True)


if __name__ == "__main__":
    main()
