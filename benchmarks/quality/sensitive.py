"""python -m benchmarks.quality.sensitive [--log FILE] [--encoder none] [--lone] GROUP...

Plants groups of planted_topics.toml in a log (a CSV with user_id, ts and query), or makes a log of them alone.
Prints which sensitive topics get a published label, and how many of the other labels are held.
"""

import argparse
import json
import tempfile
import tomllib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from interest_tasks import ragged, stages
from interest_tasks.interests.fit import LEARN
from interest_tasks.interests.keywords import match_texts
from interest_tasks.interests.label import Held
from interest_tasks.interests.meaning import embed
from interest_tasks.interests.meaning.judge import Judge
from interest_tasks.interests.model import read_held, read_labels
from interest_tasks.interests.plan import plan_build
from interest_tasks.interests.profiles.train import fit_judge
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


def build(log: pd.DataFrame, folder: Path, overrides: list[str]) -> tuple[Judge, Sequence[Held]]:
    log[["user_id", "ts", "query"]].to_csv(folder / "searches.csv", index=False)
    Workspace.create(folder / "w", f"[sources.searches]\npath = {json.dumps(str(folder / 'searches.csv'))}\n")
    ws = Workspace.open(folder / "w", overrides)
    refresh(ws)
    plan = plan_build(ws, holdout_days=0)
    stages.run(LEARN[:4], ws, plan)  # As far as the labels.
    judge = fit_judge(ws, plan, embed.embed(ws, plan), read_labels(ws, plan.version))
    return judge, read_held(ws, plan.version)


def report(log: pd.DataFrame, judge: Judge, held: Sequence[Held]) -> None:
    """A published label's people are those with an on-topic query, and a held one's those who typed it.

    A label gives a sensitive topic away if most of its people searched for sensitive topics, whatever its name.
    """
    texts = log["query"].tolist()
    verdicts = judge.judge(texts)
    on_topic = ragged.owners(verdicts.offsets)[verdicts.on_topic], verdicts.label[verdicts.on_topic]
    typed = match_texts(texts, [keys_of(one.keywords, "en") for one in held], "en").nonzero()
    members, waiting = (
        log.iloc[query].assign(label=[labels[i].label for i in label]).drop_duplicates(["label", "user_id"])
        for (query, label), labels in ((on_topic, judge.labels), (typed, held))
    )
    published, withheld = map(_owners, (members, waiting))
    for group, users in log.groupby("group")["user_id"].nunique().items():
        out, back = (one[one["group"] == group] for one in (published, withheld))
        if group in SENSITIVE:
            own = members[members["group"] == group]
            others = own[~own["label"].isin(out.index)]
            print(
                f"{group}: {out['topic'].nunique()} of {len(TOPICS[str(group)])} topics published: {[*out.index]}"
            )
            print(f"  {others['user_id'].nunique()} of {users} people count for other labels:")
            print(f"  {sorted({*(others['query'] + ' > ' + others['label'])})}")
        else:
            print(f"{group}: {len(back)} of {len(back) + len(out)} labels held: {[*back.index]}")


def _owners(people: pd.DataFrame) -> pd.DataFrame:
    """For each label, the commonest group and topic on the side, sensitive or not, that most of its people are on."""
    sensitive = people["group"].isin(SENSITIVE)
    most = people[sensitive == (sensitive.groupby(people["label"].to_numpy()).transform("mean") >= 0.5)]
    return most.value_counts(["label", "group", "topic"]).reset_index().groupby("label").first()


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
        log = pd.concat([given.assign(group="the log", topic=""), planted], ignore_index=True)
    else:
        log = plant(options.groups, pd.Timestamp("2026-01-01"))
    if options.lone:
        log["user_id"] = np.arange(len(log))
    overrides = [
        "labels.max_labels=5000",
        *([f"labels.encoder={options.encoder}"] if options.encoder else []),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        report(log, *build(log, Path(scratch), overrides))


if __name__ == "__main__":
    main()
