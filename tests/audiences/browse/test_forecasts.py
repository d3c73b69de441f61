from dataclasses import replace
from datetime import timedelta

import pytest

import interest_tasks as it
from interest_tasks.audiences.rankings import publication
from interest_tasks.audiences.rankings.publish_traffic import counted_days
from interest_tasks.sessions.snapshot import Log
from tests.workspaces import rows


def test_an_ad_that_carries_two_wanted_labels_counts_once(built):
    published = publication.load(built)
    one, other = (f"label/{it.label_details(built, x).listing.label_id}" for x in ("cycling", "bike"))
    first, second, both, twice = (
        published.traffic.sums(topics, published.population.active).sum()
        for topics in ([one], [other], [one, other], [one, one])
    )
    assert twice == first < both < first + second


def test_a_day_on_which_the_log_broke_off_is_left_out(built):
    log = Log.read(built)
    first, second, *others = log.stored
    broken = replace(log, stored=(replace(first, searches=18), replace(second, covered=False), *others))
    assert counted_days(broken) == (log.days[1:], log.days[2:])


def test_an_audience_that_is_not_exported_has_no_forecast(built):
    found = it.estimate(built, "cycling", size=110, control_share=0.1)
    assert (found.delivered, found.verdict.grade, found.forecast) == (99, "too small", None)


@pytest.mark.parametrize(
    ("start", "end", "message"),
    [(0, 5, "The log ends on"), (1, 93, "can be for"), (9, 8, "before the first"), ("soon", 8, "not a date")],
)
def test_impossible_dates_are_refused(built, start, end, message):
    today = publication.load(built).as_of
    start, end = (x if isinstance(x, str) else today + timedelta(x) for x in (start, end))
    with pytest.raises(it.UserError, match=message):
        it.estimate(built, "cycling", start=start, end=end)


def test_a_saved_audience_keeps_its_campaign_until_it_is_cleared(workspace):
    ws = workspace
    [(campaign,)] = rows(ws, "SELECT mode(campaign) FROM impressions JOIN ads USING (ad_id)")
    it.save(ws, "Riders", "cycling", campaign=campaign)
    assert it.estimate(ws, it.save(ws, "Riders", "cycling OR golf", replace=True)).campaign == campaign
    assert it.save(ws, "Riders", "cycling", campaign="", replace=True).campaign is None
    with pytest.raises(it.UserError, match="No ad of the campaign"):
        it.save(ws, "Other", "cycling", campaign="none such")
