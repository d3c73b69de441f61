"""From scores to rows: who is a member, who is a runner-up, and whether their interest lasts."""

import numpy as np
import pyarrow as pa

from interest_tasks import ragged
from interest_tasks.interests.histories import Histories
from interest_tasks.interests.label import Label
from interest_tasks.interests.profiles.scoring import Scorer
from interest_tasks.settings.interests import RECENT_DAYS

FAINTEST = 0.001
"""No runner-up is stored below this share of a label's threshold."""
LASTING_DAYS = 28
"""Evidence spread over this long makes a user's interest lasting, whatever the label's signature."""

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


def runners_up(users: int) -> int:
    """How many are stored a user: every label for a small log, and about a million rows for a large one."""
    return min(max(1_000_000 // max(users, 1), 10), 500)


def tables(
    scorer: Scorer, labels: list[Label], today: int, active_days: int, runners: int, block: Histories
) -> list[pa.Table]:
    """A block of users' scores, activity and keyword counts."""
    scores, standing, evidence = scorer.score(block, today)
    last_day = block.day[ragged.runs(block.user)[1:] - 1]
    active = last_day > today - active_days
    latest, earliest = evidence.ages()
    # Resembling members is not enough: a member has shown the interest.
    belongs = (standing >= 1) & (latest >= 0)
    stored = standing >= FAINTEST
    if runners < len(labels):
        below = np.where(belongs, 0, standing)
        stored &= belongs | (standing > np.partition(below, -runners - 1, axis=1)[:, [-runners - 1]])

    user, label = np.nonzero(stored)
    age, span = latest[user, label], (earliest - latest)[user, label]
    # One short burst, long ago, was passing even if the label is usually lasting.
    usually = np.array([one.lasting for one in labels])[label] & (age < LASTING_DAYS)
    ids = pa.array([one.label_id for one in labels], pa.string())
    typed = (evidence.total() @ evidence.typed).tocoo()
    columns = (
        [
            _coded(user, block.user_ids),
            _coded(label, ids),
            scores[user, label],
            belongs[user, label] & active[user],
            pa.array((today - age).astype(np.int32), pa.date32(), mask=age < 0),
            (span >= LASTING_DAYS) | usually,
        ],
        [
            block.user_ids,
            np.bincount(block.user),
            np.bincount(block.user[ragged.runs(block.session)[:-1]]),
            np.bincount(block.user[block.day > today - RECENT_DAYS], minlength=block.users),
            pa.array(last_day, pa.date32()),
            active,
        ],
        [_coded(typed.row, block.user_ids), _coded(typed.col, ids), typed.data.astype(np.int32)],
    )
    return [pa.table(values, schema=schema) for values, schema in zip(columns, SCHEMAS, strict=True)]


def _coded(rows: np.ndarray, values: pa.Array) -> pa.DictionaryArray:
    return pa.DictionaryArray.from_arrays(rows.astype(np.int32), values)
