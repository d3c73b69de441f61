"""What a person's earlier searches say about the ads on a page: the session, their history and their interests."""

import numpy as np
from numba import njit

from interest_tasks.clicks.ads.counts import DAY
from interest_tasks.clicks.ads.matching import shared_terms
from interest_tasks.clicks.ads.records import Timeline

MOST_SEARCHES = 500
MOST_DAYS = 90
"""How far back a person's history is read. This bounds both the time of a ranking and a server's memory."""
SESSION_GAP = 30 * 60 * 10**6
_SIEVE = 2048
"""Most earlier impressions concern no ad on the page. A table of this size rules nearly all of those out."""


@njit(cache=True, nogil=True)
def describe_history(
    timeline: Timeline,
    first: int,
    search: int,
    ads: np.ndarray,
    ad_rows: np.ndarray,
    usual: np.ndarray,
    rows: np.ndarray,
) -> None:
    """One pass from the latest search backwards. Until its end, each ad's `_rate` holds its expected clicks."""
    ts, queries, offsets, impressions = timeline
    now, query, page = ts[search], queries[search], impressions[offsets[search] : offsets[search + 1]]
    own = rows[0]  # What is the same for every ad is gathered here, and copied to the others at the end.
    clicks = expected = recent_clicks = recent_expected = 0.0
    query_clicks = query_expected = alike_clicks = alike_expected = 0.0
    in_session, fading, query_weight = True, 1.0, 0.0
    bits = np.empty(len(rows), np.uint64)
    interest_day, ad_clicks, repeats = np.full(len(rows), -1), np.zeros(len(rows)), 0
    on_page = np.zeros(_SIEVE, np.bool_)
    for at in range(len(rows)):
        bits[at] = ads[ad_rows[at]].term_bits
        on_page[page[at].site % _SIEVE] = on_page[page[at].topic % _SIEVE] = True

    for past in range(search - 1, max(first, search - MOST_SEARCHES) - 1, -1):
        if now - ts[past] > MOST_DAYS * DAY:
            break
        in_session = in_session and ts[past + 1] - ts[past] <= SESSION_GAP
        recency, earlier = 1e6 / (1e6 + now - ts[past]), queries[past]
        same = earlier.key == query.key
        shared = shared_terms(query, earlier)
        likeness = 1.0 if same else shared and shared / (query.term_count + earlier.term_count - shared + 0.1)
        weight = 1 / (1 + own.own_query_searches)  # The latest uses of a query say the most.

        page_clicks = page_expected = 0.0
        for index in range(offsets[past], offsets[past + 1]):
            shown = impressions[index]
            if not shown.known:
                continue
            click, chance = shown.known_click, usual[shown.slot]
            page_clicks, page_expected = page_clicks + click, page_expected + chance
            if not (on_page[shown.site % _SIEVE] or on_page[shown.topic % _SIEVE]):
                continue
            for at in range(len(rows)):
                row = rows[at]
                if page[at].topic == shown.topic and not in_session:
                    row.topic_shown += 1
                    row.topic_clicks += click
                    row.topic_rate += chance
                if page[at].site != shown.site:
                    continue
                row.own_site_shown += 1
                row.own_site_clicks += click
                row.own_site_rate += chance
                row.own_site_skips += row.own_site_clicks == 0
                row.own_site_recency = max(row.own_site_recency, recency)
                row.own_site_click_recency = max(row.own_site_click_recency, recency * click)
                row.own_site_click_likeness = max(row.own_site_click_likeness, likeness * click)
                row.own_site_alike_clicks += likeness * likeness * click
                row.own_site_alike_rate += likeness * likeness * chance
                if page[at].ad == shown.ad:
                    ad_clicks[at] += click
                    row.own_ad_rate += chance
                row.session_site_shown += in_session
                row.session_site_clicks += in_session and click
                if same:
                    row.own_query_site_clicks += click
                    row.own_query_site_share += weight * click
                    row.own_query_site_skips += row.own_query_site_clicks == 0

        if not in_session:
            for at in range(len(rows)):
                if bits[at] & earlier.term_bits and shared_terms(earlier, ads[ad_rows[at]]):
                    row = rows[at]
                    row.interest_searches += 1
                    row.interest_days += interest_day[at] != ts[past] // DAY
                    row.interest_recency = max(row.interest_recency, recency)
                    interest_day[at] = ts[past] // DAY
        if past == search - 1:
            own.last_recency, own.last_likeness, own.last_clicks = recency, likeness, page_clicks
        if in_session:
            own.session_searches += 1
            own.session_clicks += page_clicks
            own.session_repeats += same
        if same:
            if not own.own_query_searches:
                own.own_query_recency, own.own_query_last_clicks = recency, page_clicks
            own.own_query_searches += 1
            query_clicks, query_expected = query_clicks + page_clicks, query_expected + page_expected
            query_weight += weight
        own.own_searches += 1
        repeats += earlier.key == queries[past + 1].key and ts[past + 1] - ts[past] <= SESSION_GAP
        clicks, expected = clicks + page_clicks, expected + page_expected
        recent_clicks, recent_expected = (
            recent_clicks + fading * page_clicks,
            recent_expected + fading * page_expected,
        )
        alike_clicks, alike_expected = (
            alike_clicks + likeness * page_clicks,
            alike_expected + likeness * page_expected,
        )
        fading *= 0.9

    for at in range(len(rows)):
        row = rows[at]
        row.last_recency, row.last_likeness, row.last_clicks = (
            own.last_recency,
            own.last_likeness,
            own.last_clicks,
        )
        row.session_searches, row.session_clicks = own.session_searches, own.session_clicks
        row.session_repeats, row.own_searches = own.session_repeats, own.own_searches
        row.own_query_searches, row.own_query_recency = own.own_query_searches, own.own_query_recency
        row.own_query_last_clicks = own.own_query_last_clicks
        row.own_rate = (clicks + 2) / (expected + 2)
        row.own_recent_rate = (recent_clicks + 1) / (recent_expected + 1)
        row.own_query_rate = (query_clicks + 0.5) / (query_expected + 0.5)
        row.own_alike_rate = (alike_clicks + 0.5) / (alike_expected + 0.5)
        row.own_repeat_share = repeats / (own.own_searches + 5)
        row.own_ad_rate = (ad_clicks[at] + 0.2) / (row.own_ad_rate + 0.2)
        row.topic_rate = (row.topic_clicks + 0.5) / (row.topic_rate + 0.5)
        row.own_site_rate = (row.own_site_clicks + 0.3) / (row.own_site_rate + 0.3)
        row.own_site_alike_rate = (row.own_site_alike_clicks + 0.1) / (row.own_site_alike_rate + 0.1)
        row.own_query_site_share /= query_weight + 0.2
