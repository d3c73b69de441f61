"""Erase users on request, and expire old days.

Each day it deletes the days older than `privacy.retention_days`. To erase users, give their ids in either
place, and trigger it:

- a file that the workers can read, named in the form;
- the Airflow variable `forget_users_secret` (Admin, Variables), which is deleted once they are erased.

Give one id a line, or CSV, JSON Lines or Parquet with a `user_id`, `person_id` or `email` column. Any of a
person's ids reaches them all. The run's note then says how many matched. If no one did, the run still
succeeds, since people may opt out before their first search.

The form takes no ids, because Airflow keeps a run's form for ever and shows it to every viewer.

A run from the form only counts what it would erase, until you turn **Dry run** off. Erasure cannot be undone,
and later files do not bring the users back.

### If it fails

Clear the task. Erasure is safe to repeat, and is complete only once the task has succeeded.
"""

from airflow.sdk import Param, Variable, get_current_context, task
from airflow.sdk.exceptions import AirflowSkipException

from interest_tasks.errors import UserError
from interest_tasks.runtime import wiring

# Airflow masks the value of a variable whose name holds "secret".
VARIABLE = "forget_users_secret"

with wiring.define(
    "forget_users",
    __doc__,
    schedule=wiring.cron("retention_schedule", "0 2 * * *"),
    params={
        "ids_file": Param(
            None,
            type=["null", "string"],
            title="File of user ids",
            description=f"A path or URL: one id a line, or a user_id column. Empty: the variable {VARIABLE}.",
        ),
        "dry_run": Param(True, type="boolean", title="Dry run", description="Count, but delete nothing."),
    },
) as dag:

    @task
    def erase() -> None:
        """Calls `interest_tasks.operations.privacy.erasure.erase`."""
        from interest_tasks.ingest import id_lists
        from interest_tasks.operations.privacy import erasure

        if wiring.run_type() in ("scheduled", "backfill"):
            return
        params = wiring.params()
        pasted = None if params["ids_file"] else Variable.get(VARIABLE, None)
        with wiring.workspace() as ws:
            if params["ids_file"]:
                user_ids = id_lists.read_ids(params["ids_file"], ws)
            elif pasted:
                user_ids = id_lists.parse_ids(pasted, f"the variable {VARIABLE}", ws)
            else:
                raise UserError(f"Name a file of user ids in the form, or put the ids in {VARIABLE}.")
            counts = erasure.erase(ws, user_ids, params["dry_run"])
        get_current_context()["ti"].update_dagrun_note(counts.summary(params["dry_run"]))
        # Ids that were added meanwhile wait for the next run.
        if pasted and not params["dry_run"] and Variable.get(VARIABLE, None) == pasted:
            Variable.delete(VARIABLE)

    @task
    def expire() -> None:
        """Calls `interest_tasks.operations.privacy.retention.expire`."""
        from interest_tasks.operations.privacy import retention

        if wiring.run_type() != "scheduled" and wiring.params()["dry_run"]:
            raise AirflowSkipException("This is a dry run.")
        with wiring.workspace() as ws:
            retention.expire(ws)

    erase() >> expire()
