"""Real logs: briefs, a shop, two held-out windows, a rebuild a week later, visitors and short-lived users."""

from datetime import timedelta
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from benchmarks.quality import ablation, blind, published, topics
from benchmarks.quality.rankings import Backtest, load
from interest_tasks.sessions.snapshot import Log
from interest_tasks.storage import pointers
from interest_tasks.text.tokens import keys_of

HOLDOUT_DAYS = 15
COOKIE_DAYS = 10
VISITORS = 600_000
PLAIN_INTERESTS = (
    "hotel",
    "golf",
    "dog",
    "car",
    "wedding",
    "recipes",
    "insurance",
    "rug",
    "pillow",
    "furniture",
)


def compare_topics(folder: Path, scratch: Path, members: Path | None) -> None:
    ws = load(scratch / "topics", {"searches": str(folder / "searches.csv.gz")}, HOLDOUT_DAYS)
    last = Log.read(ws).days[-1]
    trials = [topics.Trial.build(ws, folder, last - timedelta(back * HOLDOUT_DAYS)) for back in (2, 1, 0)]
    for trial in trials:
        trial.report()
    if members:
        blind.write(trials[-1], members)
    ablation.compare(trials[-1])


def compare_visits(folder: Path, scratch: Path) -> None:
    """The same briefs, with the opened results as events. There is no catalogue, so only queries describe a site."""
    sources = {"searches": str(folder / "searches.csv.gz"), "events": str(folder / "visits.csv.gz")}
    ws = load(scratch / "visits", sources, HOLDOUT_DAYS)
    last = Log.read(ws).days[-1]
    print("\nWith the visits before each window as events")
    for back in (2, 1, 0):
        topics.Trial.build(ws, folder, last - timedelta(back * HOLDOUT_DAYS)).report()


def compare_shop(searches: Path, scratch: Path) -> None:
    ws = load(scratch / "shop", {"searches": str(searches)}, HOLDOUT_DAYS)
    Backtest.build(ws)
    print("\nA shop's log")
    published.recent_searchers(ws)


def compare_visitors(searches: Path, scratch: Path) -> None:
    """The log, and a crowd who each type one of its queries at one of its times."""
    log, rng = pd.read_csv(searches, usecols=["user_id", "ts", "query"], dtype=str), np.random.default_rng(1)
    crowd = {name: log[name].to_numpy()[rng.integers(len(log), size=VISITORS)] for name in ("query", "ts")}
    visitors = pd.DataFrame(crowd).assign(user_id=[f"visitor{number}" for number in range(VISITORS)])
    pd.concat([log, visitors]).to_parquet(scratch / "visitors.parquet", index=False)
    ws = load(scratch / "visitors", {"searches": str(scratch / "visitors.parquet")}, HOLDOUT_DAYS)
    model = Backtest.build(ws).model
    keys = {key for label in model.labels for key in label.keys}
    wanted = zip(PLAIN_INTERESTS, keys_of(PLAIN_INTERESTS, ws.settings.language), strict=True)
    print(f"\nWith {VISITORS:,} visitors, no label for: {[word for word, key in wanted if key not in keys]}")
    published.recent_searchers(ws)


def compare(searches: Path, scratch: Path) -> None:
    ws = load(scratch / "real", {"searches": str(searches)}, HOLDOUT_DAYS)
    last = Log.read(ws).days[-1]
    Backtest.build(ws, last - timedelta(HOLDOUT_DAYS)).compare("Real log, an earlier window", with_paper=True)
    Backtest.build(ws).compare(f"Real log, last {HOLDOUT_DAYS} days held out", with_paper=True)

    ws = load(scratch / "weekly", {"searches": str(searches)}, HOLDOUT_DAYS)
    week_before = Backtest.build(ws, last - timedelta(7))
    pointers.set_model(ws, pointers.CurrentModel(week_before.plan.version))
    published.stability(week_before, Backtest.build(ws))

    cut = scratch / "short-lived.parquet"
    duckdb.execute(
        """COPY (
            SELECT ts, query,
                user_id || '-' || (epoch(ts)::BIGINT // 86400 + md5_number_lower(user_id) % $days) // $days AS user_id
            FROM read_csv($log)
        ) TO $cut""",
        {"log": str(searches), "cut": str(cut), "days": COOKIE_DAYS},
    )
    short = load(scratch / "short", {"searches": str(cut)}, HOLDOUT_DAYS)
    Backtest.build(short).compare(f"Real log, ids that expire after {COOKIE_DAYS} days")
