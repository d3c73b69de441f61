"""The `[audiences]` section."""

from typing import Literal

from pydantic import Field

from interest_tasks.settings.section import Section

Format = Literal["csv", "parquet", "jsonl"]


class Audiences(Section):
    export_to: str | None = None
    """The folder or URL that saved audiences are exported to. It must be outside the workspace.
    A relative path starts from the workspace, as in `../exports`."""
    export_connection: str | None = None
    """The Airflow Connection that logs in to the object store that exports go to."""
    export_format: Format = "csv"
    """`csv`, `parquet` or `jsonl`."""
    min_size: int = Field(100, ge=1)
    """A smaller audience is not exported, and one that falls under this is withdrawn."""
