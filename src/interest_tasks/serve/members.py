"""Who is in each segment that is served: the saved audiences, and the labels that are the IAB's nodes."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from interest_tasks.audiences import control
from interest_tasks.audiences.define import definitions, saved
from interest_tasks.audiences.rankings.publication import Publication
from interest_tasks.errors import UserError
from interest_tasks.storage import database
from interest_tasks.storage.database import Connection
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)


class Members(NamedTuple):
    id: str
    name: str | None
    """A saved audience's. None for a node, whose id is the IAB's."""
    users: np.ndarray
    """Their numbers in the publication."""


def served(ws: Workspace, con: Connection, published: Publication, present: np.ndarray) -> Iterator[Members]:
    """Each segment that has the minimum size among the users who are flagged `present`."""
    for segment in _candidates(ws, con, published):
        users = segment.users[present[segment.users]]
        if len(users) >= ws.settings.audiences.min_size:
            yield segment._replace(users=users.astype(np.int32))


def _candidates(ws: Workspace, con: Connection, published: Publication) -> Iterator[Members]:
    control.attach(con)
    population = published.population
    keys = database.read_parquet(ws, published.today, "users.parquet", ["user_id", "user_number"])
    # By label id. A control who kept the node of their audience's label could be targeted by that instead.
    withheld: dict[str, list[np.ndarray]] = defaultdict(list)
    for audience in saved.audiences(ws):
        if audience.destinations == {}:
            continue
        try:
            definition = definitions.define(published, audience)
        except UserError as error:
            log.warning("%s is not served. %s", audience.segment_id, error)
            # Its last export may still be live, so its experiment may be too.
            used = [published.successors[one] for one in audience.labels if one in published.successors]
            controls = _controls(con, keys, audience, population.active)
        else:
            users, used = definition.users(population), definition.label_ids(positive_only=True)
            controls = _controls(con, keys, audience, population.mask(users))
            yield Members(audience.segment_id, audience.name, users[~population.mask(controls)[users]])
        for label_id in _with_kin(published, used):
            withheld[label_id].append(controls)
    for node in published.model.facts.iab_ids:
        label_id = published.successors[node]
        users = population.members(label_id)
        held_back = population.mask(np.concatenate([users[:0], *withheld[label_id]]))
        yield Members(node, None, users[~held_back[users]])


def _controls(con: Connection, keys: pa.Table, audience: saved.Saved, chosen: np.ndarray) -> np.ndarray:
    """Only the chosen users' keys are hashed, which is most of the work of loading."""
    if not audience.control_share:
        return np.zeros(0, np.int32)
    con.register("activity", keys.filter(chosen[keys["user_number"].to_numpy()]))
    group = {"segment_id": audience.segment_id, "control_share": audience.control_share}
    return database.query(con, "audiences/activity/control_group", **group).fetchnumpy()["user_number"]


def _with_kin(published: Publication, label_ids: Iterable[str]) -> set[str]:
    """These labels, and all that are above or below one of them."""

    def upwards(label_id: str | None) -> set[str]:
        return {label_id, *upwards(published.labels[label_id].parent)} if label_id else set()

    given = set(label_ids)
    below = {label_id for label_id in published.labels if upwards(label_id) & given}
    return below.union(*map(upwards, given))
