"""The Python API: the functions that the Audiences page and the commands call, under their public names."""

# ruff: noqa: F401

import pyarrow as pa

from interest_tasks import views
from interest_tasks.audiences.catalogue import details as label_details
from interest_tasks.audiences.catalogue import labels
from interest_tasks.audiences.curation import Change, curate, preview
from interest_tasks.audiences.definitions import save
from interest_tasks.audiences.estimates import estimate
from interest_tasks.audiences.explanations import explain
from interest_tasks.audiences.exports import export_saved
from interest_tasks.audiences.lookalikes import lookalike
from interest_tasks.audiences.members import members
from interest_tasks.audiences.saved import audiences as saved_audiences
from interest_tasks.audiences.saved import delete as delete_saved
from interest_tasks.audiences.saved import read as read_saved
from interest_tasks.clicks.live import click_probability
from interest_tasks.errors import UserError
from interest_tasks.workspace import Workspace


def sql(ws: Workspace, statement: str) -> pa.Table:
    """The rows of one SELECT over the workspace's views."""
    with views.select(ws, statement) as rows:
        return rows.to_arrow_table()
