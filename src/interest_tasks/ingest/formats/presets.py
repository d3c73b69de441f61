"""What each preset's SQL file, under sql/ingest/presets, reads from a file."""

from dataclasses import dataclass

from interest_tasks.settings.logs import Source


@dataclass(frozen=True)
class Preset:
    columns: tuple[str, ...]
    """Top-level columns, matched in any case and spelling. One that a file lacks is NULL."""
    needs_one_of: tuple[str, ...]
    """Every file of the format has one of these columns."""
    known_by: tuple[str, ...]
    """A file with all of these mixes kinds of event, so it must not be read by the usual column names."""
    takes: dict[str, str]
    """By source, which rows. For messages."""
    links_known_by: tuple[str, ...] = ()
    """A file of nothing but sign-ins may have one of these instead of those it `needs_one_of`."""


_TRANSACTION_ITEM = ("ti_orderid", "ti_sku", "ti_name", "ti_category", "ti_price", "ti_quantity")

PRESETS = {
    "ubi": Preset(
        ("client_id", "timestamp", "query_id", "user_query", "action_name", "event_attributes", "user_id"),
        needs_one_of=("user_query", "action_name"),
        known_by=("action_name", "query_id", "client_id"),
        takes={
            "identities": "rows with both a client_id and a user_id",
            "searches": "queries, which have no action_name",
            "impressions": "impression events",
            "clicks": "click events",
            "ads": "impression and click events that have an object.description",
            "events": "click, view, watch, add_to_cart and purchase events",
            "items": "click, view, watch, add_to_cart and purchase events that have an object.description",
        },
    ),
    "ga4": Preset(
        (
            "event_name",
            "event_timestamp",
            "user_pseudo_id",
            "event_params",
            "items",
            "geo",
            "ecommerce",
            "user_id",
        ),
        needs_one_of=("event_params", "items"),
        known_by=("event_params", "user_pseudo_id"),
        takes={
            "identities": "events that have a user_id",
            "searches": "search and view_search_results events",
            "impressions": "view_promotion events",
            "clicks": "select_promotion events",
            "ads": "view_promotion events",
            **dict.fromkeys(("events", "items"), "view_item, add_to_cart and purchase events"),
        },
    ),
    "snowplow": Preset(
        (
            *("event_name", "derived_tstamp", "collector_tstamp", "domain_userid", "user_id", "geo_city"),
            *("unstruct_event", "contexts"),
            *(
                f"unstruct_event_com_snowplowanalytics_snowplow_{schema}_{version}"
                for schema in (
                    "site_search",
                    "ad_impression",
                    "ad_click",
                    "consent_preferences",
                    "add_to_cart",
                )
                for version in ("1", "1_0_0")
            ),
            *(f"contexts_com_snowplowanalytics_snowplow_client_session_{v}" for v in ("1", "1_0_1", "1_0_2")),
            *(
                f"unstruct_event_com_snowplowanalytics_snowplow_ecommerce_snowplow_ecommerce_action_{version}"
                for version in ("1", "1_0_0", "1_0_1", "1_0_2")
            ),
            *(
                f"contexts_com_snowplowanalytics_snowplow_ecommerce_{schema}_{version}"
                for schema in ("product", "transaction")
                for version in ("1", "1_0_0")
            ),
            *_TRANSACTION_ITEM,
        ),
        needs_one_of=("derived_tstamp", "collector_tstamp"),
        known_by=("collector_tstamp", "domain_userid", "event_name"),
        takes={
            "identities": "events that have a user_id",
            "searches": "site_search events",
            "impressions": "ad_impression events",
            "clicks": "ad_click events",
            **dict.fromkeys(("events", "items"), "product_view, add_to_cart and transaction events"),
        },
    ),
    "segment": Preset(
        (
            *("event", "timestamp", "original_timestamp", "anonymous_id", "user_id", "properties", "context"),
            *("query", "promotion_id", "name", "position", "context_location_city"),
            *("product_id", "sku", "category", "brand", "price", "quantity"),
            *("previous_id", "traits", "email", "context_traits_email"),
            *("products", "order_id", "revenue", "total"),
        ),
        needs_one_of=("event",),
        known_by=("anonymous_id", "event", "properties"),
        links_known_by=("original_timestamp", "timestamp", "traits", "previous_id"),
        takes={
            "identities": "calls with both an anonymousId and a userId",
            "searches": "Products Searched events",
            "impressions": "Promotion Viewed events",
            "clicks": "Promotion Clicked events",
            "ads": "Promotion Viewed events",
            **dict.fromkeys(("events", "items"), "Product Viewed, Product Added and Order Completed events"),
        },
    ),
}

_SNOWPLOW_POSITIONS = {
    3: "collector_tstamp",
    12: "user_id",
    15: "domain_userid",
    20: "geo_city",
    52: "contexts",
    58: "unstruct_event",
    **dict(enumerate(_TRANSACTION_ITEM, 67)),
    124: "derived_tstamp",
    126: "event_name",
}
_SNOWPLOW_HEADER = [_SNOWPLOW_POSITIONS.get(index, f"column{index + 1}") for index in range(131)]


def why_no_rows(name: str, source: Source) -> str:
    """For a file that has rows, none of which is one of the source's."""
    if source.preset:
        taken = PRESETS[source.preset].takes.get(name, name)
        return (
            f"The {source.preset} preset takes only {taken}, and found none. "
            f"Pick others with the setting sources.{name}.select."
        )
    if source.select:
        return f"The setting sources.{name}.select picks none of the rows."
    return "No row can be read."


def for_head(source: Source, head: str) -> Source:
    """Snowplow's enriched events are 131 tab-separated fields, with no header."""
    first = head.partition("\n")[0]
    if source.preset == "snowplow" and first.count("\t") == 130 and "collector_tstamp" not in first.lower():
        return source.model_copy(
            update={"header": _SNOWPLOW_HEADER, "delimiter": "\t", "quoted": False, "escaped": False}
        )
    return source
