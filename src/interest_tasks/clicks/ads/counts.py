"""Everyone's clicks by key: what an impression adds to them, and how they are looked up.

An impression counts as the clicks that its position usually draws, its `expected` clicks. So a rate, which is
clicks over expected clicks, does not hold a low place on the page against an ad.
"""

import numpy as np
import pyarrow as pa
from numba import njit

from interest_tasks.clicks.ads.records import Record, Timeline

DAY = 86_400 * 10**6
UNIT = 10**6
"""Expected clicks are summed as whole millionths, so that the order of rows does not matter."""
COUNT = np.dtype(
    [
        ("key", "u8"),
        ("day", "i4"),
        *((name, "f4") for name in ("users", "expected", "clicks", "first_expected", "clickers")),
    ]
)
"""A key's totals to the end of a day. `users` had it, `first_expected` is that of each one's first impression
with it, and `clickers` are those who ever clicked."""

AD, SITE, QUERY, QUERY_SITE, TERM, TERM_SITE, TERM_TOPIC, SITE_SHAPE, PAIR_SITE = range(9)


@njit(cache=True, nogil=True)
def key_of(kind: int, first: int, second: int) -> np.uint64:
    """Two 32-bit hashes and what they are, as one key."""
    pair = np.uint64(first) << np.uint64(32) | np.uint64(second)
    return pair * np.uint64(0x9E3779B97F4A7C15) + np.uint64(kind)


@njit(cache=True, nogil=True)
def shape_of(query: Record) -> int:
    """Some sites are clicked only when they are named, and others after long queries."""
    return 0 if query.is_address else min(query.term_count, 3)


@njit(cache=True, nogil=True)
def pair_at(query: Record, term: int) -> int:
    """A hash of that term and the one before it."""
    return (query.terms[term - 1] * 31 + query.terms[term]) & 0xFFFFFFFF


@njit(cache=True, nogil=True)
def find(counts: np.ndarray, key: np.uint64, day: int) -> int:
    """The key's last row from before `day`, or -1. `counts` is in order of key and day."""
    low, high = 0, len(counts)
    while low < high:
        middle = (low + high) >> 1
        if counts[middle].key < key or (counts[middle].key == key and counts[middle].day < day):
            low = middle + 1
        else:
            high = middle
    return low - 1 if low and counts[low - 1].key == key else -1


def keyed(timeline: Timeline, firsts: np.ndarray, usual: np.ndarray) -> dict[str, np.ndarray]:
    """A row for each impression and each of its keys. `usual` is each slot's click rate."""
    room = int(np.diff(timeline.offsets) @ (5 + 4 * timeline.queries["term_count"].astype(int)))
    keys, rows, first = np.empty(room, np.uint64), np.empty(room, np.int32), np.empty((2, room), bool)
    size = _list_keys(timeline, firsts, keys, rows, first)
    rows, impressions = rows[:size], timeline.impressions
    return {
        "key": keys[:size],
        "day": np.repeat((timeline.ts // DAY).astype(np.int32), np.diff(timeline.offsets))[rows],
        "expected": np.rint(usual * UNIT).astype(np.int32)[impressions["slot"]][rows],
        "clicked": impressions["counted_click"][rows],
        "is_first": first[0, :size],
        "is_first_click": first[1, :size],
    }


def stored(running: pa.RecordBatch | pa.Table) -> np.ndarray:
    """Rows of sql/clicks/running_counts as `COUNT`s."""
    rows = np.empty(len(running), COUNT)
    for name in running.column_names:
        column = running[name].to_numpy()
        rows[name] = column / UNIT if name.endswith("expected") else column
    return rows


@njit(cache=True, nogil=True)
def _list_keys(
    timeline: Timeline, firsts: np.ndarray, keys: np.ndarray, rows: np.ndarray, first: np.ndarray
) -> int:
    size, has_clicked = 0, {np.uint64(0): False}  # By each key that the person has had.
    for search in range(len(firsts)):
        if firsts[search] == search:
            has_clicked = {np.uint64(0): False}
        query = timeline.queries[search]
        for row in range(timeline.offsets[search], timeline.offsets[search + 1]):
            shown = timeline.impressions[row]
            if not shown.counted:
                continue
            keys[size] = key_of(AD, shown.ad, 0)
            keys[size + 1] = key_of(SITE, shown.site, 0)
            keys[size + 2] = key_of(QUERY, query.key, 0)
            keys[size + 3] = key_of(QUERY_SITE, query.key, shown.site)
            keys[size + 4] = key_of(SITE_SHAPE, shown.site, shape_of(query))
            end = size + 5
            for term in range(query.term_count):
                keys[end] = key_of(TERM, query.terms[term], 0)
                keys[end + 1] = key_of(TERM_SITE, query.terms[term], shown.site)
                keys[end + 2] = key_of(TERM_TOPIC, query.terms[term], shown.topic)
                end += 3
                if term:
                    keys[end] = key_of(PAIR_SITE, pair_at(query, term), shown.site)
                    end += 1
            for at in range(size, end):
                rows[at], first[0, at] = row, keys[at] not in has_clicked
                first[1, at] = shown.counted_click and (first[0, at] or not has_clicked[keys[at]])
                if first[0, at] or first[1, at]:
                    has_clicked[keys[at]] = shown.counted_click
            size = end
    return size
