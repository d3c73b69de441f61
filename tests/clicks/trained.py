"""How the `trained` workspace was made, and helpers that store a model and read a view."""

from interest_tasks.clicks import model_files, plan, views
from interest_tasks.storage import database
from interest_tasks.storage.artifacts import Artifact, Facts

MODELS = list(plan.DEFAULT_MODELS)
INTERESTS = "clicks.interests=true"


def store(ws, fitted):
    return ws.commit(Artifact("model", Facts), 0, lambda folder: model_files.save(folder, fitted) or Facts())


def view(ws, name):
    with database.connect(ws) as con:
        views.attach(ws, con)
        return con.sql(f"FROM {name} ORDER BY ALL").df()
