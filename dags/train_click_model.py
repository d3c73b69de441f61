"""Train the models that predict whether a search will draw an ad click, and which ad, and compare them.

The log is cut into training, validation and held-out windows, in that order of time. **evaluate** writes the
report, which this run's **Audiences** tab shows, and puts the models live if they pass the gate. By default
it trains the boosted model, the CRF and the two baselines; `all` is the whole study of Wang and Chen, and takes
much longer. A study without `boosted` is kept with its report, and goes live only with **Force**.

**count_ads** and **train_ads** make the model that ranks ads, whichever other models are chosen.

It reads the days that are already loaded. Without an ad log, a scheduled run is skipped.

### If it fails

- **choose_models**: a name is mistyped. Its log lists them all.
- **plan**: too few days have both searches and impressions.
- **context**: a window has no click to learn from. Load more days, or hold out fewer.
- **evaluate**: the gate found a broken day, or a model that is no better than guessing. Correct the files and
  trigger a new run, or trigger it with **Force**.

The live models stay in use. `interest-tasks clicks rollback` goes back from ones that should not be live.
Finished stages are not done twice, so any task is safe to clear.
"""

import logging
from typing import Any

from airflow.sdk import Param, chain, get_current_context, task
from airflow.sdk.exceptions import AirflowSkipException

from interest_tasks import pipeline
from interest_tasks.runtime import wiring

log = logging.getLogger(__name__)

with wiring.define(
    "train_click_model",
    __doc__,
    schedule=wiring.cron("clicks_schedule", "0 3 * * TUE"),
    params={
        "models": Param(
            "default",
            type="string",
            title="Models",
            description="default, all, or names with commas between them, such as: boosted, crf, svm_rbf",
        ),
        "holdout_days": wiring.HOLDOUT_DAYS,
        "force": wiring.FORCE,
    },
) as dag:

    @task
    def choose_models() -> list[str]:
        """Calls `interest_tasks.clicks.plan.model_names`."""
        from interest_tasks.clicks.plan import model_names

        with wiring.workspace() as ws:
            if wiring.run_type() == "scheduled" and not ws.settings.sources.impressions:
                raise AirflowSkipException("The workspace has no ad log.")
            return model_names(wiring.params()["models"])

    @task
    def plan() -> list[int]:
        """Calls `interest_tasks.pipeline.plan_clicks`, which pins what the later tasks read."""
        with wiring.workspace(holdout_days=wiring.params()["holdout_days"]) as ws:
            return wiring.announce(pipeline.plan_clicks(ws))

    @task
    def evaluate(plan: str, models: list[str]) -> None:
        """Calls `interest_tasks.pipeline.evaluate_clicks`, which judges the models and may put them live."""
        from interest_tasks.clicks.plan import Plan

        with wiring.workspace() as ws:
            # This run's Audiences tab finds the report by it, even if the gate stops the version.
            get_current_context()["ti"].xcom_push("version", Plan.open(ws, plan).version(models))
            log.info("%s", pipeline.evaluate_clicks(ws, plan, models, wiring.params()["force"]))

    models: Any = choose_models()
    planned = models >> plan()
    name = wiring.name_of(planned)
    train = wiring.as_task(pipeline.TRAIN_CLICKS, map_index_template="{{ task.op_kwargs.part }}")
    evaluated = evaluate(name, models)
    chain(*wiring.tasks(pipeline.CLICK_ADS, planned), evaluated)
    chain(
        *wiring.tasks(pipeline.CLICK_INPUTS + pipeline.CLICK_FEATURES, planned),
        train.partial(plan=name).expand(part=models),
        evaluated,
    )
