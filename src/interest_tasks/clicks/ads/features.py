"""An impression's features. Training, `clicks predict` and `rank_ads` all call `features`.

They read the search itself, the same person's earlier searches, and everyone's counts to the end of the day
before. A rate is clicks over expected clicks, drawn towards 1. Zero stands for "never" or "unknown".
"""

import numpy as np
from numba import njit

from interest_tasks.clicks.ads import counts as keys
from interest_tasks.clicks.ads.counts import DAY, find, key_of
from interest_tasks.clicks.ads.history import describe_history
from interest_tasks.clicks.ads.matching import describe_match
from interest_tasks.clicks.ads.records import Pages, Timeline

GROUPS = {
    "position": "slot",
    "query": "page term_count query_length is_address",
    "match": """keywords_in_query query_in_keywords name_in_query query_in_name name_likeness name_in_order
        same_start name_length subdomains""",
    "everyone": """ad_users ad_rate ad_first_rate site_users site_rate site_first_rate query_users query_rate
        query_site_users query_site_rate query_site_first_rate least_term_rate most_term_rate rarest_term_users
        least_term_site_rate most_term_site_rate rarest_term_site_rate known_term_sites most_term_topic_rate
        least_term_topic_rate""",
    "session": """last_recency last_likeness last_clicks session_searches session_clicks session_repeats
        session_site_shown session_site_clicks""",
    "history": """own_searches own_rate own_recent_rate own_query_searches own_query_rate own_query_recency
        own_query_last_clicks own_alike_rate own_site_shown own_site_clicks own_site_rate own_site_recency
        own_site_click_recency own_site_skips own_site_click_likeness own_site_alike_clicks own_site_alike_rate
        own_query_site_clicks own_query_site_share own_query_site_skips""",
    "interests": "interest_searches interest_days interest_recency topic_shown topic_clicks topic_rate",
}
NAMES = [name for names in GROUPS.values() for name in names.split()]
FEATURES = np.dtype([(name, "f4") for name in NAMES])


def features(timeline: Timeline, pages: Pages, counts: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """A row for each impression of the pages, and a column for each of NAMES. `usual` is each slot's rate."""
    x = np.zeros((len(pages.ad_rows), len(NAMES)), np.float32)
    _describe(timeline, pages, counts, usual, x.reshape(-1).view(FEATURES))
    return x


@njit(cache=True, nogil=True)
def _describe(
    timeline: Timeline, pages: Pages, counts: np.ndarray, usual: np.ndarray, out: np.ndarray
) -> None:
    start = 0
    for page, search in enumerate(pages.searches):
        shown = timeline.impressions[timeline.offsets[search] : timeline.offsets[search + 1]]
        rows, ad_rows = out[start : start + len(shown)], pages.ad_rows[start : start + len(shown)]
        query, spelling = timeline.queries[search], pages.spellings[page]
        for at in range(len(shown)):
            row = rows[at]
            row.slot, row.page = shown[at].slot, pages.page_numbers[page]
            row.term_count, row.query_length, row.is_address = (
                query.term_count,
                spelling.length,
                query.is_address,
            )
            describe_match(query, spelling, pages.ads[ad_rows[at]], pages.names[ad_rows[at]], row)
        _describe_everyone(query, shown, counts, timeline.ts[search] // DAY, rows)
        describe_history(timeline, pages.firsts[page], search, pages.ads, ad_rows, usual, rows)
        start += len(shown)


@njit(cache=True, nogil=True)
def _describe_everyone(
    query: np.void, shown: np.ndarray, counts: np.ndarray, day: int, rows: np.ndarray
) -> None:
    query_users, query_rate, _ = _look_up(counts, key_of(keys.QUERY, query.key, 0), day)
    least, most, rarest, rarest_users = np.inf, 0.0, 0, np.inf
    for term in range(query.term_count):
        users, _, rate = _look_up(counts, key_of(keys.TERM, query.terms[term], 0), day)
        least, most = min(least, rate), max(most, rate)
        if users < rarest_users:
            rarest, rarest_users = term, users
    for at in range(len(rows)):
        row, ad, site, topic = rows[at], shown[at].ad, shown[at].site, shown[at].topic
        row.query_users, row.query_rate = query_users, query_rate
        row.ad_users, row.ad_rate, row.ad_first_rate = _look_up(counts, key_of(keys.AD, ad, 0), day)
        row.site_users, row.site_rate, row.site_first_rate = _look_up(counts, key_of(keys.SITE, site, 0), day)
        row.query_site_users, row.query_site_rate, row.query_site_first_rate = _look_up(
            counts, key_of(keys.QUERY_SITE, query.key, site), day
        )
        for term in range(query.term_count):
            row.least_term_rate, row.most_term_rate, row.rarest_term_users = least, most, rarest_users
            users, _, rate = _look_up(counts, key_of(keys.TERM_SITE, query.terms[term], site), day)
            row.least_term_site_rate = min(row.least_term_site_rate, rate) if term else rate
            row.most_term_site_rate = max(row.most_term_site_rate, rate)
            row.known_term_sites += (users > 0) / query.term_count
            if term == rarest:
                row.rarest_term_site_rate = rate
            _, _, rate = _look_up(counts, key_of(keys.TERM_TOPIC, query.terms[term], topic), day)
            row.least_term_topic_rate = min(row.least_term_topic_rate, rate) if term else rate
            row.most_term_topic_rate = max(row.most_term_topic_rate, rate)


@njit(cache=True, nogil=True)
def _look_up(counts: np.ndarray, key: np.uint64, day: int) -> tuple[float, float, float]:
    """The key's users, its rate, and its rate among each user's first impressions."""
    at = find(counts, key, day)
    if at < 0:
        return 0.0, 1.0, 1.0
    found = counts[at]
    rate = (found.clicks + 1.0) / (found.expected + 1.0)
    return np.float64(found.users), rate, (found.first_clicks + 1.0) / (found.first_expected + 1.0)
