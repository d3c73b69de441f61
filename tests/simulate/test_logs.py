import hashlib
from collections import Counter
from dataclasses import replace
from datetime import date

import duckdb
import fsspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from interest_tasks.cli import app
from interest_tasks.errors import UserError
from interest_tasks.simulate.logs import simulate
from interest_tasks.simulate.scenario import AWKWARD, DEMO, SHOP, SMALL, Scenario

TINY = Scenario(searches=2_000, users=100, days=5, vocabulary=1_000)


def load(folder, scenario):
    """A function that runs SQL on the scenario's sources and its `true_*` tables."""
    con = duckdb.connect()
    for source, path in simulate(folder, scenario, format="parquet").items():
        con.read_parquet(path).create(source)
    for path in (folder / "truth").iterdir():
        con.read_parquet(str(path)).create(f"true_{path.stem}")
    return lambda query: con.execute(query).fetchall()


def contents(folder):
    return {path.name: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*.*")}


def interest_lift(sql):
    """Click-through rate on an interest's ads: of those who have it, over that of those who do not."""
    (_, others), (_, interested) = sql(
        """SELECT held.user_id IS NOT NULL, avg(clicked::INT)
        FROM impressions JOIN true_ads USING (ad_id) JOIN true_users USING (user_id)
        LEFT JOIN true_user_interests AS held USING (user_id, interest)
        WHERE robot IS NULL AND interest IS NOT NULL GROUP BY 1 ORDER BY 1"""
    )
    return interested / others


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return load(tmp_path_factory.mktemp("demo"), DEMO)


def test_a_seed_decides_every_byte(tmp_path):
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        simulate(tmp_path / name, replace(TINY, seed=seed))
    assert contents(tmp_path / "first") == contents(tmp_path / "again")
    assert contents(tmp_path / "first")["searches.csv"] != contents(tmp_path / "other")["searches.csv"]


def test_daily_files_hold_the_same_rows_each_under_its_date(tmp_path):
    single = simulate(tmp_path / "single", TINY)
    daily = simulate(tmp_path / "daily", TINY, daily=True)
    for source in ("searches", "impressions"):
        rows = duckdb.read_csv(daily[source], filename=True).fetchall()
        assert Counter(row[:-1] for row in rows) == Counter(duckdb.read_csv(single[source]).fetchall())
        assert all(row[-1].endswith(f"{row[2].date()}.csv") for row in rows)


@settings(max_examples=15, deadline=None)
@given(st.integers(1, 300), st.integers(1, 50), st.integers(1, 12), st.booleans(), st.integers(1, 80))
def test_any_size_gives_exactly_the_searches_asked_for(tmp_path_factory, searches, users, days, shop, count):
    scenario = replace(TINY, searches=searches, users=users, days=days, shop=shop, interests=count)
    sql = load(tmp_path_factory.mktemp("log"), scenario)
    people = "FROM searches JOIN true_users USING (user_id) WHERE robot IS NULL AND query <> ''"
    assert sql(f"SELECT count(*), count(DISTINCT search_id) {people}") == [(searches, searches)]


def test_writes_to_any_fsspec_url():
    sources = simulate("memory://simulated", TINY)
    with fsspec.open(sources["ads"], "rt") as file:
        assert file.readline() == '"ad_id","keywords","domain","campaign"\n'
    fsspec.filesystem("memory").rm("/simulated", recursive=True)


def test_never_overwrites_a_log(tmp_path):
    (tmp_path / "searches.csv").write_text("real")
    with pytest.raises(UserError, match="already holds searches"):
        simulate(tmp_path, TINY)
    assert (tmp_path / "searches.csv").read_text() == "real"


def test_an_impossible_size_is_refused():
    with pytest.raises(UserError, match="users = 0"):
        Scenario(users=0)


def test_the_command_says_how_to_use_the_log(tmp_path):
    result = CliRunner().invoke(app, ["simulate", str(tmp_path), "--searches=500", "--days=2", "--daily"])
    assert f"--searches '{tmp_path}/searches/*.csv'" in result.output
    assert len(list((tmp_path / "searches").iterdir())) == 2


def test_interests_are_many_and_share_words(demo):
    [(count, passing, sensitive)] = demo(
        "SELECT count(*), count_if(NOT lasting), count_if(sensitive) FROM true_interests"
    )
    assert count >= 60 and passing >= 10 and sensitive >= 5
    assert len(demo("FROM true_interests WHERE list_contains(words, 'helmet')")) >= 3


def test_most_words_are_rare_and_some_users_heavy(demo):
    words = "SELECT count(*) AS n FROM (SELECT unnest(split(query, ' ')) AS word FROM searches) GROUP BY word"
    [(usual, commonest)] = demo(f"SELECT median(n), max(n) FROM ({words})")
    assert usual <= 3 and commonest > 5_000
    [(usual, heaviest)] = demo("SELECT median(searches), max(searches) FROM true_users WHERE robot IS NULL")
    assert heaviest > 20 * usual


def test_typing_a_label_neither_proves_an_interest_nor_is_needed_for_it(demo):
    [(passers_by, silent, broke_silence)] = demo(
        """WITH typed AS (
            SELECT DISTINCT user_id, interest, true AS typed
            FROM searches JOIN true_searches USING (search_id)
            WHERE contains(' ' || query || ' ', ' ' || interest || ' '))
        SELECT count_if(types_label IS NULL) / count(typed), avg((NOT types_label)::INT),
            count_if(typed AND NOT types_label AND interest <> 'truck')  -- Movers type it too.
        FROM typed FULL JOIN true_user_interests USING (user_id, interest)"""
    )
    assert passers_by > 0.3
    assert silent == pytest.approx(0.25, abs=0.02)
    assert broke_silence == 0


def test_a_users_own_searches_fall_within_the_interests_dates(demo):
    # A session that starts on the last day may run past midnight.
    assert demo(
        """SELECT bool_and(coalesce(ts::DATE BETWEEN first_day AND last_day + 1, false))
        FROM searches JOIN true_searches USING (search_id)
        LEFT JOIN true_user_interests USING (user_id, interest) WHERE own"""
    ) == [(True,)]


def test_clicks_depend_on_interest_position_and_the_session_so_far(demo):
    [(rate, after_click)] = demo(
        """SELECT avg(clicked), avg(clicked) FILTER (before = 1) FROM (
            SELECT clicked, lag(clicked) OVER (PARTITION BY user_id ORDER BY ts) AS before FROM searches
            JOIN true_users USING (user_id)
            LEFT JOIN (SELECT search_id, max(clicked::INT) AS any_click FROM impressions GROUP BY 1)
            USING (search_id), LATERAL (SELECT coalesce(any_click, 0) AS clicked) WHERE robot IS NULL)"""
    )
    assert rate == pytest.approx(0.04, abs=0.005)
    assert after_click > 2 * rate
    first, second, third = demo(
        "SELECT avg(clicked::INT) FROM impressions GROUP BY position ORDER BY position"
    )
    assert first > second > third
    assert interest_lift(demo) > 2


def test_clicks_can_ignore_interests_and_still_depend_on_the_user(tmp_path):
    sql = load(tmp_path, replace(SMALL, searches=200_000, clicks_follow_interests=False, click_rate=0.1))
    assert interest_lift(sql) == pytest.approx(1, abs=0.06)
    [(odd_days_against_even,)] = sql(
        """SELECT corr(odd, even) FROM (
            SELECT avg(clicked::INT) FILTER (day(ts) % 2 = 1) AS odd,
                avg(clicked::INT) FILTER (day(ts) % 2 = 0) AS even
            FROM impressions JOIN true_users USING (user_id) WHERE robot IS NULL
            GROUP BY user_id HAVING count(*) > 300)"""
    )
    assert odd_days_against_even > 0.5


def test_a_shop_has_short_lived_light_users_and_part_numbers(tmp_path):
    sql = load(tmp_path, replace(SHOP, searches=SHOP.searches // 10, users=SHOP.users // 10))
    [(searches, ids_a_person)] = sql(
        "SELECT median(searches), count(*) / count(DISTINCT person) FROM true_users"
    )
    assert searches == 2
    assert ids_a_person > 1.3
    assert sql(r"SELECT avg(regexp_matches(query, '[a-z]{2}-?\d{4}')::INT) FROM searches")[0][0] > 0.1


def test_the_giants_have_the_size_asked_for(tmp_path):
    sql = load(tmp_path, replace(TINY, giant_user=20_001, giant_session=999, robots=False))
    giants = sql(
        """SELECT count(*), len(list_distinct(flatten(list(split(query, ' ')))))
        FROM searches JOIN true_users USING (user_id) WHERE person < 0 GROUP BY user_id ORDER BY 1"""
    )
    assert giants[0][1] == 999
    assert giants[1][0] == 20_001


def test_a_start_that_no_log_could_have_is_refused():
    with pytest.raises(UserError, match="start"):
        replace(SMALL, start=date.max)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    return load(tmp_path_factory.mktemp("awkward"), replace(AWKWARD, searches=20_000, users=3_000, days=12))


def test_most_of_an_awkward_logs_users_search_once(awkward):
    counts = "SELECT count(*) AS n FROM searches JOIN true_shoppers USING (user_id) {} GROUP BY user_id"
    assert awkward(f"SELECT sum(n), avg((n = 1)::INT) > 0.85 FROM ({counts.format('')})") == [(20_000, True)]
    visitors = counts.format("WHERE kind = 'visitor'")
    assert awkward(f"SELECT count(*), max(n) FROM ({visitors})") == [(12_000, 1)]


def test_a_buyer_has_one_interest_and_leaves_when_it_ends(awkward):
    assert awkward(
        """SELECT count(DISTINCT user_id) = count(DISTINCT (user_id, interest)), max(last_day - first_day),
            max(ts) FILTER (ts > last_day + INTERVAL 30 HOUR)
        FROM true_shoppers JOIN true_user_interests USING (user_id) JOIN searches USING (user_id)
        WHERE kind = 'buyer'"""
    ) == [(True, 2, None)]


def test_nobody_searches_for_an_interest_before_its_launch(awkward):
    launched = awkward(
        """SELECT interest, first_day, min(ts)::DATE
        FROM true_products JOIN true_searches USING (interest) JOIN searches USING (search_id)
        JOIN true_shoppers USING (user_id)
        WHERE first_day > '2026-01-05' GROUP BY ALL ORDER BY 1"""
    )
    assert launched == [(name, date(2026, 1, 11), date(2026, 1, 11)) for name in ("running", "skiing")]


def test_people_keep_to_their_language_and_a_word_is_translated_in_its_sense(awkward):
    assert awkward(
        """SELECT DISTINCT query, interest, german
        FROM searches JOIN true_searches USING (search_id) JOIN true_shoppers USING (user_id)
        WHERE query IN ('bike', 'fahrrad', 'maschine') AND own ORDER BY ALL"""
    ) == [
        ("bike", "cycling", False),
        ("bike", "motorcycle", False),
        ("fahrrad", "cycling", True),
        ("maschine", "motorcycle", True),
    ]


def test_an_interests_name_has_another_sense(awkward):
    found = "SELECT mode(interest) FROM searches JOIN true_searches USING (search_id) WHERE query LIKE '%hot dog%'"
    assert awkward(found) == [("baking",)]
