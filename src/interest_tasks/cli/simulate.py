"""Commands: simulate."""

import shlex
from dataclasses import replace
from datetime import date
from typing import Annotated, Any, Literal

import typer

from interest_tasks.cli.options import date_option
from interest_tasks.simulate.scenario import SCENARIOS

app = typer.Typer()


@app.command()
def simulate(
    folder: Annotated[str, typer.Argument(help="An empty folder or URL.")],
    scenario: Annotated[
        Literal["demo", "small", "shop", "awkward", "benchmark", "scale"],
        typer.Option(help="Where to start from. The options below change it."),
    ] = "demo",
    searches: Annotated[int | None, typer.Option(help="Searches by people.")] = None,
    events: Annotated[
        int | None,
        typer.Option(help="Add about this many views, carts and purchases, with items and identities."),
    ] = None,
    users: Annotated[int | None, typer.Option(help="User ids.")] = None,
    days: Annotated[int | None, typer.Option(help="The log's length.")] = None,
    start: Annotated[date | None, date_option("--start", "The log's first day.")] = None,
    vocabulary: Annotated[int | None, typer.Option(help="Rare words.")] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same log.")] = 0,
    lift: Annotated[bool, typer.Option(help="Whether clicks and purchases depend on interests.")] = True,
    format: Annotated[Literal["csv", "parquet"], typer.Option(help="The files' format.")] = "csv",
    daily: Annotated[bool, typer.Option("--daily", help="Write one file a day.")] = False,
) -> None:
    """Write a made-up search and ad log, with the truth about its users."""
    from interest_tasks.simulate import logs

    sizes = {
        "searches": searches,
        "events": events,
        "users": users,
        "days": days,
        "start": start,
        "vocabulary": vocabulary,
    }
    given: dict[str, Any] = {name: value for name, value in sizes.items() if value is not None}
    chosen = replace(
        SCENARIOS[scenario], seed=seed, clicks_follow_interests=lift, purchases_follow_interests=lift, **given
    )
    sources = logs.simulate(folder, chosen, format=format, daily=daily)
    options = " ".join(f"--{name} {shlex.quote(path)}" for name, path in sources.items())
    typer.echo(f"To use it: interest-tasks init WORKSPACE {options}")
