"""The `interest-tasks` command. Commands import their stages when called, so that `--help` is quick."""

import io
import logging
import os
import sys

import typer

from interest_tasks.cli import (
    audiences,
    clicks,
    experiments,
    interests,
    labels,
    logs,
    operations,
    privacy,
    runtime,
    saved,
    serve,
    simulate,
    why,
)
from interest_tasks.errors import UserError

app = typer.Typer(
    help="Search logs in, named and evaluated ad audiences out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group in (logs, interests, audiences, why):
    app.add_typer(group.app)
app.add_typer(labels.app, name="labels")
app.add_typer(saved.app, name="saved")
for group in (experiments, clicks, operations, privacy, simulate, runtime, serve):
    app.add_typer(group.app)


def main() -> None:
    _allow_any_text()
    log = logging.getLogger("interest_tasks")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    if any("\ud800" <= letter <= "\udfff" for letter in "".join(sys.argv)):
        sys.exit("Error: an argument is not UTF-8 text. Set the terminal to UTF-8.")
    try:
        app(prog_name="interest-tasks")
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")


def _allow_any_text() -> None:
    if sys.getfilesystemencoding() == "ascii":
        # Python settles how it reads arguments and file names as it starts, so it must start again.
        # The variable is for the processes that we start in turn.
        command = [sys.executable, "-X", "utf8", *sys.orig_argv[1:]]
        os.execve(sys.executable, command, os.environ | {"PYTHONUTF8": "1"})
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For a terminal that lacks some letters.
