"""What a workspace has published, in a form that can be compared."""

from interest_tasks import views
from interest_tasks.storage import database


def tables(ws, *names):
    with database.connect(ws) as con:
        views.attach(ws, con)
        found = {name: con.table(name).order("ALL").fetchall() for name in names}
    assert all(found.values())
    return found


def published(ws):
    return tables(ws, "labels", "profiles", "label_evaluation")
