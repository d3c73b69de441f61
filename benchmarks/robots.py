"""How many of people's searches the robot filter loses, and how much of the robots it lets in.

    python -m benchmarks.robots --scenario small --seed 1
    python -m benchmarks.robots --log searches.csv.gz --days 28 --seed 1

Everyone in the log is taken to be a person, and is given one of the `HABITS`. Robots are then added, with
queries drawn from the log. The seed draws every pace, shift and typing error afresh.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks import harness
from interest_tasks import pipeline, views
from interest_tasks.sessions.refresh import refresh
from interest_tasks.simulate.logs import simulate
from interest_tasks.simulate.scenario import SCENARIOS
from interest_tasks.storage.workspace import Workspace

MINUTE, HOUR, DAY = 60, 3600, 86_400
Random = np.random.Generator


class Row(NamedTuple):
    user_id: str
    second: float
    query: str
    search_id: str
    kind: str = ""
    location: str = "Oslo"
    page: int = 1
    meant: bool = True
    """False for a keystroke."""
    clicks: int = 0


def as_logged(row: Row, rng: Random) -> Iterator[Row]:
    yield row


def typing(row: Row, rng: Random) -> Iterator[Row]:
    """A row a key, with slips, hesitations and picked suggestions."""
    picks = rng.random() < 0.3
    texts: list[str] = []
    for length in range(1, int(rng.integers(1, len(row.query) + 1)) if picks else len(row.query)):
        if rng.random() < 0.04:
            wrong = [row.query[: length - 1] + "xq"[:letters] for letters in (1, 2, 1, 0)]
            texts += filter(str.strip, wrong)
        texts.append(row.query[:length])
    pauses = rng.lognormal(np.log(rng.uniform(0.15, 0.6)), 0.6, len(texts))
    pauses[-1:] += picks * rng.uniform(0.5, 4)
    for number, (text, before) in enumerate(zip(texts, np.cumsum(pauses[::-1])[::-1], strict=True)):
        yield row._replace(
            second=row.second - before, query=text, search_id=f"{row.search_id}-{number}", meant=False
        )
    yield row


def typing_in_whole_seconds(row: Row, rng: Random) -> Iterator[Row]:
    return (key._replace(second=key.second // 1, search_id=row.search_id) for key in typing(row, rng))


def refining_under_one_id(row: Row, rng: Random) -> Iterator[Row]:
    yield row
    if rng.random() < 0.1:
        yield row._replace(second=row.second + rng.integers(5, 40), query=f"{row.query} sale")


def paging_and_reloading(row: Row, rng: Random) -> Iterator[Row]:
    yield row
    turns_pages = rng.random() < 0.5
    for step in range(1, int(rng.integers(8, 14)) if rng.random() < 0.1 else 0):
        yield row._replace(second=row.second + step * rng.uniform(0.9, 1), page=1 + step * turns_pages)


def opening_tabs(row: Row, rng: Random) -> Iterator[Row]:
    yield row
    for tab in range(int(rng.integers(3, 12)) if rng.random() < 0.03 else 0):
        query = f"{chr(97 + tab) * 3} {row.query}"
        yield row._replace(second=row.second + 12 + tab, query=query, search_id=f"{row.search_id}-{tab}")


def flipping_vpn(row: Row, rng: Random) -> Iterator[Row]:
    yield row
    if rng.random() < 0.1:
        yield row._replace(location="Lima", search_id=f"{row.search_id}-again")


def double_clicking(row: Row, rng: Random) -> Iterator[Row]:
    yield row._replace(clicks=2 * (rng.random() < 0.1))


HABITS: list[Callable[[Row, Random], Iterator[Row]]] = [
    as_logged,
    typing,
    typing_in_whole_seconds,
    refining_under_one_id,
    paging_and_reloading,
    opening_tabs,
    flipping_vpn,
    double_clicking,
]


class Pace(NamedTuple):
    minutes: float
    hours: int
    jitter: float | None
    """How far a pause strays from the mean, as a share of it. None for wholly random times."""

    def __str__(self) -> str:
        timing = "at random" if self.jitter is None else f"±{self.jitter:.0%}"
        return f"every {self.minutes:g} min {timing} for {self.hours} h"

    def seconds(self, days: range, rng: Random) -> Iterator[float]:
        mean, start = self.minutes * MINUTE * rng.uniform(0.8, 1.2), rng.uniform(0, 24 - self.hours) * HOUR
        count = int(2 * len(days) * DAY / mean)
        if self.jitter is None:
            pauses = rng.exponential(mean, count)
        else:
            pauses = mean * rng.uniform(1 - self.jitter, 1 + self.jitter, count)
        seconds = days.start * DAY + np.cumsum(pauses)
        return iter(seconds[((seconds - start) % DAY < self.hours * HOUR) & (seconds < days.stop * DAY)])


SCRAPERS = [
    Pace(2, 8, 0),
    Pace(2, 1, 0.1),
    Pace(2, 3, 0.5),
    Pace(2, 8, None),
    Pace(0.5, 2, None),
    Pace(10, 10, 0.3),
    Pace(20, 24, None),
    Pace(35, 12, 0.05),
    Pace(45, 24, 0.5),
    Pace(90, 24, 0.2),
]
LIKE_PEOPLE = [Pace(10, 8, None), Pace(45, 24, None)]
"""Scrapers whose days look like those of the heaviest real users."""
PROBES = [(Pace(5, 24, 0), 1), (Pace(30, 24, 0.1), 1), (Pace(5, 9, 0.3), 3), (Pace(5, 24, None), 1)]
"""Each with the number of queries that one id runs."""


def people(log: pd.DataFrame, rng: Random) -> Iterator[Row]:
    habits = rng.integers(len(HABITS), size=log["user_id"].nunique())[pd.factorize(log["user_id"])[0]]
    busy_until: dict[str, float] = {}
    for number, (user, second, query) in enumerate(log[["user_id", "second", "query"]].to_numpy()):
        habit = HABITS[habits[number]]
        rows = list(habit(Row(user, second, query, f"s{number}", f"person {habit.__name__}"), rng))
        # A person does one thing at a time, so a search waits until the one before it has been seen.
        wait = np.ceil(max(0, busy_until.get(user, 0) - rows[0].second))
        busy_until[user] = rows[-1].second + wait + 4
        yield from (row._replace(second=row.second + wait) for row in rows)
    launch = log["second"].median() // DAY * DAY + rng.uniform(0, 16) * HOUR
    for number, wait in enumerate(rng.exponential(4 * HOUR, 1000)):
        yield Row(f"fan{number}", (launch + wait) // 1, "new console", f"f{number}", "person on_launch_day")


def robots(log: pd.DataFrame, scrapers: list[Pace], each: int, rng: Random) -> Iterator[Row]:
    days = range(int(log["second"].min() // DAY), int(log["second"].max() // DAY) + 1)
    queries = log["query"].to_numpy()
    for number, pace in enumerate(scrapers * each):
        for step, second in enumerate(pace.seconds(days, rng)):
            query = queries[rng.integers(len(queries))]
            yield Row(f"scraper{number}", second // 1, query, f"r{number}-{step}", f"scraper {pace}")
    popular = rng.permutation(log["query"].value_counts().index[:20])
    for number, (pace, length) in enumerate(PROBES):
        for step, second in enumerate(pace.seconds(days, rng)):
            for place, query in enumerate(popular[3 * number :][:length]):
                name = f"probe{number}-{step}"
                yield Row(name, second // 1 + 4 * place, query, f"{name}-{place}", f"probe {pace}")


def load(folder: Path, rows: pd.DataFrame) -> Workspace:
    rows[["user_id", "ts", "query", "search_id", "location", "page"]].to_parquet(folder / "searches.parquet")
    clicks = rows.loc[rows.index.repeat(rows["clicks"])]
    delay = pd.to_timedelta(3 + clicks.groupby(level=0).cumcount(), "s")
    clicks = clicks.assign(ad_id=clicks["search_id"], ts=clicks["ts"] + delay)
    clicks[["user_id", "ts", "ad_id", "search_id"]].to_parquet(folder / "clicks.parquet", index=False)
    sources = {name: str(folder / f"{name}.parquet") for name in ("searches", "clicks")}
    ws = harness.workspace(folder / "workspace", sources, holdout_days=3)
    refresh(ws)
    return ws


def report(ws: Workspace, rows: pd.DataFrame, members: bool) -> None:
    def select(statement: str) -> pd.DataFrame:
        with views.select(ws, statement) as found:
            return found.df()

    # A repeated row, or Enter after the last key, is one search. It is kept if that minute has its query.
    key = ["user_id", "minute", "text"]
    kept = select(
        "SELECT DISTINCT user_id, date_trunc('minute', ts) AS minute, trim(query) AS text, TRUE AS kept "
        "FROM people_searches"
    )
    rows = rows.assign(minute=rows["ts"].dt.floor("min"), text=rows["query"].str.strip())
    rows = rows.sort_values("meant", ascending=False).drop_duplicates(key).merge(kept, "left", key)
    rows["kept"] = rows["kept"].notna()
    meant = rows[rows["meant"]]
    table = meant.groupby("kind")["kept"].agg(searches="size", kept="mean")
    table["keystrokes_kept"] = rows[~rows["meant"]].groupby("kind")["kept"].mean()
    if members:
        profiles = select("SELECT user_id FROM profiles").merge(rows.drop_duplicates("user_id"))
        table["memberships"] = profiles["kind"].value_counts(normalize=True)
    shares = table.columns[1:]
    print(table.fillna(0).to_string(formatters=dict.fromkeys(shares, "{:.2%}".format)))
    by_people = meant[meant["kind"].str.startswith("person")]
    print(f"People's searches lost: {1 - by_people['kept'].mean():.2%}")
    if members:
        print(f"Robots' memberships: {1 - profiles['kind'].str.startswith('person').mean():.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--log", help="a CSV file of people's searches, with user_id, ts and query")
    parser.add_argument("--scenario", choices=SCENARIOS, default="small", help="what to simulate without one")
    parser.add_argument("--days", type=int, default=14, help="how many of the log's first days to use")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--each", type=int, default=15, help="scrapers of each pace")
    parser.add_argument("--like-people", action="store_true", help="add scrapers that pace as people do")
    parser.add_argument("--no-members", action="store_true", help="stop before building the audiences")
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    with tempfile.TemporaryDirectory() as scratch:
        scenario = replace(SCENARIOS[options.scenario], robots=False, seed=options.seed)
        log = pd.read_csv(options.log or simulate(Path(scratch, "log"), scenario)["searches"], dtype=str)
        log["second"] = (pd.to_datetime(log["ts"]) - pd.Timestamp(0)).dt.total_seconds()
        log = (
            log[log["second"] // DAY < log["second"].min() // DAY + options.days]
            .dropna(subset="query")
            .sort_values("second", kind="stable")
        )
        scrapers = SCRAPERS + LIKE_PEOPLE * options.like_people
        rows = pd.DataFrame([*people(log, rng), *robots(log, scrapers, options.each, rng)])
        rows["ts"] = pd.to_datetime((1000 * rows["second"]).astype("int64"), unit="ms")
        ws = load(Path(scratch), rows)
        if not options.no_members:
            pipeline.run(ws, force=True)
        report(ws, rows, not options.no_members)


if __name__ == "__main__":
    main()
