from dataclasses import replace
from datetime import date, timedelta

import pytest

from interest_tasks.clicks.artifacts import AdMeasures, Measures
from interest_tasks.operations import gate
from interest_tasks.sessions.health import DayHealth

MONDAY = date(2026, 1, 5)


def day(number):
    return MONDAY + timedelta(number)


def steady(days=21, searches=1000):
    return [DayHealth(day(n), searches, 2000, 40, 0, 0, 0, 300, 3, False, True) for n in range(days)]


def changed(days, numbers, **counts):
    return [replace(health, **counts) if n in numbers else health for n, health in enumerate(days)]


def faults(days, filling=False):
    return gate.broken_days(days, days[-1].day, 5, filling)


def keys(found):
    return [fault.key() for fault in found]


def test_a_steady_log_has_no_fault():
    assert faults(steady()) == []


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({"searches": 199}, "searches collapsed"),
        ({"searches": 0}, "searches empty"),
        ({"searches": 5001}, "searches flooded"),
        ({"impressions": 12}, "impressions collapsed"),
        ({"impressions": 90_000}, "impressions flooded"),
        ({"clicks": 0}, "clicks empty"),
    ],
)
def test_a_source_that_is_empty_collapsed_or_flooded_is_a_fault(counts, expected):
    assert keys(faults(changed(steady(), {20}, **counts))) == [f"2026-01-25 {expected}"]


@pytest.mark.parametrize("searches", [200, 5000])
def test_a_change_of_exactly_the_factor_passes(searches):
    assert faults(changed(steady(), {20}, searches=searches)) == []


def test_a_fault_says_what_where_and_how_much():
    [fault] = faults(changed(steady(), {20}, searches=12))
    assert str(fault) == "the searches source is collapsed on 2026-01-25 (12 rows; usually 1,000 to 1,000)"


def test_a_missing_day_is_empty():
    days = steady()
    del days[10]
    assert "2026-01-15 searches empty" in keys(faults(days))


def test_quiet_weekends_are_not_a_collapse_once_they_are_known():
    weekends = {n for n in range(42) if day(n).weekday() >= 5}
    found = faults(changed(steady(42), weekends, searches=100))
    assert [fault for fault in found if fault.day >= day(7)] == []


def test_a_tiny_log_is_not_judged():
    assert faults(changed(steady(searches=20), {19, 20}, searches=1)) == []


def test_a_day_that_is_still_filling_can_be_flooded_but_not_collapsed():
    assert faults(changed(steady(), {20}, searches=10), filling=True) == []
    assert len(faults(changed(steady(), {20}, searches=9000), filling=True)) == 1


def test_the_ad_log_may_lag_three_days_but_not_four():
    def lagging(days):
        return faults(changed(steady(), set(range(21 - days, 21)), impressions=0, clicks=0, covered=False))

    assert lagging(3) == []
    assert keys(lagging(4)) == ["2026-01-22 impressions empty", "2026-01-22 clicks empty"]


def test_an_accepted_fault_covers_the_days_that_carry_it_on_but_not_a_later_one():
    found = faults(changed(steady(30), {20, 21, 22, 28}, searches=50))
    assert keys(gate.unaccepted(found, {"2026-01-25 searches collapsed"})) == [
        "2026-02-02 searches collapsed"
    ]


def test_sizes_swing_only_when_most_shared_labels_do():
    before = {"a": 100, "b": 200, "c": 300}
    assert gate.swinging_sizes(before, {"a": 900, "b": 210, "c": 290, "new": 5000}, 3) == []
    assert gate.swinging_sizes(before, {"a": 100}, 3) == []
    assert gate.swinging_sizes(before, {"a": 10, "b": 20, "c": 290}, 3) == [
        "2 of 3 audiences changed size more than 3 times (300 members before, 30 now)"
    ]


def test_losing_every_audience_is_a_swing_and_small_audiences_are_not_judged():
    assert gate.swinging_sizes({"a": 100}, {}, 3)
    assert gate.swinging_sizes({"a": 20}, {"a": 2}, 3) == []


def test_audiences_too_small_to_judge_singly_are_judged_together():
    assert gate.swinging_sizes({"a": 20, "b": 25}, {"a": 2, "b": 3}, 3)


@pytest.mark.parametrize(
    ("auc", "log_loss", "guess_loss", "guesses"),
    [
        (0.7, 0.30, None, False),
        (0.55, 0.30, None, True),  # With 100 clicks, chance reaches 0.561.
        (0.7, 0.33, None, True),  # Always saying 10% loses 0.325.
        (0.7, 0.33, 0.35, False),  # The click rate moved, which cost the guess more.
    ],
)
def test_a_click_model_must_beat_guessing(auc, log_loss, guess_loss, guesses):
    row = Measures.model_construct
    models = [row(model="boosted", auc=auc, log_loss=log_loss, searches=1000, actual_clicks=100)]
    if guess_loss:
        models.append(row(model="guess", log_loss=guess_loss))
    assert bool(gate.guessing(models, "boosted")) == guesses


@pytest.mark.parametrize(
    ("auc", "log_loss", "position_loss", "clicks", "guesses"),
    [
        (0.7, 0.31, 0.30, 100, False),
        (0.55, 0.30, 0.32, 100, True),
        (0.7, 0.33, 0.32, 100, True),
        (0.7, 0.33, 0.35, 100, False),
        (0.5, 0.01, 0.02, 1000, True),
    ],
)
def test_an_ad_model_must_beat_guessing(auc, log_loss, position_loss, clicks, guesses):
    row = AdMeasures.model_construct
    own = row(model="boosted", auc=auc, log_loss=log_loss, impressions=1000, actual_clicks=clicks)
    assert bool(gate.ads_guessing([own, row(model="position", log_loss=position_loss)], "boosted")) == guesses


def test_a_hole_in_the_events_is_a_fault_but_their_stopping_early_is_not():
    days = changed(steady(), set(range(15)) - {9}, events=5000)
    assert keys(faults(changed(days, [15], events=10))) == [f"{day(9)} events empty"]
