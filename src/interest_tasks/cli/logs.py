"""Commands: init and ingest."""

from datetime import date
from typing import Annotated

import typer

from interest_tasks.cli.options import SetOption, WorkspaceOption, date_option, open_workspace

app = typer.Typer()


@app.command()
def init(
    workspace: str,
    searches: Annotated[str, typer.Option()],
    impressions: str | None = None,
    clicks: str | None = None,
    ads: str | None = None,
    categories: str | None = None,
) -> None:
    """Make a workspace for your log files."""
    from interest_tasks.logs import setup

    given = {
        "searches": searches,
        "impressions": impressions,
        "clicks": clicks,
        "ads": ads,
        "categories": categories,
    }
    setup.init(workspace, {name: path for name, path in given.items() if path})


@app.command()
def ingest(
    workspace: WorkspaceOption,
    first: Annotated[date | None, date_option("--from", "The first log date to load.")] = None,
    last: Annotated[date | None, date_option("--to", "The last log date to load.")] = None,
    overrides: SetOption = None,
) -> None:
    """Load new and changed files, and make their sessions."""
    from interest_tasks.logs.refresh import refresh

    refresh(open_workspace(workspace, overrides), first, last)
