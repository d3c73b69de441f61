"""What a workspace has published, in a form that can be compared."""

from interest_tasks import database, views


def rows(ws, view):
    with database.connect(ws) as con:
        views.attach(ws, con)
        return con.table(view).order("ALL").fetchall()


def published(ws):
    found = {view: rows(ws, view) for view in ("labels", "profiles", "label_evaluation")}
    assert all(found.values())
    return found
