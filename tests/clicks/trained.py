"""How the `trained` workspace was made, and reading its views."""

from interest_tasks.clicks import plan, views
from interest_tasks.storage import database

MODELS = list(plan.DEFAULT_MODELS)
INTERESTS = "clicks.interests=true"


def view(ws, name):
    with database.connect(ws) as con:
        views.attach(ws, con)
        return con.sql(f"FROM {name} ORDER BY ALL").df()
