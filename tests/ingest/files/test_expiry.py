from datetime import date

from interest_tasks.ingest.drops import drop, restore
from interest_tasks.ingest.files import expiry

WEEK = [f"u{user},2026-03-0{day} 09:00:01,day{day}" for day in range(1, 8) for user in range(5)]


def keep(site, days):
    site.settings["privacy"] = {"retention_days": days}
    return site


def days(site):
    return sorted({int(query[3:]) for query in site.queries()})


def test_ingest_leaves_expired_days_to_expire_but_keeps_no_late_row_of_theirs(site):
    keep(site.searches(*WEEK).load(), 2).searches(
        "late,2026-03-01,day0", "late,2026-02-01,day0", file="b.csv"
    )
    assert days(site.load()) == [1, 2, 3, 4, 5, 6, 7]
    assert not [
        path for path in site.root.glob("workspace/data/**/*.parquet") if b"day0" in path.read_bytes()
    ]


def test_days_come_back_when_retention_is_raised_and_files_are_not_read_again_before(site):
    assert days(keep(site, 3).searches(*WEEK).load()) == [5, 6, 7]
    expiry.remove_before(keep(site, 2).ws, date(2026, 3, 6))
    before = site.ws.manifests("files")
    assert site.load().ws.manifests("files") == before
    assert days(keep(site, 4).load()) == [4, 5, 6, 7]
    del site.settings["privacy"]
    assert len(site.load().queries()) == len(WEEK)


def test_a_few_rows_months_ahead_expire_nothing(site):
    keep(site, 7).searches(*WEEK, *(f"s{user},2026-09-01,day9" for user in range(15))).load()
    assert days(site)[:7] == [1, 2, 3, 4, 5, 6, 7]


def test_days_come_back_when_the_day_that_expired_them_is_dropped(site):
    keep(site, 7).searches(*WEEK, *(f"s{user},2026-09-01,day9" for user in range(150))).load()
    assert days(site) == [9]
    drop(site.ws, "2026-09-01")
    assert days(site.load()) == [1, 2, 3, 4, 5, 6, 7]


def test_a_dropped_day_that_expired_does_not_come_back_until_it_is_restored(site):
    drop(site.searches(*WEEK).load().ws, "2026-03-02")
    expiry.remove_before(site.ws, date(2026, 3, 6))
    assert days(site.load()) == [1, 3, 4, 5, 6, 7]
    restore(site.ws, "2026-03-02")
    assert days(site.load()) == [1, 2, 3, 4, 5, 6, 7]
