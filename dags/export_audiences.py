"""Export the saved audiences now, from the current publication.

The Audiences page triggers this. `assign_interests` does the same after each publication. Audiences go to
`audiences.export_to`, whole and as numbered additions and removals.

### If it fails

Its log names each audience that could not be exported, and why. The others went out. Mend the audience on
the Audiences page, and trigger this again.
"""

# Airflow reads only the files that hold its name, as this line does.
from interest_tasks.runtime import wiring

with wiring.define("export_audiences", __doc__, schedule=None) as dag:
    wiring.stage("audiences.export.exports.export_saved")()
