"""From scores to rows: who is a member, who is a runner-up, and whether their interest lasts."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from interest_tasks import ragged
from interest_tasks.interests.histories import Histories
from interest_tasks.interests.keywords import Groups, match
from interest_tasks.interests.label import Label
from interest_tasks.interests.parameters import LASTING_DAYS
from interest_tasks.interests.profiles.evidence import Affinities
from interest_tasks.settings.interests import RECENT_DAYS

_ID = pa.dictionary(pa.int32(), pa.string())
SCHEMAS = (
    pa.schema(
        {
            "user_id": _ID,
            "label_id": _ID,
            "score": pa.float32(),
            "member": pa.bool_(),
            "last_seen": pa.date32(),
            "lasting": pa.bool_(),
        }
    ),
    pa.schema(
        {
            "user_id": pa.string(),
            "searches": pa.int32(),
            "sessions": pa.int32(),
            "recent_searches": pa.int32(),
            "last_seen": pa.date32(),
            "active": pa.bool_(),
        }
    ),
    pa.schema({"user_id": _ID, "label_id": _ID, "sessions": pa.int32()}),
)
NO_SCORES = SCHEMAS[0].empty_table()


class Rows(NamedTuple):
    """One entry for each user and label that has a score."""

    user: np.ndarray
    label: np.ndarray
    score: np.ndarray
    member: np.ndarray
    age: np.ndarray
    """In days, of the latest evidence that is on topic, or -1 for none."""
    lasting: np.ndarray

    def where(self, which: np.ndarray | slice) -> "Rows":
        return Rows(*(column[which] for column in self))


def runners_up(users: int) -> int:
    """How many are stored a user: all for a small log, and about a million rows for a large one."""
    return min(max(1_000_000 // max(users, 1), 10), 500)


def active(block: Histories, today: int, active_days: int, last_event: np.ndarray | int = 0) -> np.ndarray:
    """Whether each user has searched, or had an event, lately enough to be a member of anything."""
    return _last_day(block, last_event) > today - active_days


def rows(found: Affinities, labels: list[Label], is_active: np.ndarray) -> Rows:
    # One short burst, long ago, was passing even if the label is usually lasting.
    usually = np.array([one.lasting for one in labels])[found.label] & (found.latest < LASTING_DAYS)
    lasting = (found.earliest - found.latest >= LASTING_DAYS) | usually
    member = found.member & is_active[found.user]
    return Rows(found.user, found.label, found.score.astype(np.float32), member, found.latest, lasting)


def best(found: Rows, labels: list[Label], runners: int) -> Rows:
    """Each user's best runners-up, and then their memberships. Ties go by id, as an edit can reorder the labels."""
    by_id = np.argsort(np.argsort([one.label_id for one in labels]))
    # The bits of a positive float rise with it, so two keys do the work of four.
    rank = -(found.score.view(np.int32).astype(np.int64) << 24) + by_id[found.label]
    order = np.lexsort((rank, 2 * found.user + found.member))
    user = found.user[order]
    place = np.arange(len(order)) - np.searchsorted(user, user)
    return found.where(order[(place < runners) | found.member[order]])


def tables(
    found: Rows,
    block: Histories,
    last_event: np.ndarray,
    labels: list[Label],
    groups: Groups,
    today: int,
    active_days: int,
) -> list[pa.Table]:
    """A block of users' scores, activity and keyword counts. `groups` are the labels' keywords.

    `last_event` is the day of each user's latest event, or 0.
    """
    user, label, score, member, age, lasting = found
    ids = pa.array([one.label_id for one in labels], pa.string())
    is_active = active(block, today, active_days, last_event)
    sessions = ragged.runs(block.session)
    session_user = block.user[sessions[:-1]]
    by_session = match(block.offsets, block.terms, groups, ragged.owners(sessions))
    typed = (ragged.grouping(session_user, block.users) @ by_session).tocoo()
    columns = (
        [
            _coded(user, block.user_ids),
            _coded(label, ids),
            score,
            member,
            pa.array((today - age).astype(np.int32), pa.date32(), mask=age < 0),
            lasting,
        ],
        [
            block.user_ids,
            np.bincount(block.user, minlength=block.users),
            np.bincount(session_user, minlength=block.users),
            np.bincount(block.user[block.day > today - RECENT_DAYS], minlength=block.users),
            pa.array(_last_day(block, last_event), pa.date32()),
            is_active,
        ],
        [_coded(typed.row, block.user_ids), _coded(typed.col, ids), typed.data.astype(np.int32)],
    )
    return [pa.table(values, schema=schema) for values, schema in zip(columns, SCHEMAS, strict=True)]


def _last_day(block: Histories, last_event: np.ndarray | int) -> np.ndarray:
    last, ends = np.zeros(block.users, np.int32), ragged.runs(block.user)[1:] - 1
    last[block.user[ends]] = block.day[ends]
    return np.maximum(last, last_event, dtype=np.int32)


def _coded(rows: np.ndarray, values: pa.Array) -> pa.DictionaryArray:
    return pa.DictionaryArray.from_arrays(rows.astype(np.int32), values)
