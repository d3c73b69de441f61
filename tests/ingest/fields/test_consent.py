"""No one who refused advertising is loaded, however the refusal is recorded.

Runs these on literal rows:
sql/ingest/consent_records.sql
"""

import csv
import io
import json
from contextlib import nullcontext

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from interest_tasks.errors import UserError
from interest_tasks.ingest.fields import consent
from interest_tasks.ingest.files import file_versions
from interest_tasks.ingest.init import init

T = "2026-05-04T08:01:07.000Z"
USERS = "SELECT DISTINCT user_id FROM searches ORDER BY 1"


def call(user, context):
    return {
        "event": "Products Searched",
        "anonymousId": user,
        "timestamp": T,
        "properties": {"query": "boots"},
        "context": context,
    }


def segment(user, **categories):
    return call(user, {"consent": {"categoryPreferences": categories}})


def rudderstack(user, **lists):
    return call(user, {"consentManagement": {f"{kind}ConsentIds": ids for kind, ids in lists.items()}})


def json_lines(calls):
    return list(map(json.dumps, calls))


def parquet(calls):
    pq.write_table(pa.Table.from_pylist(calls), buffer := io.BytesIO())
    return buffer.getvalue()


def json_in_csv(calls):
    writer = csv.writer(text := io.StringIO())
    writer.writerow(calls[0])
    writer.writerows([json.dumps(v) if isinstance(v, dict) else v for v in one.values()] for one in calls)
    return text.getvalue()


@pytest.mark.parametrize("saved", [json_lines, parquet, json_in_csv])
def test_the_advertising_category_is_known_by_its_usual_names(site, saved):
    calls = [
        segment("yes", Advertising=True, Analytics=False),
        segment("no", Advertising=False),
        segment("lower", targeting=False),
        segment("left out", Analytics=True),
        rudderstack("allowed", allowed=["Marketing"], denied=["analytics"]),
        rudderstack("denied", allowed=["analytics"], denied=["marketing"]),
        call("never asked", {"locale": "en"}),
    ]
    site.put("searches/a", saved(calls), preset="segment").load()
    assert site.column(USERS) == ["allowed", "never asked", "yes"]


@pytest.mark.parametrize(
    "calls",
    [
        [segment("yes", C1=False, C4=True), segment("no", C1=True, C4=False), segment("none")],
        [rudderstack("yes", denied=["C1"]), rudderstack("no", denied=["C1", "C4"])],
        [rudderstack("yes", allowed={"C4": "Tailored"}), rudderstack("no", allowed=["C1"], denied=[])],
    ],
)
def test_a_sites_own_categories_load_nothing_until_the_advertising_one_is_named(site, calls):
    with pytest.raises(UserError, match=r"c1, c4.*sources\.searches\.consent_category"):
        site.put("searches/a", json_lines(calls), preset="segment").load()
    assert site.column(USERS) == []
    site.settings["sources"]["searches"]["consent_category"] = "C4"
    assert site.load().column(USERS) == ["yes"]


@pytest.mark.parametrize(
    ("denied", "named", "rows"), [("C4", "Tailored", 100), ("C0004", "C004", 1), ("Tailored", "Tailroed", 1)]
)
def test_a_misspelt_category_does_not_let_everyone_in(site, denied, named, rows):
    calls = json_lines([rudderstack("no", denied=[denied])] * rows)
    with pytest.raises(UserError, match=f"consent categories {denied.lower()}"):
        site.put("searches/a", calls, preset="segment", consent_category=named).load()


@pytest.mark.parametrize(("denied", "named"), [("C0002", "C0004"), ("C10", "C1"), ("group_a", "group_b")])
def test_a_small_file_in_which_only_another_category_is_refused_loads(site, denied, named):
    calls = json_lines([rudderstack("yes", denied=[denied])])
    assert site.put("searches/a", calls, preset="segment", consent_category=named).load().column(USERS) == [
        "yes"
    ]


def test_a_context_counts_as_an_object_and_as_a_string_in_one_file(site):
    as_text = call("text", json.dumps(segment("", Ads=False)["context"]))
    calls = json_lines([segment("yes", Ads=True), segment("no", Ads=False), as_text])
    assert site.put("searches/a", calls, preset="segment").load().column(USERS) == ["yes"]


@pytest.mark.parametrize(
    "column", ["ads_storage", "ad_storage", "ANALYTICS_STORAGE", "privacy_info.ads_storage"]
)
def test_ga4s_switches_count_as_bare_columns(site, column):
    site.searches(f"yes,{T},a,Yes", f"no,{T},a,No", header=f"user_id,ts,query,{column}")
    assert site.load().column(USERS) == ["yes"]


def test_an_upgrade_reads_again_the_files_that_are_still_there_and_keeps_the_rest(site, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr(file_versions, "READING", 1)
        older.setattr(consent, "recorded", lambda *_: nullcontext(False))
        site.put(
            "searches/a", json_lines([segment("yes", Ads=True), segment("no", Ads=False)]), preset="segment"
        )
        site.put("searches/b", json_lines([segment("gone", Ads=True)])).load()
    assert site.column(USERS) == ["gone", "no", "yes"]
    (site.root / "searches/b").unlink()
    assert site.load().column(USERS) == ["gone", "yes"]


def test_init_asks_for_the_category_once_for_all_sources(tmp_path):
    shown = segment("yes", C4=True) | {"event": "Promotion Viewed", "properties": {"promotion_id": "p"}}
    (tmp_path / "a").write_text("\n".join(json_lines([segment("yes", C4=True), shown])))
    paths = dict.fromkeys(("searches", "impressions"), str(tmp_path / "a"))
    with pytest.raises(UserError, match=r"(?s)consent_category.*--set"):
        init(tmp_path / "ws", paths, "segment")
    ws, _ = init(tmp_path / "ws", paths, "segment", ["sources.searches.consent_category=C4"])
    assert ws.settings.sources.impressions.consent_category == "C4"


@pytest.mark.parametrize(
    "settings",
    [
        {"preset": "segment"},
        {},
        {"select": "SELECT anonymous_id AS user_id, timestamp AS ts, query FROM raw"},
    ],
    ids=["preset", "columns", "select"],
)
def test_a_warehouses_columns_count_however_the_file_is_mapped(site, settings):
    header = "ANONYMOUS_ID,EVENT,QUERY,TIMESTAMP,CONTEXT_CONSENT_CATEGORY_PREFERENCES_ADS,"
    header += "CONTEXT_CONSENT_MANAGEMENT_DENIED_CONSENT_IDS"
    cells = {"a": "TRUE,", "b": "false,", "c": r"\N,\N", "d": ',"[""ads""]"', "e": ",[]"}
    rows = [f"{user},products_searched,boots,{T},{consent}" for user, consent in cells.items()]
    assert site.searches(*rows, header=header, **settings).load().column(USERS) == ["a", "c", "e"]


def test_a_refusal_counts_though_the_first_rows_have_no_context(site):
    early = {key: value for key, value in call("early", None).items() if value}
    site.put("searches/a", json_lines([early] * 2001 + [segment("no", Ads=False)]), preset="segment")
    assert site.load().column(USERS) == ["early"]


def test_a_context_that_is_cut_short_gives_no_consent(site):
    calls = [call("cut", '{"consent": {"categoryPreferences": {"Adv'), segment("yes", Ads=True)]
    assert site.put("searches/a", json_in_csv(calls), preset="segment").load().column(USERS) == ["yes"]


def test_snowplows_consent_events_decide_for_their_users_other_events(site):
    def event(user, minute, name, data):
        return {
            "event_name": name,
            "domain_userid": user,
            "derived_tstamp": f"2026-05-04 08:0{minute}:00",
            f"unstruct_event_com_snowplowanalytics_snowplow_{name}_1": data,
        }

    def choice(user, minute, kind, *scopes):
        return event(user, minute, "consent_preferences", {"eventType": kind, "consentScopes": scopes})

    users = ("all", "some", "other", "none", "withdrew", "relented", "never asked")
    events = [
        *(event(user, 3, "site_search", {"terms": [user]}) for user in users),
        choice("all", 1, "allow_all"),
        choice("some", 1, "allow_selected", "necessary", "Marketing"),
        choice("other", 1, "allow_selected", "necessary"),
        choice("none", 1, "deny_all"),
        choice("withdrew", 5, "withdrawn"),
        choice("relented", 1, "deny_all"),
        choice("relented", 5, "allow_all"),
        event("relented", 6, "site_search", {"terms": ["later"]}),
    ]
    site.put("searches/a", json_lines(events), preset="snowplow").load()
    assert site.queries() == ["all", "never asked", "some", "later"]
