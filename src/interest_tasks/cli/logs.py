"""Commands: logs."""

import typer

app = typer.Typer()
