"""Each preset on events laid out as its format describes them.

Runs these on literal rows:
sql/ingest/presets/ga4.sql
sql/ingest/presets/segment.sql
sql/ingest/presets/snowplow.sql
sql/ingest/presets/ubi.sql
"""

import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from interest_tasks.errors import UserError
from interest_tasks.ingest.init import init
from interest_tasks.sessions.health import day_health

T = "2026-05-04T08:01:07.000Z"
MICROS = 1777881667000000
SEARCHES = "SELECT user_id, ts::VARCHAR, query, location FROM searches"
SEARCH = ("c1", "2026-05-04 08:01:07", "rain boots", "Bergen")
IMPRESSIONS = "SELECT ad_id, clicked, session_id IS NOT NULL FROM impressions ORDER BY 1"
SHOWN = [("p1", True, True), ("p2", False, True)]


def load(site, preset, content, sources=("searches", "impressions", "clicks", "ads")):
    if isinstance(content, list):
        content = list(map(json.dumps, content))
    for source in sources:
        site.put(f"{source}/export", content, preset=preset)
    return site.load()


def test_ubi_reads_a_bulk_file_of_queries_and_events(site):
    def event(action, ad):
        attributes = {"object": {"object_id": ad, "description": f"about {ad}"}, "position": {"ordinal": 2}}
        return {
            "action_name": action,
            "client_id": "c1",
            "query_id": "q1",
            "timestamp": MICROS // 1000,
            "event_attributes": attributes,
        }

    query = {"client_id": "c1", "query_id": "q1", "user_query": "rain boots", "query": "{}", "timestamp": T}
    records = [
        query,
        event("impression", "p1"),
        event("impression", "p2"),
        event("click", "p1"),
        event("search", ""),
    ]
    load(site, "ubi", [line for record in records for line in ({"index": {"_index": "ubi"}}, record)])
    assert site.rows(SEARCHES) == [(*SEARCH[:3], None)]
    assert site.rows(IMPRESSIONS) == SHOWN
    assert site.column("SELECT keywords FROM ads") == ["about p1", "about p2"]
    assert site.rejects() == []


def ga4_event(name, user="c1", ads_storage="Yes", items=(), **params):
    return {
        "event_name": name,
        "event_timestamp": MICROS,
        "user_pseudo_id": user,
        "geo": {"city": "Bergen"},
        "privacy_info": {"analytics_storage": "Yes", "ads_storage": ads_storage},
        "event_params": [
            {"key": key, "value": {"int_value" if isinstance(value, int) else "string_value": value}}
            for key, value in {"ga_session_id": 7, **params}.items()
        ],
        "items": [{"promotion_id": ad, "promotion_name": "Autumn", "item_name": "Boots"} for ad in items],
    }


@pytest.mark.parametrize("as_parquet", [False, True])
def test_ga4_reads_nested_parameters_and_respects_consent(site, as_parquet):
    events = [
        ga4_event("page_view"),
        ga4_event("view_search_results", search_term="rain boots"),
        ga4_event("search", search_term="rain boots"),
        ga4_event("search", user="c2", ads_storage="No", search_term="private"),
        ga4_event("view_promotion", items=["p1"]),
        ga4_event("view_promotion", promotion_id="p2", promotion_name="Winter"),
        ga4_event("select_promotion", items=["p1"]),
    ]
    pq.write_table(pa.Table.from_pylist(events), buffer := io.BytesIO())
    load(site, "ga4", buffer.getvalue() if as_parquet else events)
    assert site.rows(SEARCHES) == [SEARCH]
    assert site.rows(IMPRESSIONS) == SHOWN
    assert site.column("SELECT keywords FROM ads") == ["Autumn, Boots", "Winter"]
    assert day_health(site.ws)[0].suppressed == 1


def test_ga4_keeps_a_search_term_that_was_stored_as_a_number(site):
    assert load(site, "ga4", [ga4_event("search", search_term=501)], ["searches"]).queries() == ["501"]


SNOWPLOW = [
    ("site_search", {"terms": ["rain", "boots"]}),
    ("ad_impression", {"bannerId": "p1"}),
    ("ad_impression", {"bannerId": "p2"}),
    ("ad_click", {"bannerId": "p1", "targetUrl": "https://shop.example"}),
]


def snowplow_enriched(name, data):
    fields = [""] * 131
    wrapped = {"schema": "iglu:unstruct_event", "data": {"schema": f"iglu:{name}", "data": data}}
    fields[15], fields[20], fields[58], fields[124], fields[126] = (
        "c1",
        "Bergen",
        json.dumps(wrapped),
        T,
        name,
    )
    return "\t".join(fields) + "\n"


def snowplow_bigquery(name, data):
    return snowplow_warehouse(name, data, "1_0_0")


def snowplow_warehouse(name, data, version="1"):
    column = f"unstruct_event_com_snowplowanalytics_snowplow_{name}_{version}".upper()
    return (
        json.dumps(
            {
                "EVENT_NAME": name,
                "DOMAIN_USERID": "c1",
                "GEO_CITY": "Bergen",
                "DERIVED_TSTAMP": T,
                column: data,
            }
        )
        + "\n"
    )


@pytest.mark.parametrize("layout", [snowplow_enriched, snowplow_warehouse, snowplow_bigquery])
def test_snowplow_reads_enriched_files_and_warehouse_exports(site, layout):
    load(
        site, "snowplow", "".join(layout(*event) for event in SNOWPLOW), ["searches", "impressions", "clicks"]
    )
    assert site.rows(SEARCHES) == [SEARCH]
    assert site.rows(IMPRESSIONS) == SHOWN


def test_segment_reads_track_calls_and_respects_consent(site):
    def track(event, advertising=True, **properties):
        context = {
            "location": {"city": "Bergen"},
            "consent": {"categoryPreferences": {"Advertising": advertising}},
        }
        return {
            "type": "track",
            "event": event,
            "anonymousId": "c1",
            "timestamp": T,
            "properties": properties,
            "context": context,
        }

    calls = [
        {"type": "identify", "userId": "u1", "timestamp": T},
        track("Products Searched", query="rain boots"),
        track("Products Searched", advertising=False, query="private"),
        track("Promotion Viewed", promotion_id="p1", name="Boots sale", position="top_banner"),
        track("Promotion Viewed", promotion_id="p2", name="Hats sale"),
        track("Promotion Clicked", promotion_id="p1"),
    ]
    load(site, "segment", calls)
    assert site.rows(SEARCHES) == [SEARCH]
    assert site.rows(IMPRESSIONS) == SHOWN


@pytest.mark.parametrize("time", ["timestamp", "original_timestamp"])
def test_segment_reads_a_warehouse_table(site, time):
    table = f"anonymous_id,event,query,{time},context_location_city\n"
    table += f"c1,products_searched,rain boots,{T},Bergen\n"
    assert load(site, "segment", table, ["searches"]).rows(SEARCHES) == [SEARCH]


def test_a_file_in_another_format_names_the_preset(site):
    with pytest.raises(UserError, match=r"not a ga4 export.*sources\.searches\.preset"):
        site.searches(f"u,{T},q", preset="ga4").load()


def test_an_export_of_mixed_events_is_not_read_as_plain_searches(site):
    with pytest.raises(UserError, match="looks like a ubi export"):
        site.searches(
            f"c1,{T},boots,q1,click", header="client_id,timestamp,user_query,query_id,action_name"
        ).load()


def test_ga4_counts_a_search_and_its_results_page_once(site):
    events = [
        ga4_event(name, search_term=term) | {"event_timestamp": MICROS + int(seconds * 1e6)}
        for name, term, seconds in [
            ("view_search_results", "boots", 0.7),
            ("search", "Boots", 0),
            ("view_search_results", "hats", 12),
            ("view_search_results", "boots", 300),
        ]
    ]
    assert load(site, "ga4", events, ["searches"]).queries() == ["Boots", "hats", "boots"]


@pytest.mark.parametrize("enriched", [False, True])
def test_snowplow_takes_an_apps_user_from_its_session(site, enriched):
    if enriched:
        fields = snowplow_enriched(*SNOWPLOW[0]).split("\t")
        contexts = [("iglu:a/screen/1", "other"), ("iglu:a/client_session/1", "c1")]
        data = [{"schema": schema, "data": {"userId": user}} for schema, user in contexts]
        fields[15], fields[52] = "", json.dumps({"data": data})
        content = "\t".join(fields)
    else:
        session = {"contexts_com_snowplowanalytics_snowplow_client_session_1": [{"user_id": "c1"}]}
        content = [json.loads(snowplow_warehouse(*SNOWPLOW[0])) | {"DOMAIN_USERID": None} | session]
    assert load(site, "snowplow", content, ["searches"]).rows(SEARCHES) == [SEARCH]


def test_an_upper_case_key_is_found_late_in_a_file(site):
    content = (json.dumps({"EVENT_NAME": "page_view", "DERIVED_TSTAMP": T}) + "\n") * 2001
    content += snowplow_warehouse(*SNOWPLOW[0])
    assert load(site, "snowplow", content, ["searches"]).rows(SEARCHES) == [SEARCH]


def test_a_source_that_yields_no_row_says_why(site, caplog):
    load(site, "segment", [{"event": "Looked Up", "anonymousId": "c1", "timestamp": T}], ["searches"])
    assert "takes only Products Searched events" in caplog.text
    _, [preview] = init(site.root / "new", {"searches": str(site.root / "searches")}, "segment")
    assert "takes only Products Searched events" in preview.why_no_rows
