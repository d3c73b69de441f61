"""Commands: interests."""

import typer

app = typer.Typer()
