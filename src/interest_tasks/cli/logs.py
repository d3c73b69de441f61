"""Commands: init and ingest."""

import shlex
from datetime import date
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from interest_tasks.cli.options import SetOption, WorkspaceOption, date_option, open_workspace, print_table
from interest_tasks.errors import UserError
from interest_tasks.ingest.sources import KINDS

if TYPE_CHECKING:
    from interest_tasks.ingest.init import Preview

app = typer.Typer()


def _files(text: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="GLOB", help=text, show_default=False)


@app.command(context_settings={"allow_extra_args": True})
def init(
    context: typer.Context,
    workspace: Annotated[str, typer.Argument(help="The folder or URL to make a workspace of.")],
    searches: Annotated[
        list[str],
        _files(
            "Search logs: a file, folder, glob or URL, optionally with {date}; a Delta table; or postgresql://."
        ),
    ],
    impressions: Annotated[list[str] | None, _files("Logs of the ads shown.")] = None,
    clicks: Annotated[
        list[str] | None, _files("Logs of the ads clicked, if the impressions do not say.")
    ] = None,
    events: Annotated[list[str] | None, _files("Logs of what people view, cart and buy.")] = None,
    items: Annotated[list[str] | None, _files("Each product's or page's title and category.")] = None,
    identities: Annotated[list[str] | None, _files("Which devices and cookies are one person.")] = None,
    ads: Annotated[list[str] | None, _files("Each ad's keywords.")] = None,
    categories: Annotated[list[str] | None, _files("Each ad domain's categories.")] = None,
    taxonomy: Annotated[
        list[str] | None, _files("Categories to offer as labels, such as the IAB's or your own.")
    ] = None,
    preset: Annotated[
        Literal["ubi", "ga4", "snowplow", "segment"] | None, typer.Option(help="The logs' export format.")
    ] = None,
    overrides: SetOption = None,
) -> None:
    """Make a workspace for your log files, and show how they are read."""
    from interest_tasks.ingest import init
    from interest_tasks.settings import FILE

    paths = {name: context.params[name] for name in KINDS}
    if context.args or any(len(given or ()) > 1 for given in paths.values()):
        raise UserError("Each source takes one path. For several files, give a folder or a glob in quotes.")
    ws, previews = init.init(
        workspace, {name: given[0] for name, given in paths.items() if given}, preset, overrides or []
    )
    for preview in previews:
        _show(preview)
    shown = ws.settings.sources.impressions
    if (
        shown
        and not (ws.settings.sources.clicks or shown.select)
        and not any("clicked" in preview.columns for preview in previews)
    ):
        print(
            "No column says which ads were clicked. Set sources.impressions.columns.clicked or sources.clicks.path."
        )
    print(f"Wrote {ws.location}/{FILE}. Next: interest-tasks run -w {shlex.quote(workspace)}")


def _show(preview: "Preview") -> None:
    found = "a table" if preview.files is None else f"{preview.files:,} file(s)"
    print(f"{preview.source}: {found}" + ("" if preview.rows else ", with no rows yet"))
    if preview.why_no_rows:
        print(f"  {preview.why_no_rows}")
    titles = {}
    for field in next(iter(preview.rows), ()):
        if any(row[field] is not None for row in preview.rows):
            origin = " + ".join(preview.columns.get(field, [field]))
            titles[field] = ("ts (UTC)" if field == "ts" else field) + (
                f" ← {origin}" if origin != field else ""
            )
    if titles:
        print_table(list(titles.values()), [[row[field] for field in titles] for row in preview.rows])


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
    from interest_tasks import pipeline
    from interest_tasks.ingest import drops
    from interest_tasks.sessions.refresh import refresh, refresh_sessions

    ws = open_workspace(workspace, overrides)
    if restore:
        drops.restore(ws, restore)
    if drop:
        rows = drops.drop(ws, drop)
        refresh_sessions(ws)
        print(f"Dropped {drop}, which took out {rows:,} row(s). Audiences lose them at the next run.")
    else:
        with pipeline.following_links(ws):
            refresh(ws, first, last)
