from datetime import date, timedelta

import pytest

from interest_tasks.ingest.log_end import DayTotal, today

START = date(2025, 1, 1)


def month(rows):
    return dict.fromkeys(range(30), rows)


@pytest.mark.parametrize(
    ("rows", "last"),
    [
        pytest.param(month(1000) | {120: 15}, 29, id="strays"),
        pytest.param(month(1000) | {34: 15}, 29, id="strays within a week"),
        pytest.param(month(5) | {120: 15}, 29, id="strays larger than a small log's day"),
        pytest.param(month(20) | dict.fromkeys(range(120, 135), 1), 29, id="strays on days in a row"),
        pytest.param(month(1000) | {120: 900}, 120, id="resumed"),
        pytest.param(month(1000) | dict.fromkeys(range(120, 126), 90), 125, id="resumed much smaller"),
        pytest.param(month(20) | {120: 20, 121: 20}, 121, id="small log resumed"),
        pytest.param(month(20) | {33: 18}, 33, id="after a weekend"),
        pytest.param(month(100) | {29: 10**6, 32: 100}, 32, id="after a flood"),
        pytest.param({-900: 1, -500: 2, 0: 50}, 0, id="strays before the log"),
        pytest.param(dict.fromkeys(range(0, 200, 30), 10), 180, id="monthly"),
    ],
)
def test_the_last_day_is_the_last_that_carries_the_log_on(rows, last):
    days = {START + timedelta(n): count for n, count in rows.items()}
    facts = {day: DayTotal(count, f"{day} 23:00:00") for day, count in days.items()}
    assert today(facts) == START + timedelta(last)
