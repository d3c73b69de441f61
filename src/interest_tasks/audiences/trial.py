"""The publication as it would be with other labels. Only those that differ are scored again, and nothing is stored."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.audiences.rankings.activity import Activity
from interest_tasks.audiences.rankings.population import NEVER, Population, Ranking
from interest_tasks.audiences.rankings.publication import Publication
from interest_tasks.audiences.rankings.publish import RANKING
from interest_tasks.interests.label import Label
from interest_tasks.interests.plan import Plan
from interest_tasks.storage import database


@dataclass(frozen=True)
class Trial:
    published: Publication
    changed: set[str]
    """The ids of the labels whose members may differ."""
    unknown: set[str]
    """Those of them whose members only training would tell."""
    merges: dict[str, list[str]]
    """Those of them that only merge published labels, and the ids of these."""
    sampled: np.ndarray
    """Whether each user was scored for the changed labels."""
    share: float
    exact: bool


@dataclass(frozen=True, eq=False)
class _MergedActivity(Activity):
    merges: dict[str, list[str]]

    def acted(self, event: str, label_id: str, days: int | None, times: int) -> np.ndarray:
        parts = self.merges.get(label_id, [label_id])
        return np.logical_or.reduce([Activity.acted(self, event, part, days, times) for part in parts])


def of(published: Publication, labels: list[Label] | None, wanted: set[str]) -> Trial:
    """With these labels, or with None the same ones. Only those with a `wanted` id get their new members."""
    everyone = np.ones(len(published.population.active), bool)
    if labels is None:
        return Trial(published, set(), set(), {}, everyone, 1, exact=True)
    old = list(published.labels.values())
    changed = [x for x in labels if x.ids & wanted and _meaning(x, labels) != _meaning(x, old)]
    merges = {label.label_id: parts for label in changed if (parts := _merged_from(label, old))}
    is_paper = Plan.open(published.ws, published.version).settings.method == "paper"
    if is_paper or not changed:
        rankings = {label_id: _united(published, parts) for label_id, parts in merges.items()}
        sampled, share = everyone, 1.0
    else:
        rankings, sampled, share = _scored(published, changed, labels)

    copy = replace(published, counts={})
    activity = _MergedActivity(published.ws, published.today, published.model.language, merges)
    population = Population(
        published.population.active, {**published.population.rankings, **rankings}, activity
    )
    # These are cached properties, which the copy would otherwise read from the workspace.
    vars(copy).update(labels={label.label_id: label for label in labels}, population=population)
    ids = {label.label_id for label in changed}
    return Trial(copy, ids, ids - rankings.keys(), merges, sampled, share, exact=share == 1 and not is_paper)


def _family(label: Label, among: list[Label]) -> list[Label]:
    """The label with this one's id, and all below it, whose queries count for it too."""
    family = [one for one in among if one.label_id == label.label_id]
    for one in family:
        family += [child for child in among if child.parent == one.label_id]
    return family


def _meaning(label: Label, among: list[Label]) -> object:
    """All that decides a label's members."""
    return sorted((x.label_id, x.keys, x.exclusions, x.is_topic) for x in _family(label, among))


def _scored(
    published: Publication, changed: list[Label], labels: list[Label]
) -> tuple[dict[str, Ranking], np.ndarray, float]:
    """The labels' rankings among a sample of users, who is in that sample, and what share of all they are."""
    from interest_tasks.interests.profiles.unpublished import affinities_for  # Slow to import.

    needed = {one.label_id: one for label in changed for one in _family(label, labels)}
    sample = affinities_for(published.ws, list(needed.values()))
    found = sample.affinities
    numbers, population = _numbers(published, sample.user_ids), published.population
    user = numbers[found.user]
    active = (user >= 0) & population.active[user]
    rankings = {}
    for label in changed:
        rows = np.flatnonzero(active & (found.label == list(needed).index(label.label_id)))
        rows = rows[np.lexsort((user[rows], -found.score[rows], ~found.member[rows]))]
        members = int(found.member[rows].sum())
        rows = rows[: int(max(RANKING["depth"] * members, RANKING["shortest"] * sample.share))]
        ages = np.where(found.latest[rows] < 0, NEVER, found.latest[rows])
        rankings[label.label_id] = Ranking(user[rows], ages, members)
    return rankings, population.mask(numbers[numbers >= 0]), sample.share


def _numbers(published: Publication, user_ids: pa.Array) -> np.ndarray:
    """Each user's number, or -1 if they have none."""
    with database.connect(published.ws) as con:
        published.attach_users(con)
        users = con.table("published_users").select("user_id", "user_number").to_arrow_table()
    rows = pc.index_in(user_ids, users["user_id"].combine_chunks())
    return users["user_number"].take(rows).fill_null(-1).to_numpy()


def _merged_from(label: Label, published: list[Label]) -> list[str]:
    """The ids of the published labels that it unites, if that is all that is new about it."""
    parts = [old for old in published if old.label_id in label.ids]
    same_keys = set(label.keys) == {key for part in parts for key in part.keys}
    same_exclusions = set(label.exclusions) == {word for part in parts for word in part.exclusions}
    return [part.label_id for part in parts] if len(parts) > 1 and same_keys and same_exclusions else []


def _united(published: Publication, label_ids: list[str]) -> Ranking:
    """The labels' users together, each at their best place."""
    each = [published.population.ranking(label_id) for label_id in label_ids]
    users, ages, depths = (
        np.concatenate(x) for x in zip(*((r.users, r.ages, r.depths()) for r in each), strict=True)
    )
    order = np.argsort(depths, kind="stable")
    best = order[np.sort(np.unique(users[order], return_index=True)[1])]
    return Ranking(users[best], ages[best], int((depths[best] <= 1).sum()))
