"""Load each day's log files, cut them into sessions and mark the robots.

| Run | What it reads |
|---|---|
| Scheduled, at midnight UTC | Yesterday, once its files have come, the four days before it, and any missed days |
| Backfill | Each log date in the range, in parallel and in any order |
| From the form | The days that you name, or every file |

Unchanged files are not read twice, so any run is safe to repeat. This DAG starts paused: switch it on when
your files arrive daily.

In the backfill form, pick the first and last log date and leave their times empty. To load corrected files
for days that have run before, choose **All Runs**: the default, Missing Runs, skips them. Airflow lists a run
under midnight UTC of its log date, which a clock west of UTC shows as the evening before.

New days start `assign_interests`, except in a backfill, which would publish a half-loaded log. Trigger
`assign_interests` or `build_interests` when the backfill is done.

### If it fails

- **wait_for_files**: a source had nothing for the day after `operations.wait_hours`. When the file comes,
  clear the task, or leave it to tomorrow's run.
- **ingest**: its log names the file and the fault. Nothing was replaced. Correct the file and clear the task.

`interest-tasks status` shows missing days and rejected rows. `interest-tasks ingest --drop` takes a bad file
or day out again.
"""

from datetime import UTC, datetime, timedelta

from airflow.sdk import task
from airflow.sdk.exceptions import AirflowSkipException

from interest_tasks.errors import UserError
from interest_tasks.runtime import log_tasks, wiring
from interest_tasks.runtime.timetable import LogDays

with wiring.define(
    "ingest_logs",
    __doc__,
    # The logical date is the log date. A partition key would be too, but cannot start assign_interests.
    schedule=LogDays("0 0 * * *", timezone="UTC"),
    is_paused_upon_creation=True,
    max_active_runs=4,
    params={
        "first_day": wiring.day_param(
            "First day",
            "The first log date to load. Empty: the earliest. A backfill reads From and To instead: "
            "leave their times empty, and choose All Runs to load corrected files.",
        ),
        "last_day": wiring.day_param("Last day", "The last log date to load. Empty: the latest."),
    },
) as dag:

    @task.sensor(mode="reschedule", poke_interval=10, exponential_backoff=True, max_wait=300)
    def wait_for_files(logical_date: datetime | None = None) -> bool:
        """Only a scheduled run waits, and it holds no worker meanwhile."""
        if wiring.run_type() != "scheduled" or logical_date is None:
            return True
        from interest_tasks.ingest.ingest import arrived

        with wiring.workspace() as ws:
            day, hours = logical_date.date(), ws.settings.operations.wait_hours
            if arrived(ws, day):
                return True
            if datetime.now(UTC) - wiring.run_start() < timedelta(hours=hours):
                return False
            raise UserError(
                f"After {hours:g} hours, some source still has nothing for {day}. Check the job that "
                "exports it, and the paths under [sources]. When the file has come, clear this task."
            )

    @task
    def ingest(logical_date: datetime | None = None) -> list[list[str]]:
        """Calls `interest_tasks.ingest.ingest.ingest`."""
        from interest_tasks import pipeline
        from interest_tasks.ingest import ingest
        from interest_tasks.operations.daily import first_day
        from interest_tasks.sessions import refresh

        with wiring.workspace() as ws:
            first, last = (wiring.day(wiring.params()[name]) for name in ("first_day", "last_day"))
            if logical_date and wiring.run_type() == "backfill":
                first = last = logical_date.date()
            elif logical_date and wiring.run_type() == "scheduled":
                last = logical_date.date()
                first = first_day(ws, last)
            with pipeline.following_links(ws):
                days = ingest.ingest(ws, first, last)
            if not days:
                raise UserError(
                    f"No file holds a row from {first or 'the start'} to {last or 'the end'}. "
                    "Check the dates, and the paths under [sources]."
                )
            return log_tasks.batches(refresh.stale_days(ws))

    @task(outlets=[wiring.LOG], trigger_rule="none_failed")
    def announce_days() -> None:
        """Starts `assign_interests`."""
        from interest_tasks.sessions.refresh import refresh_sessions

        with wiring.workspace() as ws:
            refresh_sessions(ws)  # Of two runs on neighbouring days, the one that read less may write last.
        if wiring.run_type() == "backfill":
            raise AirflowSkipException("A backfill publishes nothing.")

    log_tasks.after_ingest(wait_for_files() >> ingest()) >> announce_days()
