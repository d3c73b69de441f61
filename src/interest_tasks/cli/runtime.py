"""Commands: runtime."""

import typer

app = typer.Typer()
