"""What audience a brief would have, without a build."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.errors import UserError
from interest_tasks.interests import edits, label_names
from interest_tasks.interests.label import Label, label_id
from interest_tasks.interests.labels import labels
from interest_tasks.interests.meaning import embed
from interest_tasks.interests.parameters import MIN_PEOPLE
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles import evidence, membership, train
from interest_tasks.interests.sample import Sample
from interest_tasks.interests.terms.vocabulary import Vocabulary
from interest_tasks.storage import pointers
from interest_tasks.storage.workspace import Workspace
from interest_tasks.text.tokens import keys_of

MAX_QUERIES = 100


@dataclass(frozen=True)
class Preview:
    label: Label
    missing_seeds: list[str]
    """The seeds that too few people typed to be keywords."""
    users: int
    """Its members under the default method: exact, unless the log is larger than the training sample."""
    queries: list[tuple[str, int]]
    """The commonest queries that count, each with its users. None was typed by fewer than MIN_PEOPLE."""
    other_senses: list[str]
    """Phrases that hold a keyword, and are left out because they mean something else."""


def preview(ws: Workspace, name: str, seeds: Sequence[str] = (), exclusions: Sequence[str] = ()) -> Preview:
    """The label that `labels add` would make, and its audience today. One that is refused raises UserError."""
    build = Plan.open(ws, pointers.require_version(ws))
    build = build.with_labels(ws.settings.labels)
    label = _label(ws, name.strip(), seeds, exclusions, build.settings.language)
    judge = train.fit_judge(ws, build, embed.embed(ws, build), [label])

    plan = Plan.open(ws, pointers.publication(ws) or build.name)
    sample = Sample.read(ws, plan, len(Vocabulary(ws, plan)), ("query",))
    histories, queries = sample.histories, sample.table["query"].combine_chunks()
    found = evidence.weigh(judge, histories, queries, plan.today)
    affinities = evidence.affinities(found, histories, plan.today)
    active = membership.active(histories, plan.today, build.settings.labels.active_days)

    counted = found.search[found.on_topic]
    common = _common(queries.take(counted), histories.user[counted])
    return Preview(
        label,
        [
            seed
            for seed, key in zip(seeds, keys_of(seeds, judge.space.language), strict=True)
            if key not in label.keys
        ],
        round(np.count_nonzero(affinities.member & active[affinities.user]) / sample.share),
        [(query, round(users / sample.share)) for query, users in common],
        judge.other_senses[0],
    )


def _label(ws: Workspace, name: str, seeds: Sequence[str], exclusions: Sequence[str], language: str) -> Label:
    before = edits.read(ws)
    asked = {
        "add": before.add | {name: [*before.add.get(name, []), *seeds]},
        "exclude": before.exclude | {name: [*before.exclude.get(name, []), *exclusions]},
        "drop": [other for other in before.drop if label_names.fold(other) != label_names.fold(name)],
    }
    choice = labels.preview(ws, edits.checked(before.model_dump() | asked))
    if name in choice.refused:
        raise UserError(f"“{name}” cannot be a label. {choice.refused[name]}")
    wanted = label_id(label_names.key(name, language))
    return next(label for label in choice.labels if wanted in label.ids)


def _common(queries: pa.Array, user: np.ndarray) -> list[tuple[str, int]]:
    typed = pa.table({"query": pc.utf8_lower(queries), "user": user})
    counts = (
        typed.group_by("query").aggregate([("user", "count_distinct")]).rename_columns(["query", "users"])
    )
    common = counts.filter(pc.field("users") >= MIN_PEOPLE).sort_by(
        [("users", "descending"), ("query", "ascending")]
    )
    return [(row["query"], row["users"]) for row in common[:MAX_QUERIES].to_pylist()]
