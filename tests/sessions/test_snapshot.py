"""The snapshot that later stages read, and each day's health."""

import shutil
import subprocess
import sys
from datetime import date

import pytest

from interest_tasks.errors import UserError
from interest_tasks.plans import StoredPlan
from interest_tasks.sessions.health import day_health, shared_users
from interest_tasks.sessions.snapshot import Log
from interest_tasks.storage.database import connect
from interest_tasks.storage.workspace import Workspace


def hourly(day, hours=range(24)):
    return [f"u{user},2026-03-0{day} {hour:02d}:10:01,x" for hour in hours for user in range(10)]


class Plan(StoredPlan):
    KEY = "plans/{}"


def read(log, statement, shard=0, shards=1):
    with connect() as con:
        log.attach(con, shard, shards)
        return con.execute(statement).fetchall()


def test_a_snapshot_survives_later_ingests(site):
    log = Log.read(site.searches(*hourly(1)).load().ws)
    site.searches(*hourly(1, range(1, 24, 2)), *hourly(2)).load()
    assert read(log, "SELECT count(*) FROM people_searches") == [(log.searches,)] == [(240,)]


def test_a_stored_snapshot_follows_its_workspace_when_that_is_moved(site):
    site.searches(*hourly(1)).put("ads/a.csv", ["ad_id,keywords", "x,tea"]).load()
    Plan(name="p", log=Log.read(site.ws), shards=1).store(site.ws)
    moved = Workspace.open(shutil.move(site.ws.root, site.root / "moved"))
    assert read(Plan.open(moved, "p").log, "SELECT count(*) FROM people_searches, ads") == [(240,)]


def test_shards_split_the_users_between_them(site):
    log = Log.read(site.searches(*hourly(1)).load().ws)
    shards = [read(log, "SELECT DISTINCT user_id FROM people_searches", shard, 3) for shard in range(3)]
    assert all(shards)
    assert sorted(user for shard in shards for (user,) in shard) == [f"u{user}" for user in range(10)]


def test_later_days_change_nothing_in_the_days_before_them(site):
    site.searches(*hourly(1), "u1,2026-03-01 23:59:00,open").searches(*hourly(2), file="b.csv").load()
    before = Log.read(site.ws).between(None, date(2026, 3, 1))
    site.searches(*(f"u1,2026-03-02 00:00:0{second},robot" for second in range(9)), file="b.csv").load()
    assert Log.read(site.ws).between(None, date(2026, 3, 1)) == before


def test_absent_sources_are_empty_views(site):
    log = Log.read(site.searches(*hourly(1)).load().ws)
    assert not log.has_ads
    assert read(log, "SELECT sum(clicked::INT) FROM people_impressions JOIN ads USING (ad_id)") == [(None,)]


def test_a_day_that_a_source_covers_only_in_part_is_not_covered(site):
    site.searches(*hourly(1), *hourly(2), *hourly(3), *hourly(4))
    site.put("impressions/a.csv", ["user_id,ts,ad_id", *hourly(1), *hourly(2), *hourly(3, range(15))]).load()
    assert [day.covered for day in day_health(site.ws)] == [True, True, False, False]
    assert Log.read(site.ws).covered_days == [date(2026, 3, 1), date(2026, 3, 2)]


def test_ads_after_the_last_search_do_not_move_today(site):
    site.searches(*hourly(1)).put("impressions/a.csv", ["user_id,ts,ad_id", *hourly(1), *hourly(2)]).load()
    assert Log.read(site.ws).days == [date(2026, 3, 1)]
    assert site.column("SELECT count(*) FROM impressions") == [480]


def test_ad_users_who_never_search_are_an_error_that_names_both_columns(site):
    site.searches(*hourly(1), header="client_id,ts,query")
    site.put("impressions/a.csv", ["cookie_id,ts,ad_id", *(f"other-{row}" for row in hourly(1))])
    with pytest.raises(UserError, match=r"0\.0%.*cookie_id.*client_id"):
        site.load()
    site.put("impressions/b.csv", ["cookie_id,ts,ad_id", *hourly(1)]).load()
    assert shared_users(site.ws) == {"impressions": 0.5}


def test_a_run_with_nothing_new_loads_no_database(site):
    script = (
        "import sys; from interest_tasks.sessions import refresh, snapshot;"
        "from interest_tasks.storage.workspace import Workspace;"
        "ws = Workspace.open(sys.argv[1]); refresh.refresh(ws); snapshot.Log.read(ws);"
        "sys.exit('duckdb' in sys.modules or 'pyarrow' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, site.searches(*hourly(1)).load().ws.root], check=True)


def test_a_search_from_a_wrong_clock_moves_neither_today_nor_the_retention_horizon(site):
    site.settings["privacy"] = {"retention_days": 30}
    site.searches(*hourly(1), *hourly(2), "u1,2026-09-09 10:00:01,stray").load()
    assert Log.read(site.ws).days == [date(2026, 3, 1), date(2026, 3, 2)]
