"""Commands: status and rollback."""

from typing import TYPE_CHECKING, Annotated

import typer

from interest_tasks.cli.options import SetOption, WorkspaceOption, open_workspace, print_table
from interest_tasks.errors import UserError

if TYPE_CHECKING:
    from interest_tasks.storage.pointers import Kind
    from interest_tasks.storage.workspace import Workspace

app = typer.Typer()

ToOption = Annotated[str | None, typer.Option(metavar="VERSION", help="By default, the one before.")]
ReleaseOption = Annotated[bool, typer.Option("--release", help="Let builds become current again.")]
_DAY_COLUMNS = [
    "day",
    "searches",
    "impressions",
    "clicks",
    "events",
    "rejected",
    "sessions",
    "robot_sessions",
    "stale",
]


@app.command()
def status(
    workspace: WorkspaceOption,
    days: Annotated[bool, typer.Option("--days", help="Also list each day's counts.")] = False,
    overrides: SetOption = None,
) -> None:
    """Show the days that are loaded, missing and stale, rejects, robots and the current versions."""
    from interest_tasks.operations.status import status
    from interest_tasks.sessions.day_counts import day_counts

    ws = open_workspace(workspace, overrides)
    for heading, text in status(ws).items():
        print(f"{heading + ':':21}{text}")
    if days:
        print_table(_DAY_COLUMNS, [[getattr(day, name) for name in _DAY_COLUMNS] for day in day_counts(ws)])


@app.command()
def rollback(
    workspace: WorkspaceOption,
    to: ToOption = None,
    release: ReleaseOption = False,
    publish: Annotated[bool, typer.Option(help="Publish here, or leave it to assign_interests.")] = True,
    overrides: SetOption = None,
) -> None:
    """Go back to an earlier version, and hold it until it is released."""
    from interest_tasks.storage.pointers import INTERESTS

    ws = open_workspace(workspace, overrides)
    roll_back(ws, INTERESTS, to, release)
    if publish and not release:
        from interest_tasks import pipeline

        pipeline.assign(ws)


def roll_back(ws: "Workspace", kind: "Kind", to: str | None, release: bool) -> None:
    """What `rollback` and `clicks rollback` share."""
    from interest_tasks.operations import versions

    if release and to:
        raise UserError("Give either --to or --release, not both.")
    if release:
        print(f"Released {versions.release_hold(ws, kind)}. The next build replaces it.")
    else:
        version = versions.rollback(ws, to, kind)
        print(f"{version} is current, and no build replaces it until `{kind.rollback_command} --release`.")
