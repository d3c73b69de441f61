"""Commands: clicks."""

import typer

app = typer.Typer()
