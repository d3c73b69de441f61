"""Times as people write them. Runs sql/ingest/times.sql on literal rows."""

import pytest

from interest_tasks.errors import UserError

WRITTEN = {
    "2026-07-09 14:05:06": "2026-07-09 14:05:06",
    "2026-07-10T01:05+11:00": "2026-07-09 14:05:00",
    "2026-07-09T14:05:06Z": "2026-07-09 14:05:06",
    "2026-07-09 07:05:06.125-07:00": "2026-07-09 14:05:06.125",
    "2026-07-09 16:05:06 +0200": "2026-07-09 14:05:06",
    "2026-07-09 14:05:06 UTC": "2026-07-09 14:05:06",
    "2026-07-09 02:05 PM": "2026-07-09 14:05:00",
    "2026-07-09 9:05:06Z": "2026-07-09 09:05:06",
    "2026/07/09 14:05": "2026-07-09 14:05:00",
    "09.07.2026 14:05": "2026-07-09 14:05:00",
    "9 Jul 2026 14:05:06": "2026-07-09 14:05:06",
    "July 9, 2026 2:05 PM": "2026-07-09 14:05:00",
    "09/Jul/2026:16:05:06 +0200": "2026-07-09 14:05:06",
    "2026-07-09 14:05:06,125": "2026-07-09 14:05:06.125",
    "2026-07-09 14:05:06.000 Z": "2026-07-09 14:05:06",
    "2026-07-09t14:05:06z": "2026-07-09 14:05:06",
    "2026-07-09T16:05:06+02:00[Europe/Paris]": "2026-07-09 14:05:06",
    "20260709T140506Z": "2026-07-09 14:05:06",
    "20260709 14:05:06": "2026-07-09 14:05:06",
    "Thu, 09 Jul 2026 14:05:06 GMT": "2026-07-09 14:05:06",
    "July 9, 2026 2:05\u202fPM": "2026-07-09 14:05:00",
    "\uff12\uff10\uff12\uff16/07/09 14\uff1a05": "2026-07-09 14:05:00",
    "20260709140506": "2026-07-09 14:05:06",
    "46212.586875": "2026-07-09 14:05:06",
    "1783605906": "2026-07-09 14:05:06",
    "1783605906.5": "2026-07-09 14:05:06.5",
    "1783605906125": "2026-07-09 14:05:06.125",
    "1783605906125250": "2026-07-09 14:05:06.12525",
    "1783605906125250000": "2026-07-09 14:05:06.12525",
}
REFUSED = {
    "2099-01-01 00:00:00": "time in the future",
    "1970-01-01 00:00:00": "time before 1990",
    "2026-02-30 10:00:00": "time not understood",
    "2026-07-09 14:05:06 BST": "time not understood",
    "260709140506": "time not understood",
    "1.78361E+12": "time not understood",
    "infinity": "time not understood",
    "": "no time",
}


def test_times_in_one_file_are_each_read_or_rejected_whatever_the_machines_zone(site, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Kathmandu")
    site.searches(*(f'u,"{text}","={text}"' for text in WRITTEN | REFUSED)).load()
    assert dict(site.rows("SELECT query[2:], ts::VARCHAR FROM searches")) == WRITTEN
    assert [reason for _, reason in site.rejects()] == list(REFUSED.values())


def test_the_timezone_applies_only_to_times_without_an_offset(site):
    written = ["2026-01-09 00:30:00", "2026-07-09 00:30:00", "2026-07-09T00:30:00Z", "1783605906"]
    site.searches(*(f"u,{text},q" for text in written), timezone="Europe/Berlin").load()
    assert site.times() == [
        "2026-01-08 23:30:00",
        "2026-07-08 22:30:00",
        "2026-07-09 00:30:00",
        "2026-07-09 14:05:06",
    ]


@pytest.mark.parametrize("written", ["06/07/2026 10:00", "6-7-2026", "26/07/06 10:00", "06.07.26 10:00"])
def test_day_and_month_are_never_guessed(site, written):
    with pytest.raises(UserError, match=r"ambiguous.*sources\.searches\.time_format"):
        site.searches(f"u,{written},q").load()
    assert site.queries() == []


@pytest.mark.parametrize(("proof", "day"), [("13/07/2026", "2026-07-06"), ("07/13/2026", "2026-06-07")])
def test_one_date_in_a_file_can_prove_the_order(site, proof, day):
    site.searches("u,06/07/2026 10:00,q", f"u,{proof} 10:00:05,q").load()
    assert site.times() == [f"{day} 10:00:00", "2026-07-13 10:00:05"]


def test_a_stated_format_is_followed(site):
    site.searches("u,06/07/2026 10:00,q", time_format="%d/%m/%Y %H:%M", timezone="Asia/Tokyo")
    assert site.load().times() == ["2026-07-06 01:00:00"]


def test_a_format_that_is_none_names_its_setting(site):
    with pytest.raises(UserError, match="time_format is not"):
        site.searches("u,06/07/2026,q", time_format="%Q").load()


def test_a_file_that_swaps_the_stated_day_and_month_is_refused(site):
    rows = [f"u,04/{day}/2026 10:00,q" for day in ("11", "12", "13")]
    with pytest.raises(UserError, match=r"%m/%d/%Y.*time_format"):
        site.searches(*rows, time_format="%d/%m/%Y %H:%M").load()
    assert site.queries() == []


def test_one_impossible_date_under_a_stated_format_costs_one_row(site):
    site.searches("u,28/02/2026 10:00,q", "u,31/02/2026 10:00,q", time_format="%d/%m/%Y %H:%M")
    assert [line for line, _ in site.load().rejects()] == [3]


def test_no_time_is_lost_when_the_clocks_change(site):
    site.searches("u,2025-03-30 02:30:00,skipped", "u,2025-10-26 02:30:00,twice", timezone="Europe/Berlin")
    assert site.load().times() == ["2025-03-30 01:30:00", "2025-10-26 01:30:00"]
