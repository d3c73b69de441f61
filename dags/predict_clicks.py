"""Score the stored days with the live click models, and bring the counts and histories that rank ads up to date.

It starts by itself when `ingest_logs` has loaded a day. With no click model yet, it is skipped. The scores are
in the views `click_scores` and `ad_scores`.

### If it fails

- **predict**: if its log asks for retraining, trigger `train_click_model`.

Ads go on being ranked, with the counts of the last run that finished.
"""

from dataclasses import replace

from airflow.sdk import AssetTriggeredTimetable, task
from airflow.sdk.exceptions import AirflowSkipException

from interest_tasks.runtime import wiring

with wiring.define(
    "predict_clicks", __doc__, schedule=AssetTriggeredTimetable(wiring.LOG, batch_asset_events=True)
) as dag:

    @task
    def predict() -> None:
        """Calls `interest_tasks.clicks.predict.predict`."""
        from interest_tasks.storage import pointers

        with wiring.workspace() as ws:
            if pointers.model(ws, pointers.CLICKS) is None:
                raise AirflowSkipException("There is no click model yet. Trigger train_click_model.")
            from interest_tasks.clicks.predict import predict as score

            # It scores shards side by side on the whole machine. Limit it to this task's share.
            alone = {"memory_limit": ws.settings.task_memory, "concurrent_tasks": 1}
            score(replace(ws, settings=ws.settings.model_copy(update=alone)))

    predict()
