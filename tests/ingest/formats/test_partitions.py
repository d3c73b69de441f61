"""What a file's folders say about its rows."""

import pytest

from interest_tasks.errors import UserError

ROWS = ["user_id,time,query", "ann,08:01:07,jars"]


@pytest.mark.parametrize("folder", ["date=2026-05-04", "dt=20260504/hour=8", "year=2026/month=5/day=4"])
def test_a_time_of_day_is_on_its_folders_date(site, folder):
    site.put(f"searches/{folder}/a.csv", ROWS, timezone="Europe/Berlin")
    assert site.load().times() == ["2026-05-04 06:01:07"]


def test_a_time_of_day_needs_a_date_which_the_path_can_give(site):
    with pytest.raises(UserError, match=r"time of day with no date.*\{date\}"):
        site.put("searches/20260504.csv", ROWS).load()
    site.settings["sources"]["searches"]["path"] = "../searches/{date:%Y%m%d}.csv"
    assert site.load().times() == ["2026-05-04 08:01:07"]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"columns": {"ts": ["date", "time"]}},
        {"select": "SELECT user_id, date || ' ' || time AS ts, query, city AS location FROM raw"},
    ],
)
def test_folders_are_columns_but_displace_none_of_the_files(site, settings):
    site.put("searches/user_id=x/page=2/city=S%C3%A8te/date=2026-05-04/a.csv", ROWS, **settings).load()
    assert site.rows("SELECT user_id, day(ts), location, page FROM searches") == [("ann", 4, "Sète", None)]


def test_a_folders_date_is_not_taken_for_the_time(site):
    with pytest.raises(UserError, match="no column for ts"):
        site.searches("ann,08:01:07,jars", header="user_id,clock,query", file="date=2026-05-04/a.csv").load()
