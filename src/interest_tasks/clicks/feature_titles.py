"""What the report calls each feature of a search."""

_PREVIOUS = {
    "page": "Page number",
    "seconds": "Time since",
    "ads": "Ads shown",
    "clicked": "Any click",
    "clicks": "Clicks",
    "clicks_by_rank": "Clicks by position",
    "domains": "Clicked sites",
    "ad_categories": "Clicked ads' categories",
    "ad_intents": "Clicked ads' intents",
}
TITLES = {
    "step": "Place in the session",
    "page": "Page number",
    "term_count": "Number of terms",
    "is_url": "The query is an address",
    "query_type": "Kind of query",
    "similarity": "Likeness to the last query",
    "overlap": "Terms kept from the last query",
    "query_intents": "The query's intents",
    "query_terms": "The query's terms",
    "query_categories": "The query's categories",
    "location": "Location",
    "first_terms": "The first query's terms",
    "first_seconds": "Time since the first query",
    **{
        f"previous_{n}_{name}": f"{title}: {which}"
        for n, which in ((1, "last search"), (2, "search before last"))
        for name, title in _PREVIOUS.items()
    },
    "repeated_ads": "Ads on both of the last two pages",
    "session_ads": "Ads shown in the session",
    "session_clicks": "Clicks in the session",
    "session_click_rate": "The session's click rate",
    "session_query_intents": "Earlier queries' intents",
    "streak_clicks": "Clicks in the current streak",
    "streak_searches": "Searches in a row with a click",
    "searches_since_click": "Searches since a click",
    "ads_by_rank": "The session's ads by position",
    "clicks_by_rank": "The session's clicks by position",
    "click_rate_by_rank": "The session's click rate by position",
    "session_query_categories": "Earlier queries' categories",
    "session_ad_categories": "All clicked ads' categories",
    "session_ad_intents": "All clicked ads' intents",
    "trail": "Trail through clicked categories",
}
