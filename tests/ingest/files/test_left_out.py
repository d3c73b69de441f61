from datetime import date

import pytest

from interest_tasks.errors import UserError
from interest_tasks.ingest import drops
from interest_tasks.ingest.files import left_out
from interest_tasks.sessions.day_counts import day_counts
from tests.sql_rows import rows
from tests.traces import traces

GOOD = "u1,2026-03-01 10:00:00,tent"


@pytest.mark.parametrize("remedy", ["correct", "delete", "drop"])
def test_a_file_is_listed_as_failed_until_it_is_dealt_with(site, remedy):
    site.searches(GOOD).searches("u2,today,sofa", file="b.csv", header="zed77,today,sofa")
    with pytest.raises(UserError, match="zed77"):
        site.load()
    [failed] = left_out.failed_files(site.ws)
    assert failed.file.endswith("b.csv") and failed.reason.startswith("there is no column")
    assert traces(site.ws.root, "zed77") == []
    if remedy == "drop":
        drops.drop(site.ws, "b.csv")
    elif remedy == "delete":
        (site.root / "searches/b.csv").unlink()
        site.load()
    else:
        site.searches(GOOD.replace("u1", "u2"), file="b.csv").load()
    assert left_out.failed_files(site.ws) == []


def test_reasons_and_daily_clicks_are_those_of_the_views(site):
    site.searches(
        GOOD,
        "u1,2026-03-01 23:59:00,tent",
        "u2,2026-03-02 12:00:00,sofa",
        "u3,never,sofa",
        max_rejected_share=0.5,
    )
    shown = ["u1,2026-03-01 23:59:01,a,true", "u2,2026-03-02 12:00:01,a,false"]
    ws = site.put("impressions/a.csv", ["user_id,ts,ad_id,clicked", *shown]).load().ws
    assert [day.clicks for day in day_counts(ws)] == [1, 0]
    reasons = site.rows("SELECT reason, count(*), min(file), min(line) FROM rejects GROUP BY reason")
    assert [(x.reason, x.rows, x.file, x.line) for x in left_out.rejected(ws)] == reasons != []


def test_clicks_are_counted_by_their_own_day():
    tables = {"clicks(ts)": "(TIMESTAMP '2026-03-01 23:59:59'), (TIMESTAMP '2026-03-01 00:00:00')"}
    assert rows("sessions/daily_clicks", tables) == [(date(2026, 3, 1), 2)]
