"""The command that answers over HTTP."""

from typing import Annotated

import typer

from interest_tasks.cli.options import SetOption, WorkspaceOption

app = typer.Typer()


@app.command()
def serve(
    workspace: WorkspaceOption,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8090,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Put TLS in front of any other.")
    ] = "127.0.0.1",
    overrides: SetOption = None,
) -> None:
    """Answer over HTTP with a user's segments and ranked ads. Set INTEREST_TASKS_SERVE_TOKEN first."""
    from interest_tasks.serve.guard import read_token

    token = read_token()
    from interest_tasks.serve import app
    from interest_tasks.serve.live import Live

    app.run(app.create(Live(workspace, overrides or []), token), host, port)
