"""From a file's columns to a source's fields."""

import json
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from interest_tasks.errors import UserError

T = "2026-05-04 08:01:07"


def test_usual_names_are_found_in_any_case_and_order(site):
    site.searches(f"1\tone\t{T}\t3", header="AnonID\tQuery\tQueryTime\tItemRank")
    site.searches(f"two;{T};2", header="Search Term;TIMESTAMP;clientId", file="b.csv").load()
    assert site.rows("SELECT user_id, query FROM searches ORDER BY 1") == [("1", "one"), ("2", "two")]


def test_two_equally_likely_columns_are_not_chosen_between(site):
    site.searches(f"c,v,{T},q", header="client_id,visitor_id,ts,query")
    with pytest.raises(UserError, match=r"client_id or visitor_id.*sources\.searches\.columns\.user_id"):
        site.load()
    site.settings["sources"]["searches"]["columns"] = {"user_id": "visitor_id"}
    assert site.load().column("SELECT user_id FROM searches") == ["v"]


def test_a_missing_column_names_the_file_the_columns_and_the_setting(site):
    with pytest.raises(UserError, match=r"a\.csv.*user_id, ts, typed.*sources\.searches\.columns\.query"):
        site.searches(f"u,{T},q", header="user_id,ts,typed").load()


def test_a_file_without_a_header_needs_one_stated_and_its_first_row_is_not_shown(site):
    site.put("searches/a.log", [f"ann\t{T}\tprivate", f"bob\t{T}\tquery"])
    with pytest.raises(UserError, match=r"sources\.searches\.header") as error:
        site.load()
    assert "private" not in str(error.value)
    site.settings["sources"]["searches"]["header"] = ["user", "time", "query"]
    assert site.load().queries() == ["private", "query"]


def test_nested_json_is_reached_with_dots(site):
    record = {"who": {"id": "u"}, "@timestamp": T, "url.query": "q"}
    site.put("searches/a.jsonl", [json.dumps(record)], columns={"user_id": "who.id", "query": "url.query"})
    assert site.load().rows("SELECT user_id, query FROM searches") == [("u", "q")]


def test_a_json_key_that_first_appears_late_is_read(site):
    records = [{"user_id": "u", "ts": T, "ad_id": number} for number in range(2500)]
    records[-1]["clicked"] = True
    site.searches(f"u,{T},q").put("impressions/a.jsonl", list(map(json.dumps, records))).load()
    assert site.column("SELECT ad_id FROM clicks") == ["2499"]


def test_clicked_is_read_as_people_write_it(site):
    flags = {"1": True, "TRUE": True, "yes": True, "2": True, "1.0": True, "0": False, "No": False, "": False}
    flags |= {"WAHR": True, "FAUX": False, "\uff11": True}
    lines = [f"u,{T},={flag},{flag}" for flag in [*flags, "maybe"]]
    site.searches(f"u,{T},q").put("impressions/a.csv", ["user_id,ts,ad_id,clicked", *lines]).load()
    assert dict(site.rows("SELECT ad_id[2:], clicked FROM impressions")) == flags
    assert site.rejects() == [(13, "clicked is neither true nor false")]


def test_a_users_own_select_reads_the_files_columns(site):
    select = "SELECT who AS user_id, at_ AS ts, url_decode(split_part(url, 'q=', 2)) AS query, line"
    select += " FROM raw WHERE kind = 'search';"
    rows = [f"u,{T},/s?q=red%20hat,search", f"u,{T},/home,view", f"u,{T},/s?q=,search"]
    site.searches(*rows, header="who,at_,url,kind", select=select).load()
    assert site.queries() == ["red hat"]
    assert site.rejects() == [(4, "empty query")]
    assert site.ws.manifests("files")[0].facts["skipped"] == 1


@pytest.mark.parametrize(
    ("select", "message"),
    [
        ("SELECT user_id, ts FROM raw", "no column called query"),
        ("SELECT user_id, ts, qeury FROM raw", "qeury"),
        ("SELEKT", "select is wrong"),
        ("SELECT user_id, ts, query::INT AS query FROM raw", "TRY"),
        ("SELECT user_id, timezone(query, ts::TIMESTAMP) AS ts, query FROM raw", "TRY"),
    ],
)
def test_a_wrong_select_is_explained_without_showing_data(site, select, message):
    with pytest.raises(UserError, match=message) as error:
        site.searches(f"u,{T},private", select=select).load()
    assert "private" not in str(error.value)


def test_ads_take_a_title_for_keywords_and_gather_rows_and_lists(site):
    site.searches(f"u,{T},q").put("ads/a.csv", ["Ad ID,Title", "x,red hats", "x,caps"])
    site.put(
        "ads/b.jsonl",
        [json.dumps({"ad_id": "y", "keywords": ["socks", "shoes"], "domain": "https://www.Feet.example/a"})],
    )
    site.put(
        "categories/a.csv", ["domain,category", "feet.example,/Shopping/Shoes", "feet.example,Sport"]
    ).load()
    assert site.rows("SELECT ad_id, keywords FROM ads") == [("x", "caps, red hats"), ("y", "socks, shoes")]
    assert site.column("SELECT category FROM ads JOIN categories USING (domain) ORDER BY 1") == [
        "Shopping/Shoes",
        "Sport",
    ]


def test_a_page_that_is_no_number_is_left_empty_and_counted(site):
    pages = ["2", "\uff12", "2.0", '"2,0"', "", "/search"]
    site.searches(*(f"u{n},{T},q,{page}" for n, page in enumerate(pages)), header="user_id,ts,query,page")
    assert site.load().column("SELECT page FROM searches ORDER BY user_id") == [2, 2, 2, 2, None, None]
    assert site.ws.manifests("files")[0].facts["unread"] == {"page": 1}


def test_a_repeated_column_name_is_a_tie_that_a_setting_can_settle(site):
    with pytest.raises(UserError, match="query or query_"):
        site.searches(f"u,{T},first,second", header="user_id,ts,query,query").load()
    site.settings["sources"]["searches"]["columns"] = {"query": "query_"}
    assert site.load().queries() == ["second"]


def test_each_ad_source_takes_its_own_time_from_a_file_that_has_both(site):
    lines = ["user_id,ad_id,Impression Time,Click Time", f"u,x,{T},2026-05-04 08:02:09"]
    site.searches(f"u,{T},q").put("impressions/a.csv", lines).put("clicks/a.csv", lines).load()
    assert site.rows("SELECT second(ts), second(clicked_at) FROM impressions") == [(7, 9)]


def test_the_same_rows_cannot_be_both_impressions_and_clicks(site):
    site.searches(f"u,{T},q").put("impressions/a.csv", ["user_id,ts,ad_id,event", f"u,{T},x,view"])
    site.settings["sources"]["clicks"] = {"path": "../impressions"}
    with pytest.raises(UserError, match=r"sources\.clicks\.select"):
        site.load()


@pytest.mark.parametrize("as_map", [True, False])
def test_a_key_of_a_map_or_of_json_text_is_reached_with_a_dot(site, as_map):
    params = pa.array([{"q": "jars"}], pa.map_(pa.string(), pa.string())) if as_map else ['{"q": "jars"}']
    pq.write_table(pa.table({"user_id": ["u"], "ts": [T], "params": params}), site.root / "a")
    site.put("searches/a", (site.root / "a").read_bytes(), columns={"query": "params.q"})
    assert site.load().queries() == ["jars"]


def test_a_file_of_mixed_events_is_shown_a_select_that_works(site):
    events = [
        {"user_id": "u", "ts": T, "data": data} for data in ({"url": "/"}, {"q": "jars"}, {"url": "/a"})
    ]
    site.put("searches/a", list(map(json.dumps, events)))
    with pytest.raises(UserError, match=r"sources\.searches\.select") as error:
        site.load()
    site.settings["sources"]["searches"] |= {
        "columns": {},
        "select": re.search("SELECT .*", str(error.value))[0],
    }
    assert site.load().queries() == ["jars"]


def test_a_select_without_lines_reports_none(site, caplog):
    site.searches(f"u,{T},a", f"v,{T},b", f",{T},c", select="SELECT user_id, ts, query FROM raw").load()
    assert "  no user id: 1" in caplog.messages


def test_google_ad_managers_utc_time_outranks_its_local_one(site):
    lines = ["Time^UserId^CreativeId^TimeUsec2", "2026-05-04-04:01:09^u^7^1777881669000000"]
    site.searches(f"u,{T},q").put("impressions/a", lines).load()
    assert site.column("SELECT ts::VARCHAR FROM impressions") == ["2026-05-04 08:01:09"]
