"""Apply the current model to the log up to its latest day, publish the audiences and export the saved ones.

It starts by itself when `ingest_logs` has loaded a day or `build_interests` has put a version live. Events that
come during a run are gathered into one further run. With no model yet, it is skipped.

### If it fails

- **publish**: if the gate stopped it, its message names the days or sizes at fault, and the last publication
  stays live. Correct the files and run `ingest_logs`, or trigger this DAG with **Force**.
- **export_saved**: the audiences are published, and all saved ones were exported but those that its log
  names. Mend them on the Audiences page, then trigger `export_audiences`.
"""

from airflow.sdk import AssetTriggeredTimetable, chain, task
from airflow.sdk.exceptions import AirflowSkipException

from interest_tasks import pipeline
from interest_tasks.runtime import wiring

with wiring.define(
    "assign_interests",
    __doc__,
    schedule=AssetTriggeredTimetable(wiring.LOG | wiring.MODEL, batch_asset_events=True),
    params={"force": wiring.FORCE},
) as dag:

    @task
    def plan() -> list[int]:
        """Calls `interest_tasks.pipeline.plan_assignment`, which pins what the later tasks read."""
        from interest_tasks.storage import pointers

        with wiring.workspace() as ws:
            if pointers.model(ws) is None:
                raise AirflowSkipException("There is no model yet. Trigger build_interests.")
            return wiring.announce(pipeline.plan_assignment(ws))

    @task
    def publish(plan: str) -> None:
        """Calls `interest_tasks.operations.release.publish`. If it publishes nothing, nothing is exported."""
        from interest_tasks.operations import release

        with wiring.workspace() as ws:
            if not release.publish(ws, plan, wiring.params()["force"]):
                raise AirflowSkipException("A newer version or a newer log came first.")

    planned = plan()
    chain(
        *wiring.tasks(pipeline.APPLY, planned),
        publish(wiring.name_of(planned)),
        wiring.as_task(pipeline.EXPORT)(),
    )
