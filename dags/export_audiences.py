"""Export the saved audiences now, from the current publication.

The Audiences page triggers this. `assign_interests` does the same after each publication. Audiences go to
`audiences.export_to`, whole and as numbered additions and removals.

### If it fails

Its log names each audience that could not be exported, and why. The others went out. Mend the audience on
the Audiences page, and trigger this again.
"""

# Keep this comment: DAG discovery skips any file that lacks the word "airflow".
from interest_tasks import pipeline
from interest_tasks.runtime import wiring

with wiring.define("export_audiences", __doc__, schedule=None) as dag:
    wiring.as_task(pipeline.EXPORT)()
