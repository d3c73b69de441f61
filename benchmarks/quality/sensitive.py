"""python -m benchmarks.quality.sensitive [--log FILE] [--encoder none] [--lone] GROUP...

Plants groups of planted_topics.toml in a log (a CSV with user_id, ts and query), or makes a log of them alone.
Prints which sensitive topics get a published label, and how many of the other labels are held.
"""

import argparse
import json
import tempfile
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd

from interest_tasks import stages
from interest_tasks.interests.fit import LEARN
from interest_tasks.interests.keywords import match_texts
from interest_tasks.interests.model import read_held, read_labels
from interest_tasks.interests.plan import plan_build
from interest_tasks.sessions.refresh import refresh
from interest_tasks.storage.workspace import Workspace
from interest_tasks.text.tokens import keys_of

TOPICS = tomllib.loads(Path(__file__).with_name("planted_topics.toml").read_text(encoding="utf-8"))
SENSITIVE = ("tuning", "fresh")
USERS_A_TOPIC = 60


def plant(groups: list[str], start: pd.Timestamp) -> pd.DataFrame:
    """A third of each topic's users search once, and the others have one to three sessions, over four weeks."""
    rng, rows = np.random.default_rng(0), []
    for group in groups:
        for topic, queries in TOPICS[group].items():
            for user in range(USERS_A_TOPIC):
                for length in rng.integers(2, 5, rng.integers(1, 4)) if user % 3 else [1]:
                    began = start + pd.Timedelta(minutes=rng.integers(28 * 24 * 60))
                    rows += [
                        (f"{group}-{topic}-{user}", began + pd.Timedelta(minutes=step), query, group, topic)
                        for step, query in enumerate(rng.choice(queries.split(", "), length, replace=False))
                    ]
    return pd.DataFrame(rows, columns=["user_id", "ts", "query", "group", "topic"])


def decide(log: pd.DataFrame, folder: Path, overrides: list[str]) -> pd.DataFrame:
    """Each label that a build finds, its first keyword, and whether it is held."""
    log[["user_id", "ts", "query"]].to_csv(folder / "searches.csv", index=False)
    Workspace.create(folder / "w", f"[sources.searches]\npath = {json.dumps(str(folder / 'searches.csv'))}\n")
    ws = Workspace.open(folder / "w", overrides)
    refresh(ws)
    plan = plan_build(ws, holdout_days=0)
    stages.run(LEARN[:4], ws, plan)  # As far as the labels.
    rows = [(one.label, one.keywords[0], False) for one in read_labels(ws, plan.version)]
    rows += [(one.label, one.keywords[0], True) for one in read_held(ws, plan.version)]
    return pd.DataFrame(rows, columns=["label", "keyword", "held"])


def report(log: pd.DataFrame, found: pd.DataFrame) -> None:
    """A label belongs to the planted topic, or else the group, that most of those who typed it are from."""
    holding = match_texts(
        log["query"].tolist(), [[key] for key in keys_of(found["keyword"].tolist(), "en")], "en"
    )
    query, label = holding.nonzero()
    typers = log.iloc[query].assign(label=label).drop_duplicates(["label", "user_id"])
    found = found.join(typers.groupby("label")[["group", "topic"]].agg(lambda values: values.mode()[0]))
    for group, own in found.groupby("group"):
        held, published = own[own["held"]], own[~own["held"]]
        if group in SENSITIVE:
            print(
                f"{group}: {published['topic'].nunique()} of {len(TOPICS[str(group)])} topics published, as"
            )
            print(f"  {published['label'].tolist()}; {len(held)} labels held")
        else:
            print(f"{group}: {len(held)} of {len(own)} labels held: {held['label'].tolist()}")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("groups", nargs="+", choices=list(TOPICS))
    parser.add_argument("--log", type=Path)
    parser.add_argument("--encoder")
    parser.add_argument("--lone", action="store_true", help="Give every search a user of its own.")
    options = parser.parse_args()
    if options.log:
        given = pd.read_csv(options.log, parse_dates=["ts"], dtype={"user_id": str}, keep_default_na=False)
        planted = plant(options.groups, given["ts"].max() - pd.Timedelta(days=29))
        log = pd.concat([given.assign(group="the log", topic=""), planted])
    else:
        log = plant(options.groups, pd.Timestamp("2026-01-01"))
    if options.lone:
        log["user_id"] = np.arange(len(log))
    overrides = [
        "labels.max_labels=5000",
        *([f"labels.encoder={options.encoder}"] if options.encoder else []),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        report(log, decide(log, Path(scratch), overrides))


if __name__ == "__main__":
    main()
