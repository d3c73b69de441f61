"""Commands that run the embedded Airflow: demo and ui."""

import shlex
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from interest_tasks.cli.interests import print_result
from interest_tasks.cli.options import WorkspaceOption, open_workspace
from interest_tasks.errors import UserError

if TYPE_CHECKING:
    from interest_tasks.storage.workspace import Workspace

app = typer.Typer()

DEMO_FOLDER = Path("demo")
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@app.command()
def demo(folder: Annotated[Path, typer.Argument(help="Where its files go.")] = DEMO_FOLDER) -> None:
    """Simulate a log, run the DAGs on it in an embedded Airflow, and print the top audiences."""
    from interest_tasks.runtime import demo, launcher
    from interest_tasks.runtime.home import Home

    ws = demo.prepare(folder)
    _stop_on_signals()
    with launcher.running(Home.of(ws), launcher.free_port()) as airflow:
        demo.run(airflow)
    _print_results(ws)
    elsewhere = "" if folder == DEMO_FOLDER else f" -w {shlex.quote(ws.location)}"
    print(f"\nSee the runs and the Audiences page with: interest-tasks ui{elsewhere}")


@app.command()
def ui(
    workspace: WorkspaceOption = "",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 8080,
) -> None:
    """Start Airflow with the DAGs and the Audiences page. With no workspace, on the demo's."""
    from interest_tasks.runtime import demo, launcher
    from interest_tasks.runtime.home import Home
    from interest_tasks.storage import pointers

    ws = open_workspace(workspace, None) if workspace else demo.prepare(DEMO_FOLDER)
    home = Home.of(ws)
    _stop_on_signals()
    with suppress(KeyboardInterrupt), launcher.running(home, port) as airflow:
        airflow.start(launcher.TRIGGERER)
        print(f"Airflow:    {airflow.url}\nAudiences:  {airflow.url}/plugin/audiences")
        if sys.stdout.isatty():  # Never into a file or a pipe, which others may read.
            print(f"Log in as:  admin, with the password {home.passwords()['admin']}")
        print(f"Passwords:  {home.passwords_file}\nPress Ctrl-C to stop.", flush=True)
        if not workspace and pointers.publication(ws) is None:
            try:
                demo.run(airflow)
            except UserError as error:
                print(error, flush=True)  # Airflow stays up, to show what happened.
        while True:
            airflow.pause()


def _print_results(ws: "Workspace") -> None:
    from interest_tasks.audiences.export import files
    from interest_tasks.clicks import views
    from interest_tasks.evaluation.artifacts import EVALUATION
    from interest_tasks.storage import pointers

    version = pointers.require_version(ws)
    print_result(ws, version)
    print(f"Report: {ws.url(ws.require(EVALUATION.at(version)), 'report.html')}")
    if clicks := views.latest(ws):
        print(f"Click report: {ws.url(clicks, 'report.html')}")
    print(f"Exports: {files.destination(ws).location}")


def _stop_on_signals() -> None:
    def interrupt(*_: object) -> None:
        # A second Ctrl-C must not cut the shutdown short and leave processes behind.
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in _STOP_SIGNALS:
        signal.signal(number, interrupt)
