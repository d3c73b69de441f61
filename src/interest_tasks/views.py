"""The public views: what `interest-tasks sql` and the Python API can read."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial

import duckdb
import numpy as np
import pyarrow as pa
from duckdb.func import PythonUDFType

from interest_tasks.audiences.experiments import views as experiment_views
from interest_tasks.clicks import views as click_views
from interest_tasks.errors import UserError
from interest_tasks.evaluation import evaluate
from interest_tasks.interests.model import Model, read_held
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles import profile
from interest_tasks.interests.terms.vocabulary import Vocabulary
from interest_tasks.interests.themes import views as theme_views
from interest_tasks.sessions.views import attach_log_views
from interest_tasks.storage import database, pointers
from interest_tasks.storage.database import Connection
from interest_tasks.storage.workspace import Workspace

HELD_LABELS = pa.schema({"label": pa.string(), "users": pa.int64(), "reason": pa.string()})


def attach(ws: Workspace, con: Connection) -> None:
    """Create every view that the workspace has data for."""
    attach_log_views(ws, con)
    click_views.attach(ws, con)
    experiment_views.attach(ws, con)
    if pointer := pointers.model(ws):
        build = Plan.open(ws, pointer.version)
        published = pointers.publication(ws)
        _attach_pairs(ws, con, build)
        evaluate.attach(ws, con, build.version)
        _attach_profiles(ws, con, build, "backtest")
        latest = Plan.open(ws, published) if published else build
        _attach_profiles(ws, con, latest, "published")
        held = [asdict(one) for one in read_held(ws, latest.version)]
        con.from_arrow(pa.Table.from_pylist(held, HELD_LABELS)).create("held_labels")
        for view in ("labels", "themes", "affinities", "profiles"):
            con.table(f"published.{view}").create_view(view)
        for view in ("affinities", "profiles"):
            con.table(f"backtest.{view}").create_view(f"backtest_{view}")
        for view in ("active_users", "item_labels"):
            database.create_view(con, view, f"views/{view}")
        words = partial(_words, Model.open(ws, latest.version))
        con.create_function("words", words, ["VARCHAR"], "VARCHAR[]", type=PythonUDFType.ARROW)


@contextmanager
def select(ws: Workspace, statement: str) -> Iterator[duckdb.DuckDBPyRelation]:
    """The rows of a user's own query over the views."""
    with database.connect(ws) as con:
        attach(ws, con)
        try:
            kinds = [one.type for one in con.extract_statements(statement)]
            if kinds != [duckdb.StatementType.SELECT]:
                raise UserError("Give one SELECT. `SHOW TABLES` lists the views.")
            yield con.sql(statement)
        except duckdb.CatalogException as error:
            raise UserError(f"{error}\nA view appears once the command that fills it has run.") from None
        except duckdb.Error as error:
            raise UserError(str(error)) from None


def _words(model: Model, texts: pa.ChunkedArray) -> pa.Array:
    """The SQL function `words`: each text's words as the rule `searched` compares them."""
    from interest_tasks.interests.keywords import harmless_words  # Slow to import.

    rows, words = harmless_words(texts, model.language, model.sensitive_keys)
    return pa.ListArray.from_arrays(np.searchsorted(rows, np.arange(len(texts) + 1)).astype(np.int32), words)


def _attach_pairs(ws: Workspace, con: Connection, plan: Plan) -> None:
    vocabulary = Vocabulary(ws, plan)
    con.register("stored_pairs", vocabulary.pairs())
    con.register(
        "spellings", pa.table({"id": np.arange(len(vocabulary)), "spelling": vocabulary.table["spelling"]})
    )
    database.create_view(con, "term_pairs", "views/term_pairs")


def _attach_profiles(ws: Workspace, con: Connection, plan: Plan, schema: str) -> None:
    """One plan's views, in a schema of their own."""
    con.execute(f"CREATE SCHEMA {schema}; SET schema = '{schema}'")
    profile.attach(ws, con, plan)
    theme_views.attach(ws, con, plan)
    plan.log.attach_links(con)
    sizes = profile.sizes(ws, plan)
    rows = [
        {"label_id": label.label_id, "label": label.label, "users": sizes[label.label_id], "rank": rank}
        | asdict(label)
        for rank, label in enumerate(Model.open(ws, plan.version).labels, 1)
    ]
    # Where no label has a parent or a description, the values alone do not show those columns' types.
    typed = "* REPLACE (parent::VARCHAR AS parent, description::VARCHAR[] AS description)"
    con.from_arrow(pa.Table.from_pylist(rows).drop_columns("keys")).project(typed).create("labels")
    for view in ("themes", "affinities", "profiles"):
        database.create_view(con, view, f"views/{view}")
    con.execute("SET schema = 'main'")
