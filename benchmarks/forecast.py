"""How often a forecast's range holds what then happened.

    python -m benchmarks.forecast [--real FOLDER] [--cut DAYS] [--keep FOLDER] [LOG...]

Each log is cut short, and the whole pipeline runs on what is left, so no forecast has seen a day that judges it.
The outcome is counted in the log's own files.
"""

import argparse
import logging
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

import interest_tasks as it
from benchmarks import harness
from interest_tasks import pipeline
from interest_tasks.audiences.define.expressions import quote
from interest_tasks.audiences.rankings import publication, publish
from interest_tasks.simulate.logs import simulate
from interest_tasks.simulate.scenario import AWKWARD, SMALL
from interest_tasks.storage import pointers
from interest_tasks.storage.workspace import Workspace

SIMULATED = {
    "heavy": replace(SMALL, searches=100_000, users=1_500, days=70),
    "shop": replace(AWKWARD, searches=200_000, users=33_000, days=70),
}
PERIODS = ((1, 7), (1, 14), (8, 14), (1, 28), (15, 28))
"""The first and last day that is forecast, counted from the cut."""
SMALLEST = 20
LABELS = 40


def cut(folder: Path, sources: dict[str, str], last: date) -> Workspace:
    """A workspace that has run on the log up to `last`."""
    if not folder.exists():
        folder.mkdir(parents=True)
        kept = dict(sources)
        for name in kept.keys() - {"ads"}:
            kept[name] = str(folder / f"{name}.parquet")
            days_of(sources[name]).filter(f"day <= '{last}'").select("* EXCLUDE (day)").write_parquet(
                kept[name]
            )
        harness.workspace(folder / "workspace", kept)
    ws = Workspace.open(folder / "workspace", [f"audiences.min_size={SMALLEST}"])
    if kept_plan := pointers.publication(ws):
        publish.write_rankings(ws, kept_plan)
    else:
        pipeline.run(ws, force=True)
    return ws


def audiences(ws: Workspace) -> Iterator[str]:
    """Labels from the whole list, alone and in the expressions that sellers write."""
    large = [quote(one.label) for one in it.labels(ws) if one.users >= SMALLEST]
    names = large[:: max(1, len(large) // LABELS)]
    for one, other in zip(names, np.roll(names, 1), strict=True):
        yield from (one, f"{one} OR {other}", f"{one} AND NOT {other}", f"{one} in the last 7 days")


def days_of(source: str) -> duckdb.DuckDBPyRelation:
    return duckdb.read_csv(source, all_varchar=True).select("*, ts::TIMESTAMP::DATE AS day")


def judge(ws: Workspace, sources: dict[str, str], days_left: int) -> Iterator[dict]:
    published = publication.load(ws)
    searches, ads = (
        days_of(sources[name]).select(f"*, day - DATE '{published.as_of}' AS lead").filter("lead > 0").df()
        for name in ("searches", "impressions")
    )
    listed = "ad_id, unnest(regexp_split_to_array(keywords, '[,;|]')) AS word"
    keywords = duckdb.read_csv(sources["ads"], all_varchar=True).select(listed).to_arrow_table()
    matches = pd.DataFrame(published.model.match(keywords["word"]).toarray(), columns=list(published.labels))
    carries = matches.groupby(keywords["ad_id"].to_numpy()).any()
    for expression in audiences(ws):
        found = it.estimate(ws, expression)
        if not found.forecast:
            continue
        members = it.members(ws, expression)["user_id"].to_pandas()
        own = {
            "searches": searches[searches["user_id"].isin(members)],
            "ads": ads[ads["user_id"].isin(members)],
        }
        relevant = carries.index[carries[found.definition.label_ids(positive_only=True)].any(axis=1)]
        own["relevant_ads"] = own["ads"][own["ads"]["ad_id"].isin(relevant)]
        for first, last in (period for period in PERIODS if period[1] <= days_left):
            start, end = (published.as_of + timedelta(lead) for lead in (first, last))
            forecast = it.estimate(ws, expression, start=start, end=end).forecast
            for measure, rows in own.items():
                if said := getattr(forecast, measure):
                    actual = int(rows["lead"].between(first, last).sum())
                    yield {
                        "measure": measure,
                        "days": f"{first} to {last}",
                        "actual": actual,
                        **said._asdict(),
                    }


def report(name: str, rows: pd.DataFrame) -> None:
    rows = rows.assign(
        under=rows["actual"] < rows["low"],
        held=rows["actual"].between(rows["low"], rows["high"]),
        over=rows["actual"] > rows["high"],
        ratio=(rows["actual"] + 1) / (rows["value"] + 1),
        width=(rows["high"] + 1) / (rows["low"] + 1),
    )
    print(f"\n{name}: {rows['held'].mean():.0%} of {len(rows):,} ranges held, against a claim of 80%")
    shares = {share: (share, "mean") for share in ("under", "held", "over")}
    medians = {"actual / forecast": ("ratio", "median"), "high / low": ("width", "median")}
    for by in ("measure", "days"):
        print(rows.groupby(by).agg(forecasts=("held", "size"), **shares, **medians).round(2).to_string())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="*", default=list(SIMULATED), help="heavy, shop or real")
    parser.add_argument(
        "--real", type=Path, help="A folder with searches.csv.gz, impressions.csv.gz and ads.csv"
    )
    parser.add_argument("--keep", type=Path, help="Keep the workspaces in this folder, and reuse them")
    parser.add_argument("--cut", type=int, default=28, help="How many days to cut off the end")
    options = parser.parse_args()
    logging.disable()
    with tempfile.TemporaryDirectory() as scratch:
        for name in dict.fromkeys([*options.logs, *["real"] * bool(options.real)]):
            folder = (options.keep or Path(scratch)).resolve() / name
            log = options.real.resolve() if name == "real" else folder / "log"
            if not log.exists():
                simulate(log, SIMULATED[name])
            wanted = ("searches", "impressions", "ads")
            sources = {source: str(next(log.glob(f"{source}.csv*"))) for source in wanted}
            [(last,)] = days_of(sources["searches"]).max("day").fetchall()
            ws = cut(folder / f"less{options.cut}", sources, last - timedelta(options.cut))
            report(name, pd.DataFrame(judge(ws, sources, options.cut)))


if __name__ == "__main__":
    main()
