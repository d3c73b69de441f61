"""Ad events that name their search. Runs sql/ingest/named_searches.sql on literal rows."""

from datetime import date

from interest_tasks.ingest.ingest import arrived
from interest_tasks.operations.privacy.erasure import erase
from interest_tasks.operations.privacy.retention import expire
from interest_tasks.sessions.health import day_health
from interest_tasks.storage import suppression

FIRST, SECOND = "ann,2026-03-01 09:00:01,tent,s1", "bob,2026-03-05 09:00:01,rug,s2"
ANN, BOB = ("ann", "2026-03-01 09:00:01", "x"), ("bob", "2026-03-05 09:00:01", "y")
UNKNOWN = "names no known search"


def search(site, *rows, file="a.csv"):
    return site.searches(*rows, file=file, header="user_id,ts,query,search_id")


def show(site, *rows, header="search_id,ad_id", **settings):
    return site.put("impressions/a.csv", [header, *(rows or ("s1,x", "s2,y"))], **settings)


def shown(site):
    return site.rows("SELECT user_id, ts::VARCHAR, ad_id FROM impressions ORDER BY ad_id")


def test_ad_events_find_their_searches_in_whatever_order_they_come(site):
    assert shown(show(search(site)).load()) == []
    assert site.rejects() == [(2, UNKNOWN), (3, UNKNOWN)]
    assert shown(search(site, SECOND, file="b.csv").load()) == [BOB]
    assert sum(day.rejected for day in day_health(site.ws)) == 1
    assert arrived(search(site, FIRST, file="c.csv").ws, date(2026, 3, 1))
    assert (shown(site.load()), site.rejects()) == ([ANN, BOB], [])
    before = site.ws.manifests("files/impressions")
    search(site, "cy,2026-03-09,hat,s3", file="d.csv").load()
    assert site.ws.manifests("files/impressions") == before


def test_a_corrected_search_takes_its_ad_events_with_it(site):
    show(search(site, FIRST, SECOND), select="FROM raw").load()
    assert shown(search(site, FIRST.replace("ann", "amy"), SECOND).load()) == [("amy", *ANN[1:]), BOB]


def test_only_what_is_missing_is_taken_and_a_shared_id_needs_its_user(site):
    search(site, FIRST, SECOND, "cy,2026-03-05 10:00:01,hat,s2")
    rows = ["s1,x,,2026-03-01 09:00:09", "s2,y,bob,", "s2,z,,", "s1,z,bob,", "s1,z,,never", ",z,,"]
    show(site, *rows, header="search_id,ad_id,user_id,ts", max_rejected_share=0.9).load()
    assert shown(site) == [("ann", "2026-03-01 09:00:09", "x"), BOB]
    reasons = ["names a search id that several users have", UNKNOWN, "time not understood", "no user id"]
    assert [reason for _, reason in site.rejects()] == reasons


def test_suppression_and_erasure_reach_them(site):
    suppression.add(search(site, FIRST, SECOND).load().ws, ["ann"])
    assert shown(show(site).load()) == [BOB]
    erase(site.ws, ["bob"])
    assert shown(site) == shown(show(site).load()) == []


def test_they_expire_and_come_back_with_their_searches(site):
    show(search(site, FIRST, SECOND)).load().settings["privacy"] = {"retention_days": 2}
    expire(site.ws)
    assert shown(site.load()) == [BOB]
    del site.settings["privacy"]
    assert shown(site.load()) == [ANN, BOB]
