"""Everyone's clicks by key: what an impression adds to them, and how they are looked up.

An impression counts as the clicks that its position usually draws, its `expected` clicks. So a rate, which is
clicks over expected clicks, does not hold a low place on the page against an ad.
"""

import numpy as np
from numba import njit

from interest_tasks.clicks.ads.records import Timeline

DAY = 86_400 * 10**6
UNIT = 10**6
"""Expected clicks are summed as whole millionths, so that the order of rows does not matter."""
COUNT = np.dtype(
    [
        ("key", "u8"),
        ("day", "i4"),
        *((name, "f4") for name in ("users", "expected", "clicks", "first_expected", "first_clicks")),
    ]
)
"""A key's totals to the end of a day. The `first_` two count only each user's first impression with the key."""

AD, SITE, QUERY, QUERY_SITE, TERM, TERM_SITE, TERM_TOPIC = range(7)


@njit(cache=True, nogil=True)
def key_of(kind: int, first: int, second: int) -> np.uint64:
    """Two 32-bit hashes and what they are, as one key."""
    pair = np.uint64(first) << np.uint64(32) | np.uint64(second)
    return pair * np.uint64(0x9E3779B97F4A7C15) + np.uint64(kind)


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
    room = int(np.diff(timeline.offsets) @ (4 + 3 * timeline.queries["term_count"].astype(int)))
    keys, rows, first = np.empty(room, np.uint64), np.empty(room, np.int32), np.empty(room, bool)
    size = _list_keys(timeline, firsts, keys, rows, first)
    rows, impressions = rows[:size], timeline.impressions
    return {
        "key": keys[:size],
        "day": np.repeat((timeline.ts // DAY).astype(np.int32), np.diff(timeline.offsets))[rows],
        "expected": np.rint(usual * UNIT).astype(np.int32)[impressions["slot"]][rows],
        "clicked": impressions["counted_click"][rows],
        "is_first": first[:size],
    }


@njit(cache=True, nogil=True)
def _list_keys(
    timeline: Timeline, firsts: np.ndarray, keys: np.ndarray, rows: np.ndarray, first: np.ndarray
) -> int:
    size, seen = 0, {np.uint64(0)}
    for search in range(len(firsts)):
        if firsts[search] == search:
            seen = {np.uint64(0)}
        query = timeline.queries[search]
        for row in range(timeline.offsets[search], timeline.offsets[search + 1]):
            shown = timeline.impressions[row]
            if not shown.counted:
                continue
            keys[size] = key_of(AD, shown.ad, 0)
            keys[size + 1] = key_of(SITE, shown.site, 0)
            keys[size + 2] = key_of(QUERY, query.key, 0)
            keys[size + 3] = key_of(QUERY_SITE, query.key, shown.site)
            end = size + 4
            for term in range(query.term_count):
                keys[end] = key_of(TERM, query.terms[term], 0)
                keys[end + 1] = key_of(TERM_SITE, query.terms[term], shown.site)
                keys[end + 2] = key_of(TERM_TOPIC, query.terms[term], shown.topic)
                end += 3
            for at in range(size, end):
                rows[at], first[at] = row, keys[at] not in seen
                seen.add(keys[at])
            size = end
    return size
