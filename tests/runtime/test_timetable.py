import json
import os
import subprocess
import sys

ZONES = [
    "UTC",
    "America/New_York",
    "America/St_Johns",
    "Pacific/Honolulu",
    "Asia/Kolkata",
    "Pacific/Auckland",
]
# In a process of its own: importing Airflow takes over logging, and reads its configuration once.
BACKFILL = """
import json, sys, pendulum
from airflow.timetables.base import TimeRestriction
from interest_tasks.runtime.timetable import LogDays

def days(first, last):
    timetable, found, interval = LogDays("0 0 * * *", timezone="UTC"), [], None
    span = TimeRestriction(first.in_timezone("UTC"), last.in_timezone("UTC"), catchup=True)
    while run := timetable.next_dagrun_info(last_automated_data_interval=interval, restriction=span):
        interval = run.data_interval
        found.append(str(interval.start.date()))
    return found

def picked(zone):
    return pendulum.datetime(2026, 10, 31, tz=zone), pendulum.datetime(2026, 11, 2, tz=zone).end_of("day")

print(json.dumps([days(*picked(zone)) for zone in sys.argv[1:]]))
"""


def test_a_backfill_loads_the_dates_that_were_picked_in_any_time_zone(tmp_path):
    """American clocks go back on 1 November 2026, inside the range."""
    environment = os.environ | {"AIRFLOW_HOME": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", BACKFILL, *ZONES], env=environment, text=True)
    assert json.loads(output.splitlines()[-1]) == [["2026-10-31", "2026-11-01", "2026-11-02"]] * len(ZONES)
