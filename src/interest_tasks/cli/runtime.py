"""Commands that run the embedded Airflow."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from interest_tasks.cli.options import WorkspaceOption, open_workspace

app = typer.Typer()

DEMO = Path("demo")


@app.command()
def ui(
    workspace: WorkspaceOption = "",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 8080,
) -> None:
    """Start Airflow with the DAGs and the Audiences page. With no workspace, show the demo's."""
    from interest_tasks.runtime import launcher
    from interest_tasks.runtime.home import Home

    home = Home.of(open_workspace(workspace, None))
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, _interrupt_once)
    print("Starting Airflow...", flush=True)
    with suppress(KeyboardInterrupt), launcher.running(home, port) as airflow:
        print(f"Airflow:   {airflow.url}\nAudiences: {airflow.url}/plugin/audiences")
        print(f"Log in as admin, operator, seller or viewer. The passwords are in {home.passwords_file}")
        print("Press Ctrl-C to stop.", flush=True)
        airflow.watch()


def _interrupt_once(*_: object) -> None:
    """A second Ctrl-C must not cut the shutdown short and leave processes behind."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt
