"""Export the saved audiences now, from the current publication.

The Audiences page triggers this. `assign_interests` does the same after each publication. Each audience goes to
the destinations that were chosen for it, and is emptied wherever it no longer goes.

### If it fails

Its log names each audience and destination that could not be exported, and why. All else went out. Mend the
audience on the Audiences page, or the destination's server or Connection, and trigger this again.
"""

from airflow.sdk import Param, task

from interest_tasks import pipeline
from interest_tasks.runtime import wiring

ONLY = Param(
    None,
    type=["null", "array"],
    items={"type": "string"},
    title="Destinations",
    description="Bring only these up to date, one name a line. Empty: all.",
)

with wiring.define("export_audiences", __doc__, schedule=None, params={"destinations": ONLY}) as dag:

    @task
    def export_saved() -> None:
        """Calls `interest_tasks.audiences.export.exports.export_saved`."""
        with wiring.workspace() as ws:
            pipeline.EXPORT(ws, wiring.params()["destinations"] or ())

    export_saved()
