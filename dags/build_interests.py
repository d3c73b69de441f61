"""Learn labels and a classifier from the log, judge them on its last days, and make them current.

The model learns from the history before the held-out window. The last task, **evaluate**, measures coverage
and click probability on that window, and writes the report, which this run's **Audiences** tab shows. The
version then goes live if it passes the gate and, with `operations.approval` on, a person approves its new and
vanished labels. `assign_interests` then publishes its audiences.

These builds are kept with their report, but do not go live and start no assignment. The log of **evaluate**
ends by saying which it was.

- One for a past date: **Until**, or a backfill. To repeat a backfill's weeks, choose **All Runs**.
- A one-off by another **Method** than the live one, unless you turn on **Force**.
- Any build while a rollback holds.

Finished stages are not done twice, so any task is safe to clear.

### If it fails

- **plan** or **labels**: the log is too short or too small. The task's log says what it lacks.
- **evaluate**: if the gate stopped the build, its message names the days or sizes at fault. Correct the
  files and trigger a new run, or trigger it with **Force**. If the labels were rejected, or no one answered
  in time, clear the task to be asked again.

In each case the current version stays. `interest-tasks rollback` goes back from one that should not be live.
"""

import logging
from datetime import datetime, timedelta

from airflow.sdk import AssetAlias, Param, chain, get_current_context, task

from interest_tasks import pipeline
from interest_tasks.runtime import log_tasks, wiring

log = logging.getLogger(__name__)

# An asset as the outlet would start assign_interests after every build. An alias lets the task decide.
IF_LIVE = AssetAlias("interest_tasks_model_if_live")

with wiring.define(
    "build_interests",
    __doc__,
    schedule=wiring.cron("build_schedule", "0 3 * * MON"),
    params={
        "until": wiring.day_param("Until", "Build as of this past log date. Empty: the latest day."),
        "holdout_days": wiring.HOLDOUT_DAYS,
        "method": Param(
            "setting",
            type="string",
            enum=["setting", "default", "paper"],
            values_display={"setting": "The workspace's setting", "default": "Default", "paper": "Paper"},
            title="Method",
            description="Paper is Fuxman et al. as printed, for comparison. Another method than the live one "
            "stays aside unless forced.",
        ),
        "relabel": Param(
            False,
            type="boolean",
            title="Only apply label edits",
            description="Keep the current version's days and themes, and ignore the fields above. Quick.",
        ),
        "force": wiring.FORCE,
    },
) as dag:

    @task
    def ingest() -> list[list[str]]:
        """Calls `interest_tasks.ingest.ingest.ingest` for all files that are new or have changed."""
        from interest_tasks.ingest import ingest
        from interest_tasks.sessions import refresh

        with wiring.workspace() as ws:
            if not wiring.params()["relabel"]:
                ingest.ingest(ws)
            return log_tasks.batches(refresh.stale_days(ws))

    @task(trigger_rule="none_failed")
    def plan(logical_date: datetime | None = None) -> list[int]:
        """Calls `interest_tasks.pipeline.plan_build`, which pins what the later tasks read."""
        params = wiring.params()
        until = wiring.day(params["until"])
        if logical_date and wiring.run_type() == "backfill":
            until = logical_date.date() - timedelta(1)
        method = None if params["method"] == "setting" else params["method"]
        with wiring.workspace(holdout_days=params["holdout_days"], method=method) as ws:
            return wiring.announce(pipeline.plan_build(ws, until, params["relabel"]))

    @task(outlets=[IF_LIVE])
    def evaluate(plan: str) -> None:
        """Calls `interest_tasks.pipeline.evaluate_build`, which judges the model and may put it live."""
        from interest_tasks.runtime.approval import review

        with wiring.workspace() as ws:
            outcome = pipeline.evaluate_build(ws, plan, wiring.params()["force"], approve=review)
        log.info("%s", outcome)
        if outcome.is_live:
            get_current_context()["outlet_events"][IF_LIVE].add(wiring.MODEL)

    planned = log_tasks.after_ingest(ingest()) >> plan()
    chain(*wiring.tasks(pipeline.LEARN, planned), evaluate(wiring.name_of(planned)))
