"""Commands: init and ingest."""

import shlex
from datetime import date
from typing import Annotated, Literal

import typer

from interest_tasks.cli.options import SetOption, WorkspaceOption, date_option, open_workspace, print_table

app = typer.Typer()


def _files(text: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="GLOB", help=text, show_default=False)


@app.command()
def init(
    workspace: Annotated[str, typer.Argument(help="The folder or URL to make a workspace of.")],
    searches: Annotated[str, _files("Search logs: a file, folder, glob or URL, optionally with {date}.")],
    impressions: Annotated[str | None, _files("Logs of the ads shown.")] = None,
    clicks: Annotated[str | None, _files("Logs of the ads clicked, if the impressions do not say.")] = None,
    ads: Annotated[str | None, _files("Each ad's keywords.")] = None,
    categories: Annotated[str | None, _files("Each ad domain's categories.")] = None,
    preset: Annotated[
        Literal["ubi", "ga4", "snowplow", "segment"] | None, typer.Option(help="The logs' export format.")
    ] = None,
    overrides: SetOption = None,
) -> None:
    """Make a workspace for your log files, and show how they are read."""
    from interest_tasks.logs import setup
    from interest_tasks.settings import FILE

    paths = {
        "searches": searches,
        "impressions": impressions,
        "clicks": clicks,
        "ads": ads,
        "categories": categories,
    }
    ws, previews = setup.init(
        workspace, {name: path for name, path in paths.items() if path}, preset, overrides or []
    )
    for preview in previews:
        print(f"{preview.source}: {preview.files:,} file(s)" + ("" if preview.rows else ", with no rows yet"))
        fields = [
            field
            for field in next(iter(preview.rows), ())
            if any(row[field] is not None for row in preview.rows)
        ]
        origins = {field: " + ".join(own) for field, own in preview.columns.items() if own != [field]}
        titles = ["ts (UTC)" if field == "ts" else field for field in fields]
        titles = [
            f"{title} ← {origins[field]}" if field in origins else title
            for field, title in zip(fields, titles, strict=True)
        ]
        if fields:
            print_table(titles, [[row[field] for field in fields] for row in preview.rows])
        if preview.source == "impressions" and not clicks and "clicked" not in preview.columns:
            print(
                "No column says which were clicked. "
                "Set sources.impressions.columns.clicked or sources.clicks.path.\n"
            )
    print(f"Wrote {ws.location}/{FILE}. Next: interest-tasks run -w {shlex.quote(workspace)}")


@app.command()
def ingest(
    workspace: WorkspaceOption,
    first: Annotated[date | None, date_option("--from", "The first log date to load.")] = None,
    last: Annotated[date | None, date_option("--to", "The last log date to load.")] = None,
    drop: Annotated[
        str | None, typer.Option(metavar="DATE|FILE", help="Take a day or a file out, until it is corrected.")
    ] = None,
    restore: Annotated[str | None, typer.Option(metavar="DATE|FILE", help="Undo a drop.")] = None,
    overrides: SetOption = None,
) -> None:
    """Load new and changed files, and make their sessions."""
    from interest_tasks.logs import ingest as stage
    from interest_tasks.logs.refresh import refresh, refresh_sessions

    ws = open_workspace(workspace, overrides)
    if restore:
        stage.restore(ws, restore)
    if drop:
        stage.drop(ws, drop)
        refresh_sessions(ws)
        print(f"Dropped {drop}. Audiences lose its rows at the next run.")
    else:
        refresh(ws, first, last)
