"""The `interest-tasks` command. Commands import their stages when called, so that `--help` is quick."""

import logging
import sys

import typer

from interest_tasks.cli import audiences, clicks, interests, logs, operations, privacy, runtime, simulate
from interest_tasks.errors import UserError

app = typer.Typer(
    help="Search logs in, named and evaluated ad audiences out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group in (logs, interests, audiences, clicks, operations, privacy, simulate, runtime):
    app.add_typer(group.app)


def main() -> None:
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
