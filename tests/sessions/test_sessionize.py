"""Sessions, and the place of ad events in them.

Runs these on literal rows:
sql/sessions/sessionize/search_ids.sql
sql/sessions/sessionize/first_clicks.sql
sql/sessions/sessionize/fold_clicks.sql
sql/sessions/sessionize/place_ad_events.sql
"""

import hashlib
import random
from collections import Counter
from datetime import date, datetime, timedelta

import pytest

from interest_tasks.sessions.sessionize import sessionize
from interest_tasks.sessions.snapshot import Log
from interest_tasks.storage.database import connect

SIZES = "SELECT searches FROM sessions ORDER BY started_at, user_id"
WITH_IDS = "user_id,ts,query,search_id"
GAP = timedelta(minutes=30)


def test_searches_either_side_of_midnight_are_one_session_stored_under_the_second_day(site):
    site.searches("u,2026-03-01 23:50:00,tent", "u,2026-03-02 00:10:00,pegs").load()
    assert site.column(SIZES) == [2]
    log = Log.read(site.ws)
    assert [log.between(day, day).searches for day in log.days] == [0, 2]


def test_a_gap_of_exactly_30_minutes_continues_a_session_and_a_second_more_does_not(site):
    site.searches("u,2026-03-01 10:00:00,a", "u,2026-03-01 10:30:00,b", "u,2026-03-01 11:00:01,c").load()
    assert site.column(SIZES) == [2, 1]


def test_the_gap_is_a_setting_and_changing_it_remakes_the_sessions(site):
    site.searches("u,2026-03-01 10:00:00,a", "u,2026-03-01 10:20:00,b").load()
    site.settings["sessions"] = {"gap_minutes": 10}
    assert site.load().column(SIZES) == [1, 1]


def test_a_session_open_at_the_end_of_the_log_keeps_its_id_when_the_next_day_arrives(site):
    before = site.searches("u,2026-03-01 23:55:00,a").load().rows("SELECT session_id, searches FROM sessions")
    site.searches("u,2026-03-02 00:05:00,b", file="b.csv").load()
    assert site.rows("SELECT session_id, searches FROM sessions") == [(before[0][0], 2)]


def test_a_session_before_an_empty_day_is_kept(site):
    site.searches("u,2026-03-01 23:55:00,a", "u,2026-03-03 00:05:00,b").load()
    assert site.column(SIZES) == [1, 1]
    sessionize(site.ws, [date(2026, 3, 2)])
    assert len(site.ws.manifests("sessions")) == 2


def test_endless_activity_is_a_robot_stored_a_day_at_a_time(site):
    start = datetime(2026, 3, 1, 12, 0, 1)
    site.searches(*(f"u,{start + step * timedelta(minutes=20)},q" for step in range(4 * 72))).load()
    sessions = site.rows("SELECT searches, bot_rule FROM sessions ORDER BY started_at")
    assert sessions == [(35 + 72, "all_day"), (72, "all_day"), (72, "all_day"), (37, "all_day")]


def test_an_ad_belongs_to_the_search_it_names_or_else_to_the_latest_before_it(site):
    site.searches("u,2026-03-01 10:00:00,a,s1", "u,2026-03-01 10:05:00,b,s2", header=WITH_IDS)
    impressions = [
        "user_id,ts,ad_id,search_id",
        "u,2026-03-01 09:59:58,early clock,s1",
        "u,2026-03-01 10:06:00,named,s1",
        "u,2026-03-01 10:07:00,unnamed,",
        "u,2026-03-01 10:35:01,too late,",
        "v,2026-03-01 10:07:00,no searcher,",
    ]
    site.put("impressions/a.csv", impressions).load()
    assert site.rows(
        "SELECT ad_id, search_id, session_id IS NOT NULL FROM people_impressions ORDER BY ts, 1"
    ) == [
        ("early clock", "s1", True),
        ("named", "s1", True),
        ("no searcher", None, False),
        ("unnamed", "s2", True),
        ("too late", None, False),
    ]


def test_searches_without_ids_get_distinct_ones_that_their_ads_share(site):
    site.searches("u,2026-03-01 10:00:00,a", "u,2026-03-01 10:05:00,b")
    site.put("impressions/a.csv", ["user_id,ts,ad_id", "u,2026-03-01 10:05:00,x"]).load()
    assert site.column("SELECT query FROM people_searches JOIN people_impressions USING (search_id)") == ["b"]


def test_a_generated_id_is_made_of_md5_and_so_is_the_same_in_any_duckdb(site):
    def md5(text):
        return int.from_bytes(hashlib.md5(text.encode()).digest()[8:], "little")

    expected = md5("u") ^ md5("1772359200000000,,\x1ftent")
    site.searches("u,2026-03-01 10:00:00,tent").load()
    assert site.column("SELECT search_id FROM searches") == [f"{expected:X}"]


def test_a_click_marks_one_impression_even_after_midnight(site):
    site.searches("u,2026-03-01 23:50:00,a", "u,2026-03-01 23:59:00,b", "v,2026-03-02 12:00:00,c")
    shown = ["u,2026-03-01 23:50:00,x", "u,2026-03-01 23:59:00,x", "u,2026-03-01 23:59:00,y"]
    site.put("impressions/a.csv", ["user_id,ts,ad_id", *shown])
    site.put(
        "clicks/a.csv", ["user_id,ts,ad_id", "u,2026-03-02 00:01:00,x", "u,2026-03-02 00:03:00,x"]
    ).load()
    assert site.rows("SELECT clicked, clicked_at FROM people_impressions ORDER BY ts, ad_id") == [
        (False, None),
        (True, datetime(2026, 3, 2, 0, 1)),
        (False, None),
    ]
    assert site.column("SELECT count(*) FROM clicks") == [2]


def test_a_click_that_names_a_search_marks_that_searchs_impression(site):
    site.searches("u,2026-03-01 10:00:00,a,s1", "u,2026-03-01 10:01:00,b,s2", header=WITH_IDS)
    header = "user_id,ts,ad_id,search_id"
    site.put("impressions/a.csv", [header, "u,2026-03-01 10:00:00,x,s1", "u,2026-03-01 10:01:00,x,s2"])
    site.put("clicks/a.csv", [header, "u,2026-03-01 10:02:00,x,s1"]).load()
    assert site.column("SELECT search_id FROM impressions WHERE clicked") == ["s1"]


@pytest.mark.parametrize("seed", range(4))
def test_daily_sessions_match_one_pass_over_the_whole_log(site, seed):
    """Events crowd round midnight, search ids repeat, and one day is missing."""
    rng = random.Random(seed)

    def events(count):
        moments = (
            datetime(2026, 3, rng.choice([2, 3, 5])) + timedelta(minutes=rng.randrange(-120, 120, 5))
            for _ in range(count)
        )
        return sorted({(f"u{rng.randrange(40)}", ts, rng.choice(["", "s1", "s2"])) for ts in moments})

    searches = [row for row in events(700) if row[1].day != 4 or seed % 2]
    ads = [row for row in events(700) if row[1].day != 4 or seed % 2]
    site.searches(*(f"{user},{ts},q,{search}" for user, ts, search in searches), header=WITH_IDS)
    lines = [f"{user},{ts},{number},{search}" for number, (user, ts, search) in enumerate(ads)]
    site.put("impressions/a.csv", ["user_id,ts,ad_id,search_id", *lines]).load()

    starts = []
    for before, (user, ts, _) in zip([None, *searches], searches, strict=False):
        starts.append(starts[-1] if before and before[0] == user and ts - before[1] <= GAP else (user, ts))
    expected = sorted((*start, count) for start, count in Counter(starts).items())
    assert site.rows("SELECT user_id, started_at, searches FROM sessions ORDER BY 1, 2") == expected

    def session_start(user, ts, search):
        near = [
            (s, start[1])
            for s, start in zip(searches, starts, strict=True)
            if s[0] == user and abs(s[1] - ts) <= GAP
        ]
        named = [start for s, start in near if search and s[2] == search and s[1].date() <= ts.date()]
        earlier = [start for s, start in near if s[1] <= ts]
        return named[0] if named else earlier[-1] if earlier else None

    placed = "SELECT started_at FROM impressions LEFT JOIN sessions USING (session_id) ORDER BY ad_id::INT"
    assert site.column(placed) == [session_start(*ad) for ad in ads]


def test_a_day_of_many_row_groups_is_sessionized_in_order_on_many_threads(site):
    with connect() as con:
        con.execute(
            "COPY (SELECT i % 5000 AS user_id, 'q' AS query, "
            "TIMESTAMP '2026-03-01' + to_minutes(i // 5000 * 11 + i // 50000 * 60) AS ts "
            "FROM range(300000) AS _(i) ORDER BY hash(i)) TO $1",
            [str(site.root / "big.parquet")],
        )
    site.put("searches/a.parquet", (site.root / "big.parquet").read_bytes()).load()
    assert site.rows("SELECT searches, count(*) FROM sessions GROUP BY 1") == [(10, 30000)]
    stored = Log.read(site.ws).stored[0].urls["searches"]
    buckets = site.column(f"SELECT bucket FROM '{site.ws.root}/{stored}'")
    assert buckets == sorted(buckets)


def test_days_give_the_same_rows_and_verdicts_together_as_one_at_a_time(new_site, monkeypatch):
    """Two of the days have a coarse clock, so the rule for bursts stands down on those alone."""
    rng, rows = random.Random(0), []
    for day in (1, 2, 3):
        start = datetime(2026, 3, day, 23, 0, day - 1)
        rows += [f"timer,{start + step * timedelta(minutes=4)},q{step}" for step in range(14)]
        rows += [f"tabs,{start},q{step}" for step in range(9)]
    rows += [
        f"u{rng.randrange(9)},{datetime(2026, 3, 2) + timedelta(minutes=rng.randint(-90, 90))},q"
        for _ in range(40)
    ]

    def load():
        site = new_site().searches(*rows).put("impressions/a.csv", ["user_id,ts,ad_id", *rows])
        site.put("clicks/a.csv", ["user_id,ts,ad_id", *rows[::3]]).load()
        return [site.rows(f"FROM {view} ORDER BY ALL") for view in ("searches", "impressions", "sessions")]

    together = load()
    monkeypatch.setattr("interest_tasks.ingest.workers.batches", lambda ws, days: [[day] for day in days])
    assert load() == together
    assert {row[-1] for row in together[2]} >= {None, "burst"}


def test_a_day_too_large_for_memory_gives_the_same_rows_a_share_of_its_users_at_a_time(new_site, monkeypatch):
    def load():
        rows = [f"u{n % 70},{datetime(2026, 3, 1, 22) + timedelta(minutes=n)},q{n}" for n in range(300)]
        site = new_site().searches(*rows).put("impressions/a.csv", ["user_id,ts,ad_id", *rows])
        site.put("clicks/a.csv", ["user_id,ts,ad_id", *rows[::7]]).load()
        return [site.rows(f"FROM {view} ORDER BY ALL") for view in ("searches", "impressions", "clicks")]

    whole = load()
    monkeypatch.setattr("interest_tasks.ingest.workers.BYTES_A_ROW", 5 * 10**7)
    assert load() == whole
    assert list(map(len, whole)) == [300, 300, 43]
