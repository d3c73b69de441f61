"""Commands: `saved list`, `show`, `rename`, `delete`, `undo` and `send`."""

from typing import Annotated

import typer

from interest_tasks.cli import exports
from interest_tasks.cli.estimates import Campaign, End, Start, print_estimate
from interest_tasks.cli.impacts import DryRun, Force, goes_ahead
from interest_tasks.cli.options import SetOption, WorkspaceOption, open_workspace, print_table

app = typer.Typer(
    help="List, show, export, rename, delete and restore saved audiences.", no_args_is_help=True
)
app.add_typer(exports.app)

Name = Annotated[str, typer.Argument(help="A saved audience's name or segment id.")]


@app.command("list")
def list_saved(workspace: WorkspaceOption, overrides: SetOption = None) -> None:
    """List the saved audiences, what is live of each, and what the next export changes."""
    from interest_tasks.audiences.browse import overview

    ws = open_workspace(workspace, overrides)
    leaving = [entry for entry in overview.deleted(ws) if entry.exports]
    rows: list[list] = [
        [
            e.audience.segment_id,
            e.audience.name,
            "deleted" if e in leaving else e.definition,
            e.users,
            *cells,
        ]
        for e in (*overview.entries(ws), *leaving)
        for cells in exports.states(e)
    ]
    if rows:
        print_table(["segment id", "name", "definition", "users", *exports.STATE], rows)
    else:
        print('No audience is saved yet. Save one with: interest-tasks audience "EXPRESSION" --save NAME')


@app.command()
def show(
    name: Name,
    workspace: WorkspaceOption,
    campaign: Campaign = None,
    start: Start = None,
    end: End = None,
    export: exports.Export = None,
    control: Annotated[bool, typer.Option("--control", help="Export the control group instead.")] = False,
    overrides: SetOption = None,
) -> None:
    """Show a saved audience's definition, size, verdict and forecast, and what is live of it."""
    from interest_tasks.audiences.browse import overview
    from interest_tasks.audiences.define import saved

    ws = open_workspace(workspace, overrides)
    if control and not export:
        raise typer.BadParameter("the control group is written to a file: add --export FILE.")
    found = saved.read(ws, name)
    print_estimate(ws, found, campaign, start, end)
    print_table(exports.STATE, exports.states(overview.entry(ws, found)))
    exports.write_members(ws, found, export, control)


@app.command()
def rename(name: Name, new_name: str, workspace: WorkspaceOption, overrides: SetOption = None) -> None:
    """Give a saved audience a new name. It keeps its segment id, its members and its control group."""
    from interest_tasks.audiences.define import saved

    audience = saved.rename(open_workspace(workspace, overrides), name, new_name)
    print(f"Renamed. Its segment id is still {audience.segment_id}.")


@app.command()
def delete(
    name: Name, workspace: WorkspaceOption, dry_run: DryRun = False, overrides: SetOption = None
) -> None:
    """Delete a saved audience."""
    from interest_tasks.audiences.define import saved

    ws = open_workspace(workspace, overrides)
    audience = saved.read(ws, name)
    if goes_ahead(ws, audience, None, dry_run, force=True):
        saved.delete(ws, audience)
        print("Deleted. The next export sends a removal for each of its members. `saved undo` restores it.")


@app.command()
def undo(
    name: Name,
    workspace: WorkspaceOption,
    dry_run: DryRun = False,
    force: Force = False,
    overrides: SetOption = None,
) -> None:
    """Put a saved audience back as it was before it was last saved, renamed or deleted."""
    from interest_tasks.audiences.define import saved

    ws = open_workspace(workspace, overrides)
    segment_id, now, earlier = saved.undoable(ws, name)
    if goes_ahead(ws, now, earlier, dry_run, force):
        saved.undo(ws, segment_id, over=now)
        print("Undone. What is live does not change until the next export.")


@app.command()
def send(
    name: Name,
    workspace: WorkspaceOption,
    to: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME[=ID]", help="A destination, and its segment id there. Repeat it."),
    ] = None,
    nowhere: Annotated[bool, typer.Option("--nowhere", help="Take it off every destination.")] = False,
    dry_run: DryRun = False,
    overrides: SetOption = None,
) -> None:
    """Choose all the destinations of a saved audience. It is emptied at any other."""
    from dataclasses import replace

    from interest_tasks.audiences.define import choices, saved

    if bool(to) == nowhere:
        raise typer.BadParameter("give either --to or --nowhere.")
    ws = open_workspace(workspace, overrides)
    audience = saved.read(ws, name)
    chosen = replace(audience, destinations=choices.parse(to or []))
    if goes_ahead(ws, audience, chosen, dry_run, force=True):
        saved.write(ws, chosen, over=audience)
        print("Saved. What is live does not change until the next export.")
