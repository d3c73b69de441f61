"""An impression's features. Training, `clicks predict` and `rank_ads` all call `features`.

They read the search itself, the same person's earlier searches, and everyone's counts to the end of the day
before. A rate is clicks over expected clicks, and a reach is the same with each person counted once. Both
are drawn towards 1. Zero stands for "never" or "unknown".
"""

import numpy as np
from numba import njit

from interest_tasks.clicks.ads import counts as keys
from interest_tasks.clicks.ads.counts import DAY, find, key_of
from interest_tasks.clicks.ads.history import describe_history
from interest_tasks.clicks.ads.matching import describe_match, has_term
from interest_tasks.clicks.ads.records import Pages, Record, Timeline

GROUPS = {
    "position": "slot",
    "query": "page term_count query_length is_address",
    "match": """first_term_matches last_term_matches keywords_in_query query_in_keywords name_in_query
        query_in_name name_likeness name_in_order same_start name_length subdomains""",
    "everyone": """ad_users ad_rate ad_reach ad_clickers site_users site_rate site_reach site_clickers
        site_shape_reach query_users query_rate query_site_rate query_site_reach query_site_clickers
        least_term_reach most_term_reach rarest_term_users rarest_unmatched_users matched_weight
        least_term_site_reach most_term_site_reach rarest_term_site_reach term_site_evidence least_term_site_clickers
        known_term_sites most_pair_site_reach least_pair_site_reach most_term_topic_reach least_term_topic_reach""",
    "session": """last_recency last_likeness last_clicks session_searches session_clicks session_repeats
        session_site_shown session_site_clicks""",
    "history": """own_searches own_rate own_recent_rate own_query_searches own_query_rate own_query_recency
        own_query_last_clicks own_alike_rate own_site_shown own_site_clicks own_site_rate own_site_recency
        own_site_click_recency own_site_skips own_site_click_likeness own_site_alike_clicks own_site_alike_rate
        own_query_site_clicks own_query_site_share own_query_site_skips
        own_ad_rate own_repeat_share""",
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
        _describe_everyone(query, pages.ads, ad_rows, counts, timeline.ts[search] // DAY, rows)
        describe_history(timeline, pages.firsts[page], search, pages.ads, ad_rows, usual, rows)
        start += len(shown)


@njit(cache=True, nogil=True)
def _describe_everyone(
    query: Record, ads: np.ndarray, ad_rows: np.ndarray, counts: np.ndarray, day: int, rows: np.ndarray
) -> None:
    query_users, query_rate, _, _ = _look_up(counts, key_of(keys.QUERY, query.key, 0), day)
    term_users, least, most, rarest, weights = np.empty(query.term_count), np.inf, 0.0, 0, 0.0
    for term in range(query.term_count):
        term_users[term], _, reach, _ = _look_up(counts, key_of(keys.TERM, query.terms[term], 0), day)
        least, most, weights = min(least, reach), max(most, reach), weights + _weight(term_users[term])
        if term_users[term] < term_users[rarest]:
            rarest = term
    for at in range(len(rows)):
        row, ad = rows[at], ads[ad_rows[at]]
        row.query_users, row.query_rate = query_users, query_rate
        key = key_of(keys.AD, ad.key, 0)
        row.ad_users, row.ad_rate, row.ad_reach, row.ad_clickers = _look_up(counts, key, day)
        key = key_of(keys.SITE, ad.site, 0)
        row.site_users, row.site_rate, row.site_reach, row.site_clickers = _look_up(counts, key, day)
        key = key_of(keys.QUERY_SITE, query.key, ad.site)
        _, row.query_site_rate, row.query_site_reach, row.query_site_clickers = _look_up(counts, key, day)
        key = key_of(keys.SITE_SHAPE, ad.site, keys.shape_of(query))
        _, _, row.site_shape_reach, _ = _look_up(counts, key, day)
        row.rarest_unmatched_users = 1e9
        for term in range(query.term_count):
            row.least_term_reach, row.most_term_reach, row.rarest_term_users = least, most, term_users[rarest]
            if has_term(ad, query.terms[term]):
                row.matched_weight += _weight(term_users[term]) / weights
            else:
                row.rarest_unmatched_users = min(row.rarest_unmatched_users, term_users[term])

            users, _, reach, clickers = _look_up(
                counts, key_of(keys.TERM_SITE, query.terms[term], ad.site), day
            )
            row.least_term_site_reach = min(row.least_term_site_reach, reach) if term else reach
            row.least_term_site_clickers = min(row.least_term_site_clickers, clickers) if term else clickers
            row.most_term_site_reach = max(row.most_term_site_reach, reach)
            row.term_site_evidence += np.log(reach / row.site_reach) if users else 0.0
            row.known_term_sites += (users > 0) / query.term_count
            if term == rarest:
                row.rarest_term_site_reach = reach

            _, _, reach, _ = _look_up(counts, key_of(keys.TERM_TOPIC, query.terms[term], ad.topic), day)
            row.least_term_topic_reach = min(row.least_term_topic_reach, reach) if term else reach
            row.most_term_topic_reach = max(row.most_term_topic_reach, reach)
            if term:
                _, _, reach, _ = _look_up(
                    counts, key_of(keys.PAIR_SITE, keys.pair_at(query, term), ad.site), day
                )
                row.least_pair_site_reach = min(row.least_pair_site_reach, reach) if term > 1 else reach
                row.most_pair_site_reach = max(row.most_pair_site_reach, reach)


@njit(cache=True, nogil=True)
def _weight(users: float) -> float:
    """A rare term says more of what is wanted."""
    return 1 / np.sqrt(users + 2)


@njit(cache=True, nogil=True)
def _look_up(counts: np.ndarray, key: np.uint64, day: int) -> tuple[float, float, float, float]:
    """The key's users, rate, reach and clickers."""
    at = find(counts, key, day)
    if at < 0:
        return 0.0, 1.0, 1.0, 0.0
    found = counts[at]
    rate, reach = (
        (found.clicks + 1.0) / (found.expected + 1.0),
        (found.clickers + 1.0) / (found.first_expected + 1.0),
    )
    return np.float64(found.users), rate, reach, np.float64(found.clickers)
