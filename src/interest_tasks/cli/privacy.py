"""Commands: privacy."""

import typer

app = typer.Typer()
