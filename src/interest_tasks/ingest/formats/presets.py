"""What each preset's SQL file, under sql/ingest/presets, reads from a file."""

from interest_tasks.settings.logs import Source

COLUMNS = {
    "ubi": ("client_id", "timestamp", "query_id", "user_query", "action_name", "event_attributes"),
    "ga4": (
        "event_name",
        "event_timestamp",
        "user_pseudo_id",
        "event_params",
        "items",
        "geo",
    ),
    "snowplow": (
        *("event_name", "derived_tstamp", "collector_tstamp", "domain_userid", "user_id", "geo_city"),
        *("unstruct_event", "contexts"),
        *(
            f"unstruct_event_com_snowplowanalytics_snowplow_{schema}_{version}"
            for schema in ("site_search", "ad_impression", "ad_click", "consent_preferences")
            for version in ("1", "1_0_0")
        ),
        *(
            f"contexts_com_snowplowanalytics_snowplow_client_session_{version}"
            for version in ("1", "1_0_1", "1_0_2")
        ),
    ),
    "segment": (
        *("event", "timestamp", "original_timestamp", "anonymous_id", "user_id", "properties", "context"),
        *("query", "promotion_id", "name", "position", "context_location_city"),
    ),
}
"""Top-level columns, matched in any case and spelling. One that a file lacks is NULL."""

MARKS = {
    "ubi": ("user_query", "action_name"),
    "ga4": ("event_params", "items"),
    "snowplow": ("derived_tstamp", "collector_tstamp"),
    "segment": ("event",),
}
"""Every file of the format has one of these columns."""

SIGNATURES = {
    "ubi": ("action_name", "query_id", "client_id"),
    "ga4": ("event_params", "user_pseudo_id"),
    "snowplow": ("collector_tstamp", "domain_userid", "event_name"),
    "segment": ("anonymous_id", "event", "properties"),
}
"""A file with all of these mixes kinds of event, which the usual column names would take for one kind."""

_ROWS_TAKEN = {
    "ubi": {
        "searches": "queries, which have no action_name",
        "impressions": "impression events",
        "clicks": "click events",
        "ads": "impression and click events that have an object.description",
    },
    "ga4": {
        "searches": "search and view_search_results events",
        "impressions": "view_promotion events",
        "clicks": "select_promotion events",
        "ads": "view_promotion events",
    },
    "snowplow": {
        "searches": "site_search events",
        "impressions": "ad_impression events",
        "clicks": "ad_click events",
    },
    "segment": {
        "searches": "Products Searched events",
        "impressions": "Promotion Viewed events",
        "clicks": "Promotion Clicked events",
        "ads": "Promotion Viewed events",
    },
}

_SNOWPLOW_POSITIONS = {
    3: "collector_tstamp",
    12: "user_id",
    15: "domain_userid",
    20: "geo_city",
    52: "contexts",
    58: "unstruct_event",
    124: "derived_tstamp",
    126: "event_name",
}
_SNOWPLOW_HEADER = [_SNOWPLOW_POSITIONS.get(index, f"column{index + 1}") for index in range(131)]


def why_no_rows(name: str, source: Source) -> str:
    """For a file that has rows, none of which is one of the source's."""
    if source.preset:
        return (
            f"The {source.preset} preset takes only {_ROWS_TAKEN[source.preset].get(name, name)}, and found none. "
            f"Pick others with the setting sources.{name}.select."
        )
    return (
        f"The setting sources.{name}.select picks none of the rows."
        if source.select
        else "No row can be read."
    )


def for_head(source: Source, head: str) -> Source:
    """Snowplow's enriched events are 131 tab-separated fields, with no header."""
    first = head.partition("\n")[0]
    if source.preset == "snowplow" and first.count("\t") == 130 and "collector_tstamp" not in first.lower():
        return source.model_copy(
            update={"header": _SNOWPLOW_HEADER, "delimiter": "\t", "quoted": False, "escaped": False}
        )
    return source
