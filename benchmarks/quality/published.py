"""What a seller would notice in the published audiences: recent searchers left out, empty labels and churn."""

from datetime import timedelta

import numpy as np
import pandas as pd

from benchmarks.quality.rankings import Backtest
from interest_tasks import pipeline, views
from interest_tasks.interests.model import Model
from interest_tasks.interests.parameters import EVIDENCE_DAYS
from interest_tasks.interests.profiles import train
from interest_tasks.storage.workspace import Workspace

RECENT_DAYS = 14


def recent_searchers(ws: Workspace) -> None:
    """On a shop's log, someone who has just searched for a thing is in the market for it."""
    plan = pipeline.assign(ws, force=True)
    model = Model.open(ws, plan.version)
    searches = _frame(ws, "SELECT user_id, ts, query FROM searches SEMI JOIN themes USING (user_id)")
    recent = searches[searches["ts"].dt.date > plan.as_of - timedelta(RECENT_DAYS)]
    row, column = model.match(recent["query"].tolist()).nonzero()
    typed = {
        (user, model.labels[at].label_id)
        for user, at in zip(recent["user_id"].to_numpy()[row], column, strict=True)
    }
    members = _pairs(_frame(ws, "SELECT user_id, label_id FROM profiles"))
    empty = len(model.labels) - len({label for _, label in members})
    print(
        f"  {len(typed & members) / len(typed):.0%} of those who searched for a label in the last {RECENT_DAYS} days "
        f"are its members, and {empty} of {len(model.labels)} labels are empty"
    )


def stability(before: Backtest, after: Backtest) -> None:
    """Two builds a week apart. Evidence is new or expired if either build finds it on topic."""
    shared = set.intersection(*({label.label_id for label in one.model.labels} for one in (before, after)))
    searches = after.frame("SELECT user_id, day, query FROM scored_searches")
    first, last = (
        np.array([(one.plan.as_of - day).days for day in searches["day"].dt.date]) for one in (before, after)
    )
    moved = searches[(first < 0) | ((first < EVIDENCE_DAYS) & (last >= EVIDENCE_DAYS))]

    touched, members = set(), []
    for one in (before, after):
        verdicts = train.load_judge(one.ws, one.plan).judge(moved["query"].tolist())
        users = np.repeat(moved["user_id"].to_numpy(), np.diff(verdicts.offsets))
        ids = np.array([label.label_id for label in one.model.labels])[verdicts.label]
        touched |= set(zip(users[verdicts.on_topic], ids[verdicts.on_topic], strict=True))
        rows = one.frame("SELECT user_id, label_id FROM scores WHERE member")
        members.append(_pairs(rows[rows["label_id"].isin(shared)]))
    old, new = (pairs - touched for pairs in members)
    print(
        f"\nA rebuild one week later keeps {len(shared) / len(before.model.labels):.1%} of label ids, and changes "
        f"{len(old ^ new) / len(old | new):.1%} of the memberships with no new or expired evidence"
    )


def _frame(ws: Workspace, statement: str) -> pd.DataFrame:
    with views.select(ws, statement) as found:
        return found.df()


def _pairs(rows: pd.DataFrame) -> set[tuple[str, str]]:
    return set(zip(rows["user_id"], rows["label_id"], strict=True))
