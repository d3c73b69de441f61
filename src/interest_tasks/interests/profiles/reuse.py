"""After a label edit, only the labels that it changes are scored again. The rows equal those of scoring them all.

No label's score depends on another's, except on those below it in the tree. But a user keeps only their best
runners-up, so one who loses any of those is scored for every label, to find the next best.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from interest_tasks.interests.artifacts import SCORES, ScoreFacts
from interest_tasks.interests.histories import Histories
from interest_tasks.interests.items.titles import lineage
from interest_tasks.interests.meaning.judge import Judge
from interest_tasks.interests.plan import STAGES, Plan
from interest_tasks.interests.profiles import events, evidence, items, membership, train
from interest_tasks.interests.profiles.membership import Rows
from interest_tasks.storage import database
from interest_tasks.storage.artifacts import Manifest, fingerprint
from interest_tasks.storage.workspace import ERASURE_MARK, Workspace


def digests(ws: Workspace, plan: Plan, judge: Judge) -> dict[str, str]:
    """By label id, a digest of all that the label's scores depend on."""
    history, space = plan.history, train.train(ws, plan.name).facts.space
    log = [[day.fingerprint for day in history.stored], history.links_digest, ws.read(ERASURE_MARK)]
    model = [STAGES, plan.kind, plan.corpus, space, judge.sensitive, plan.settings.labels.active_days]
    shared, of_items = fingerprint([log, plan.as_of, model]), {}
    if plan.log.has_events:
        with database.connect(ws) as con:
            items.attach(ws, con, plan)
            of_items = dict(database.query(con, "interests/profiles/items/verdict_digests").fetchall())
    own = [
        fingerprint([x.label_id, x.keys, x.keywords, x.exclusions, topic.tobytes().hex()])
        for x, topic in zip(judge.labels, judge.topics, strict=True)
    ]
    found = {}
    for at, (label, family) in enumerate(
        zip(judge.labels, lineage(judge.labels).T.tolil().rows, strict=True)
    ):
        below = sorted((own[one], judge.labels[one].parent) for one in family if one != at)
        rest = [label.is_topic, label.lasting, of_items.get(label.label_id)]
        found[label.label_id] = fingerprint([shared, own[at], below, rest])
    return found


@dataclass(frozen=True)
class Reuse:
    """For one shard, whose users are numbered as in `Browsing`."""

    judge: Judge
    today: int
    rows: Rows
    """Those that still hold, by user."""
    changed: np.ndarray
    """For each label, whether it must be scored."""
    short: np.ndarray
    """For each user, whether they must be scored for every label."""

    @classmethod
    def find(
        cls,
        ws: Workspace,
        plan: Plan,
        shard: int,
        judge: Judge,
        wanted: dict[str, str],
        users: pa.Array,
        runners: int,
    ) -> Self:
        """`wanted` are the plan's `digests`, and `runners` how many runners-up a user keeps."""
        earlier, same = _closest(ws, plan, shard, wanted)
        changed = np.array([label_id not in same for label_id in wanted])
        table = membership.NO_SCORES
        if earlier:
            with ws.fs.open(ws.url(earlier, "scores.parquet")) as file:
                table = pq.read_table(file, read_dictionary=["user_id", "label_id"])
        ids = pa.array([label_id if label_id in same else None for label_id in wanted], pa.string())
        user, label = _places(table["user_id"], users), _places(table["label_id"], ids)
        age = plan.today - table["last_seen"].cast(pa.int32()).fill_null(plan.today + 1).to_numpy()
        score, member, lasting = (table[column].to_numpy() for column in ("score", "member", "lasting"))
        had, lost = (np.bincount(user[one], minlength=len(users)) for one in (~member, ~member & (label < 0)))
        short = (had >= runners) & (lost > 0)
        rows = Rows(user, label, score, member, age, lasting).where((label >= 0) & ~short[user])
        return cls(judge, plan.today, rows, changed, short)

    @property
    def labels_a_user(self) -> int:
        """About how many labels must be scored for each user."""
        return round(max(self.changed.sum(), len(self.changed) * self.short.sum() / max(len(self.short), 1)))

    def score(self, block: Histories, queries: pa.Array, first_user: int) -> evidence.Affinities:
        """All that the earlier rows cannot give, for the block that starts with this user."""
        short, found = self.short[first_user + block.user], [events.NO_SEARCHES]
        every = np.arange(len(self.changed)), self.judge
        for (columns, judge), chosen in ((self._needed, ~short), (every, short)):
            if len(columns) and chosen.any():
                some = block.select(chosen)
                weighed = evidence.weigh(judge, some, queries.filter(chosen), self.today)
                one = evidence.affinities(weighed, some, self.today)
                found.append(one._replace(label=columns[one.label]))
        return evidence.Affinities(*map(np.concatenate, zip(*found, strict=True)))

    def complete(self, rows: Rows, first_user: int, users: int) -> Rows:
        """A block's rows that were scored, with the earlier ones for all the rest."""
        scored = rows.where(self.changed[rows.label] | self.short[first_user + rows.user])
        kept = self.rows.where(slice(*np.searchsorted(self.rows.user, [first_user, first_user + users])))
        kept = kept._replace(user=kept.user - first_user)
        return Rows(*map(np.concatenate, zip(scored, kept, strict=True)))

    @cached_property
    def _needed(self) -> tuple[np.ndarray, Judge]:
        """The changed labels and those below them, and a judge of only these."""
        judge = self.judge
        columns = np.flatnonzero(lineage(judge.labels) @ self.changed)
        labels = [judge.labels[at] for at in columns]
        return columns, Judge(judge.space, labels, judge.sensitive, judge.topics[columns])


def _places(column: pa.ChunkedArray, among: pa.Array) -> np.ndarray:
    """Where each value of a dictionary column is, or -1."""
    coded = column.combine_chunks()
    return pc.index_in(coded.dictionary, among).fill_null(-1).to_numpy()[coded.indices.to_numpy()]


def _closest(
    ws: Workspace, plan: Plan, shard: int, wanted: dict[str, str]
) -> tuple[Manifest[ScoreFacts] | None, set[str]]:
    """The stored scores of these users that have the most of the wanted labels, and the ids of those."""
    keys = {one.name: one.shard(SCORES, shard) for one in Plan.stored(ws) if one.shards == plan.shards}
    best: tuple[Manifest[ScoreFacts] | None, set[str]] = None, set()
    for stored in ws.manifests_at(keys).values():
        same = {label_id for label_id, _ in stored.facts.digests.items() & wanted.items()}
        if len(same) > len(best[1]) and not stored.lost:
            best = stored, same
    return best
