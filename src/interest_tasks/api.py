"""The Python API: the functions that the Audiences page and the commands call, under their public names."""

# ruff: noqa: F401

import pyarrow as pa

from interest_tasks import views
from interest_tasks.audiences.browse.estimates import estimate
from interest_tasks.audiences.browse.explanations import explain
from interest_tasks.audiences.browse.listings import details as label_details
from interest_tasks.audiences.browse.listings import labels
from interest_tasks.audiences.curation import Change, preview
from interest_tasks.audiences.define.definitions import save
from interest_tasks.audiences.define.lookalikes import lookalike
from interest_tasks.audiences.define.saved import audiences as saved_audiences
from interest_tasks.audiences.define.saved import delete as delete_saved
from interest_tasks.audiences.define.saved import read as read_saved
from interest_tasks.audiences.define.saved import rename as rename_saved
from interest_tasks.audiences.define.saved import send_to
from interest_tasks.audiences.export.exports import export_saved
from interest_tasks.audiences.export.members import members
from interest_tasks.clicks.ads.ranker import rank_ads
from interest_tasks.clicks.live import click_probability
from interest_tasks.errors import UserError
from interest_tasks.pipeline import curate
from interest_tasks.serve.segments import segments
from interest_tasks.storage.workspace import Workspace


def sql(ws: Workspace, statement: str) -> pa.Table:
    """The rows of one SELECT over the workspace's views."""
    with views.select(ws, statement) as rows:
        return rows.to_arrow_table()
