"""Commands: audiences."""

import typer

app = typer.Typer()
