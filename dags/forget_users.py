"""Erase users on request, and expire old days.

Each day it deletes the days older than `privacy.retention_days`. To erase users, give their ids, one a line,
in either place, and trigger it:

- a file that the workers can read, named in the form;
- the Airflow variable `forget_users_secret` (Admin, Variables), which is deleted once they are erased.

The form takes no ids, because Airflow keeps a run's form for ever and shows it to every viewer.

A run from the form only counts what it would erase, until you turn **Dry run** off. Erasure cannot be undone,
and later files do not bring the users back.

### If it fails

Clear the task. Erasure is safe to repeat, and is complete only once the task has succeeded.
"""

from airflow.sdk import Param, task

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
            description=f"A path or URL, with one id a line. Empty: the variable {VARIABLE}.",
        ),
        "dry_run": Param(True, type="boolean", title="Dry run", description="Count, but delete nothing."),
    },
) as dag:

    @task
    def erase() -> None:
        """Calls `interest_tasks.privacy.erasure.erase`."""

    @task
    def expire() -> None:
        """Calls `interest_tasks.privacy.retention.expire`."""

    erase() >> expire()
