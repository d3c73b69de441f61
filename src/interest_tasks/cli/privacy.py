"""Commands: forget and expire."""

from typing import Annotated

import typer

from interest_tasks.cli.options import SetOption, WorkspaceOption, open_workspace

app = typer.Typer()


@app.command()
def forget(
    workspace: WorkspaceOption,
    user_ids: Annotated[
        list[str] | None,
        typer.Argument(metavar="USER_ID...", help="As in the log, or a person id or e-mail address."),
    ] = None,
    file: Annotated[
        str | None,
        typer.Option(help="A path or URL: one id a line, or a user_id, person_id or email column."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count, but change nothing.")] = False,
    overrides: SetOption = None,
) -> None:
    """Erase users for good, and keep them out of whatever is loaded later. Also serves for opt-outs."""
    from interest_tasks.ingest import id_lists
    from interest_tasks.operations.privacy import erasure

    ws = open_workspace(workspace, overrides)
    counts = erasure.erase(ws, [*(user_ids or []), *(id_lists.read_ids(file, ws) if file else [])], dry_run)
    typer.secho(counts.summary(dry_run), fg=None if counts.found or counts.already else "yellow")


@app.command()
def expire(workspace: WorkspaceOption, overrides: SetOption = None) -> None:
    """Delete the days older than privacy.retention_days."""
    from interest_tasks.operations.privacy import retention

    ws = open_workspace(workspace, overrides)
    if ws.settings.privacy.retention_days is None:
        typer.echo("Every day is kept, because privacy.retention_days is not set.")
    retention.expire(ws)
