from datetime import timedelta

from interest_tasks.operations.daily import first_day
from interest_tasks.storage.workspace import Workspace


def test_a_scheduled_load_rechecks_four_days(site, tmp_path):
    for ws in (site.open(), Workspace.create(tmp_path)):
        assert first_day(ws, site.last_day) == site.last_day - timedelta(4)


def test_after_a_fortnight_off_it_starts_where_the_log_stopped(site):
    assert first_day(site.open(), site.last_day + timedelta(14)) == site.last_day
