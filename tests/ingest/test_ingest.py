"""Late, corrected, rotated and dropped files, and promises 1 and 2."""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta

import pytest

from interest_tasks.errors import UserError
from interest_tasks.ingest.drops import drop, restore
from interest_tasks.ingest.files import expiry
from interest_tasks.ingest.ingest import arrived, ingest
from interest_tasks.sessions.filter_bots import filter_bots
from interest_tasks.sessions.health import day_health
from interest_tasks.sessions.refresh import refresh, refresh_sessions, stale_days
from interest_tasks.sessions.sessionize import sessionize
from interest_tasks.sessions.snapshot import Log
from interest_tasks.storage import suppression

DATED = "../searches/{date:%Y%m%d}.csv"


def march(day):
    return date(2026, 3, day)


def at(day, hour, query):
    return f"u,2026-03-0{day} {hour:02d}:00:01,{query}"


def commits(site):
    return {manifest.key: manifest.folder for manifest in site.ws.manifests()}


def tables(site):
    return [site.rows(f"FROM {view} ORDER BY ALL") for view in ("searches", "impressions", "sessions")]


@pytest.mark.parametrize("seed", range(3))
def test_any_order_repeats_and_corrections_give_the_tables_of_one_pass(new_site, seed):
    """Files are cut at 22:00 and overlap. Daily tasks run side by side, and some files are first wrong."""
    rng = random.Random(seed)
    moments = sorted(
        datetime(2026, 3, rng.randint(2, 4)) + timedelta(seconds=rng.randint(-9000, 9000)) for _ in range(200)
    )
    rows = [(ts, f"u{rng.randrange(9)},{ts},x{rng.randrange(50)}") for ts in moments]
    files = {
        f"{source}/{day}.csv": [
            header,
            *(row for ts, row in rows if -0.2 < (ts - datetime(2026, 3, day, 22)) / timedelta(1) < 1),
        ]
        for source, header in [("searches", "user_id,ts,query"), ("impressions", "user_id,ts,ad_id")]
        for day in (1, 2, 3)
    }
    once, piecemeal = new_site(), new_site()
    for name, lines in files.items():
        once.put(name, lines)
    piecemeal.searches(file="empty.csv").settings["sources"]["min_shared_users"] = 0

    def daily_task(ws, day):
        ingest(ws, day, day)
        sessionize(ws, [day])
        filter_bots(ws, [day])

    wrong = [
        (name, [*lines[:9], *(f"{line}-typo" for line in lines[9:20])])
        for name, lines in rng.sample(sorted(files.items()), 2)
    ]
    for name, lines in [*wrong, *rng.sample(sorted(files.items()), 6), rng.choice(sorted(files.items()))]:
        ws = piecemeal.put(name, lines).ws
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(daily_task, [ws] * 2, [march(rng.randint(1, 4)) for _ in range(2)]))
    assert tables(piecemeal.load()) == tables(once.load())
    assert len(once.queries()) == len(set(rows))
    assert Log.read(piecemeal.ws).fingerprint == Log.read(once.ws).fingerprint
    assert day_health(piecemeal.ws) == day_health(once.ws)


def test_rows_read_are_accepted_duplicates_suppressed_or_rejected(site):
    site.searches(at(1, 9, "a"), at(1, 9, "a"), at(2, 9, "b"), "gone,2026-03-01,c", "u,never,d")
    site.searches(at(2, 9, "b"), at(2, 10, "e"), file="b.csv")
    suppression.add(site.ws, ["gone"])
    days = day_health(site.load().ws)
    counts = [
        sum(getattr(day, name) for day in days)
        for name in ("searches", "duplicates", "suppressed", "rejected")
    ]
    assert counts == [3, 2, 1, 1]
    assert sum(counts) == sum(version.facts["rows"] for version in site.ws.manifests("files")) == 7


def test_a_second_run_commits_nothing_and_one_more_day_leaves_earlier_days_alone(site):
    rows = [at(day, 9, "a") for day in (1, 2, 3)]
    before = commits(site.searches(*rows).load())
    assert commits(site.load()) == before
    after = commits(site.searches(*rows, at(4, 9, "a")).load())
    changed = {key for key in after if after[key] != before.get(key) and not key.startswith("files/")}
    assert changed == {"days/2026-03-04", "sessions/2026-03-04", "robots/2026-03-04"}
    assert len(site.ws.manifests("files")) == 1


def test_a_late_file_makes_its_day_and_the_next_two_stale(site):
    site.searches(*(at(day, 9, "a") for day in range(1, 6))).load()
    ingest(site.searches(at(2, 10, "late"), file="b.csv").ws, march(2), march(2))
    assert stale_days(site.ws) == [march(2), march(3), march(4)]


def test_a_changed_file_keeps_the_rows_from_before_its_first(site):
    site.searches(at(1, 9, "rolled off"), at(2, 9, "kept"), at(3, 9, "removed"), at(4, 9, "typo")).load()
    site.searches(at(2, 9, "kept"), at(4, 9, "fixed"), at(5, 9, "new")).load()
    assert site.queries() == ["rolled off", "kept", "fixed", "new"]
    assert march(3) not in Log.read(site.ws).days


def test_a_rotated_file_with_a_straggler_replaces_nothing(site):
    site.searches(at(1, 9, "a"), at(1, 15, "b"), at(1, 20, "c")).load()
    site.searches(at(1, 10, "straggler"), *(at(2, hour, "d") for hour in range(20))).load()
    assert site.queries()[:4] == ["a", "straggler", "b", "c"]


def test_a_file_that_is_gone_or_emptied_removes_nothing(site):
    site.searches(at(1, 9, "a")).searches(at(2, 9, "b"), file="b.csv").load()
    (site.root / "searches/a.csv").unlink()
    assert site.put("searches/b.csv", "").load().queries() == ["a", "b"]


def test_a_corrected_setting_reads_the_file_again_in_place_of_the_wrong_reading(site):
    site.searches(at(2, 1, "a")).load().settings["sources"]["searches"]["timezone"] = "Asia/Tokyo"
    assert site.load().times() == ["2026-03-01 16:00:01"]


def test_an_ad_missing_from_a_later_file_is_kept(site):
    site.searches(at(1, 9, "a")).put("ads/ads.csv", ["ad_id,keywords", "x,old", "y,old"]).load()
    searches_before = Log.read(site.ws).searches_fingerprint
    site.put("ads/ads.csv", ["ad_id,keywords", "y,new"]).load()
    assert site.rows("SELECT ad_id, keywords FROM ads") == [("x", "old"), ("y", "new")]
    assert Log.read(site.ws).searches_fingerprint == searches_before


def test_a_day_reads_only_the_dated_files_next_to_it(site):
    for day in (1, 2, 3, 5):
        site.searches(at(day, 12, "own"), at(day + 1, 1, "spilt"), file=f"2026030{day}.csv", path=DATED)
    assert refresh(site.ws, march(2), march(2)) == [march(2)]
    assert site.queries() == ["spilt", "own"]
    assert len(site.ws.manifests("files")) == 3


def test_a_bad_file_fails_its_own_day_and_the_others_still_load(site):
    site.searches(at(1, 9, "a"), file="2026-03-01.csv").searches("u,never,b", file="2026-03-02.csv")
    assert ingest(site.ws, march(1), march(1)) == [march(1)]
    with pytest.raises(UserError, match=r"2026-03-02\.csv"):
        site.load()
    assert site.queries() == ["a"]
    drop(site.ws, "2026-03-02.csv")
    assert site.load().queries() == ["a"]


@pytest.mark.parametrize("target", ["2026-03-02", "b.csv"])
def test_what_is_dropped_stays_out_until_it_is_corrected_or_restored(site, target):
    site.searches(at(1, 9, "a")).searches(at(2, 9, "bad"), file="b.csv").load()
    drop(site.ws, target)
    refresh_sessions(site.ws)
    assert site.queries() == site.load().queries() == ["a"]
    restore(site.ws, target)
    assert site.load().queries() == ["a", "bad"]
    drop(site.ws, target)
    assert site.searches(at(2, 10, "good"), file="b.csv").load().queries() == ["a", "good"]


@pytest.mark.parametrize("target", ["2026-03-09", "other.csv"])
def test_dropping_what_is_not_there_is_an_error(site, target):
    with pytest.raises(UserError, match=target):
        drop(site.searches(at(1, 9, "a")).load().ws, target)


def test_a_day_has_arrived_when_every_source_has_delivered_it(site):
    site.searches(at(1, 9, "a"), at(2, 1, "spilt"), file="20260301.csv", path=DATED)
    site.put("impressions/all.csv", ["user_id,ts,ad_id", at(2, 9, "x")]).load()
    assert [arrived(site.ws, march(day)) for day in (1, 2)] == [False, False]
    site.searches(at(2, 9, "b"), file="20260302.csv")
    assert arrived(site.ws, march(2))


def test_expired_days_do_not_come_back(site):
    site.searches(at(1, 9, "old"), at(2, 9, "b"), at(3, 9, "c")).load()
    assert expiry.remove_before(site.ws, march(2)) == [march(1)]
    site.settings["privacy"] = {"retention_days": 2}
    assert site.searches(at(1, 9, "old"), at(2, 9, "b"), at(3, 9, "c")).load().queries() == ["b", "c"]
    assert not list(site.root.glob("workspace/data/**/2026-03-01*"))


def hours(day, count=20):
    return [at(day, hour, "a") for hour in range(24 - count, 24)]


@pytest.mark.parametrize("path", ["../searches/*.csv", "../searches"])
@pytest.mark.parametrize("names", [("2026-03-01", "2026-03-02"), ("a", "b"), ("2026-03-02", "2026-03-03")])
@pytest.mark.parametrize("spill", [0, 14])
def test_a_row_past_midnight_neither_delivers_nor_begins_the_next_day(site, path, names, spill):
    crowd = [row.replace("u", f"u{user}") for row in hours(1) for user in range(6)]
    site.searches(*crowd, at(2, spill, "spilt"), file=f"{names[0]}.csv", path=path)
    assert [arrived(site.ws, march(day)) for day in (1, 2)] == [True, False]
    assert Log.read(site.load().ws).days == [march(1)]
    site.searches(*hours(2), file=f"{names[1]}.csv")
    assert arrived(site.ws, march(2))
    assert Log.read(site.load().ws).days == [march(1), march(2)]


def test_a_growing_file_delivers_a_day_once_it_has_most_of_its_hours(site):
    rows = [*hours(1), at(2, 0, "spilt")]
    assert not arrived(site.searches(*rows, path="../searches/a.csv").ws, march(2))
    assert arrived(site.searches(*rows, *hours(2, 8)).ws, march(2))


def test_a_flood_does_not_make_the_next_day_look_missing(site):
    flood = [f"bot{number},2026-03-02 23:59:01,a" for number in range(2500)]
    assert arrived(site.searches(*hours(1), *hours(2), *flood, *hours(3)).ws, march(3))
    assert Log.read(site.load().ws).days[-1] == march(3)


def test_a_small_day_in_its_own_file_has_arrived_and_is_left_to_the_gate(site):
    site.searches(*hours(1), file="2026-03-01.csv").searches(at(2, 0, "only"), file="2026-03-02.csv")
    assert arrived(site.ws, march(2))
    assert Log.read(site.load().ws).days == [march(1), march(2)]


def test_an_old_piece_stays_on_disk_only_while_a_day_borrows_it(site):
    def kept():
        site.ws.collect_garbage(grace_seconds=0)
        assert not list(site.root.glob("workspace/data/days/**/*.parquet"))
        return sorted(path.stem[-1] for path in site.root.glob("workspace/data/files/**/*.parquet"))

    twice = [at(1, 9, "a")] * 2
    site.searches(*twice, at(2, 9, "typo")).load()
    ingest(site.searches(*twice, at(2, 9, "b")).ws, march(1), march(1))
    assert kept() == ["1", "2", "2"]
    site.load()
    assert kept() == ["1", "2"]
    (site.root / "searches/a.csv").unlink()
    site.settings["sessions"] = {"gap_minutes": 10}
    refresh_sessions(site.ws)
    assert site.queries() == ["a", "b"]


def test_a_deleted_piece_is_read_again(site):
    site.searches(at(1, 9, "a")).load()
    for folder in ("files", "sessions"):
        next(site.root.glob(f"workspace/data/{folder}/**/*.parquet")).unlink()
    assert site.load().queries() == ["a"]


def test_a_path_that_matches_nothing_names_its_setting(site):
    with pytest.raises(UserError, match=r"No file matches.*sources\.searches\.path"):
        site.searches(path="../elsewhere/*.csv").load()


def test_a_growing_file_with_a_stray_early_row_is_stored_and_counted_once(site):
    rows = ["u,2025-01-01,stray", "u,never,bad", *(f"u{user},2026-03-02 09:00:01,a" for user in range(200))]
    site.searches(*rows).load().searches(*rows, at(3, 9, "new")).load()
    assert [version.facts["rows"] for version in site.ws.manifests("files")] == [203]
    assert sum(day.duplicates for day in day_health(site.ws)) == 0


def test_late_rows_in_a_rolling_export_do_not_wipe_the_day_that_they_fall_on(site):
    busy = [f"u{user},2026-03-02 09:00:01,a" for user in range(300)]
    site.searches(*(at(1, hour, "old") for hour in range(5, 15)), *busy).load()
    site.searches(at(1, 1, "late"), at(1, 23, "late"), *busy).load()
    assert site.queries().count("old") == 10


def test_a_workspace_moved_with_its_logs_still_knows_its_files(site):
    before = commits(site.searches(at(1, 9, "typo")).load())
    site.root = site.root.rename(f"{site.root}-moved")
    assert commits(site.load()) == before
    assert site.searches(at(1, 9, "fixed")).load().queries() == ["fixed"]


def test_a_renamed_file_is_counted_once_and_can_be_corrected_under_its_new_name(site):
    site.searches(at(1, 9, "typo"), at(1, 9, "b"), "u,never,c").load()
    (site.root / "searches/a.csv").rename(site.root / "searches/b.csv")
    assert [(day.duplicates, day.rejected) for day in day_health(site.load().ws)] == [(0, 1)]
    assert site.searches(at(1, 9, "fixed"), file="b.csv").load().queries() == ["fixed"]


def test_an_ads_file_that_has_gone_overrides_none_that_is_there(site):
    site.searches(at(1, 9, "a")).put("ads/old.csv", ["ad_id,keywords", "x,old", "y,old"]).load()
    (site.root / "ads/old.csv").unlink()
    site.put("ads/new.csv", ["ad_id,keywords", "y,new"]).load()
    assert site.rows("SELECT ad_id, keywords FROM ads") == [("x", "old"), ("y", "new")]
