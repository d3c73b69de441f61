"""The queries and items behind one user's scores. For operators: they are shown as typed."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta

import pyarrow as pa

from interest_tasks.interests.histories import Histories
from interest_tasks.interests.model import read_labels
from interest_tasks.interests.parameters import EVIDENCE_DAYS
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles import evidence, paper, profile, train
from interest_tasks.interests.terms.vocabulary import Vocabulary
from interest_tasks.storage import database
from interest_tasks.storage.workspace import Workspace


@dataclass(frozen=True)
class Reason:
    query: str
    """For an event, the item's title, or its id if it has none."""
    days: list[date]
    on_topic: bool
    """Whether it counts towards membership. If not, it is near the topic, and only adds to the score."""
    event: str | None = None
    """view, cart or purchase. None for a search."""

    @property
    def verb(self) -> str:
        """What the user did, to put before an item. Empty for a query."""
        return {None: "", "view": "viewed", "cart": "carted", "purchase": "bought"}[self.event]


def reasons(ws: Workspace, plan: Plan, user_id: str) -> dict[str, list[Reason]]:
    """By label id, what counts for the user. What is on topic comes first: carts and purchases, queries, views."""
    opened = []
    with database.connect(ws) as con:
        profile.attach(ws, con, plan)
        searches = database.query(con, "interests/profiles/user_searches", user_id=user_id).to_arrow_table()
        if plan.log.has_events and plan.settings.method != "paper":
            first = plan.as_of - timedelta(EVIDENCE_DAYS - 1)
            opened = database.query(
                con, "interests/profiles/user_items", user_id=user_id, first=first
            ).fetchall()
    by_label = _queries(ws, plan, searches)
    for label_id, *reason in opened:
        by_label.setdefault(label_id, []).append(Reason(*reason))
    for found in by_label.values():
        found.sort(key=lambda one: (not one.on_topic, one.event == "view", one.event is None))
    return by_label


def _queries(ws: Workspace, plan: Plan, searches: pa.Table) -> dict[str, list[Reason]]:
    """Those on topic first, and the weightiest first."""
    if not len(searches):
        return {}
    history, queries = Histories.of(searches, len(Vocabulary(ws, plan))), searches["query"].combine_chunks()
    if plan.settings.method == "paper":
        found = paper.weigh(train.load_classifier(ws, plan), plan.settings.labels.paper_threshold, history)
    else:
        found = evidence.weigh(train.load_judge(ws, plan), history, queries, plan.today)

    labels, texts, days = read_labels(ws, plan.version), queries.to_pylist(), searches["day"].to_pylist()
    typed_on: dict[tuple[int, str, bool], set[date]] = defaultdict(set)
    entries = zip(*(column.tolist() for column in found), strict=True)
    for search, label, on_topic, *_ in sorted(entries, key=lambda entry: entry[2:], reverse=True):
        typed_on[label, texts[search], on_topic].add(days[search])
    by_label = defaultdict(list)
    for (label, query, on_topic), when in typed_on.items():
        by_label[labels[label].label_id].append(Reason(query, sorted(when), on_topic))
    return dict(by_label)
