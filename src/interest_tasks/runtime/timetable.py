"""The timetable of `ingest_logs`, whose logical date is the log date."""

from datetime import time

from airflow.timetables.base import DagRunInfo, DataInterval, TimeRestriction
from airflow.timetables.interval import CronDataIntervalTimetable

LAST_WESTERN_MIDNIGHT = time(10)
"""Hawaii's, in UTC. By 11:00 it is already tomorrow's midnight in New Zealand."""


class LogDays(CronDataIntervalTimetable):
    """Days that start at midnight UTC. A backfill loads the dates that were picked, also west of UTC.

    The form sends the start of its first date and the last instant of its last date, in the browser's time
    zone. In New York, 5 to 7 January arrives as 05:00 on the 5th to 04:59:59 on the 8th, which holds the
    UTC midnights of the 6th to the 8th. East of UTC the range holds the right midnights as it is.
    """

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        first, last = restriction.earliest, restriction.latest
        if restriction.catchup and first and last:  # Only a backfill has both ends.
            first, last = first.in_timezone("UTC"), last.in_timezone("UTC")
            if first.time() <= LAST_WESTERN_MIDNIGHT:
                first = first.start_of("day")
            if last.time() < LAST_WESTERN_MIDNIGHT and last.second == 59:
                last = last.subtract(days=1)
            restriction = TimeRestriction(first, last, catchup=True)
        return super().next_dagrun_info(
            last_automated_data_interval=last_automated_data_interval, restriction=restriction
        )
