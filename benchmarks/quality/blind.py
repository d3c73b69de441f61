"""People's queries, for a reader to say whether each suits a brief without knowing who is a member."""

import json
from pathlib import Path

import numpy as np

from benchmarks.quality.topics import Trial
from interest_tasks.interests.parameters import EVIDENCE_DAYS
from interest_tasks.interests.profiles import evidence, train
from interest_tasks.interests.sample import Sample
from interest_tasks.interests.terms.vocabulary import Vocabulary

MEMBERS_A_BRIEF = 5
OTHERS_A_BRIEF = 2
MAX_QUERIES = 150


def write(trial: Trial, folder: Path) -> None:
    """`items.json` is for the reader, and `key.json` says who is a member.

    A long history is cut to the queries closest to the brief, members' and others' alike, and then shuffled.
    """
    ws, plan, rng = trial.backtest.ws, trial.backtest.plan, np.random.default_rng(0)
    sample = Sample.read(ws, plan, len(Vocabulary(ws, plan)), ("query",))
    h, queries = sample.histories, sample.table["query"].combine_chunks()
    judge, age = train.load_judge(ws, plan), evidence.ages(h, plan.today)
    found = evidence.weigh(judge, h, queries, plan.today)
    typed, recent = trial.backtest.model.match(queries).toarray(), age < EVIDENCE_DAYS
    members = trial.backtest.matrix("scores", "member")[
        trial.backtest.users.get_indexer(h.user_ids.to_pylist())
    ]

    def people_on_two_days(searches: np.ndarray) -> int:
        user, _ = np.unique([h.user[searches], age[searches]], axis=1)
        return int((np.bincount(user) > 1).sum())

    people, audiences = [], {}
    for at in np.flatnonzero(trial.briefs["set"] == "reading"):
        brief, column = trial.briefs.index[at], trial.columns[at]
        own, member = found.label == column, members[:, column] > 0
        audiences[brief] = {
            "keywords": judge.labels[column].keywords,
            "members": int(member.sum()),
            "on_topic_on_two_days": people_on_two_days(found.search[own & found.on_topic]),
            "typed_a_keyword_on_two_days": people_on_two_days(np.flatnonzero(typed[:, column] & recent)),
        }
        for among, count in ((member, MEMBERS_A_BRIEF), (~member, OTHERS_A_BRIEF)):
            for user in rng.permutation(np.flatnonzero(among))[:count]:
                theirs = queries.take(np.flatnonzero((h.user == user) & recent)).unique()
                closest = np.argsort(-judge.space.of_texts(theirs) @ judge.topics[column])[:MAX_QUERIES]
                people.append((brief, theirs.take(rng.permutation(closest)).to_pylist(), bool(member[user])))

    shuffled = list(enumerate(people[at] for at in rng.permutation(len(people))))
    items = [{"id": number, "brief": brief, "queries": texts} for number, (brief, texts, _) in shuffled]
    key = {"members": [number for number, (*_, member) in shuffled if member], "audiences": audiences}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "items.json").write_text(json.dumps(items, indent=1))
    (folder / "key.json").write_text(json.dumps(key, indent=1))
