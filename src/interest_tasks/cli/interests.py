"""Commands that build, assign and read."""

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from interest_tasks.cli.options import (
    ForceOption,
    HoldoutOption,
    SetOption,
    WorkspaceOption,
    date_option,
    open_workspace,
    print_table,
)
from interest_tasks.cli.progress import progress

if TYPE_CHECKING:
    from interest_tasks.evaluation.artifacts import PooledSales
    from interest_tasks.evaluation.intervals import Interval
    from interest_tasks.storage.workspace import Workspace

app = typer.Typer()

MethodOption = Annotated[
    Literal["default", "paper"] | None,
    typer.Option(help="`paper` is the method as printed. Another method than the live one stays aside."),
]
MAX_PRINTED_ROWS = 1000


@app.command()
def run(
    workspace: WorkspaceOption,
    holdout_days: HoldoutOption = None,
    method: MethodOption = None,
    force: ForceOption = False,
    overrides: SetOption = None,
) -> None:
    """Ingest, build and assign, in this process."""
    ws = open_workspace(workspace, overrides, holdout_days=holdout_days, method=method)
    from interest_tasks import pipeline
    from interest_tasks.operations.status import summary

    with progress():
        outcome = pipeline.run(ws, force)
    typer.echo(summary(ws))
    print_result(ws, outcome.version)
    typer.echo(outcome)


@app.command()
def build(
    workspace: WorkspaceOption,
    until: Annotated[
        date | None, date_option("--until", "Build as of a past day, for comparison only.")
    ] = None,
    holdout_days: HoldoutOption = None,
    method: MethodOption = None,
    force: ForceOption = False,
    overrides: SetOption = None,
) -> None:
    """Learn labels and a model from the ingested log, and judge them on its last days."""
    ws = open_workspace(workspace, overrides, holdout_days=holdout_days, method=method)
    from interest_tasks import pipeline

    with progress():
        outcome = pipeline.build(ws, until, force)
    print_result(ws, outcome.version)
    typer.echo(outcome)
    if outcome.is_live:
        typer.echo("The audiences and their views change at the next `interest-tasks assign`.")


@app.command()
def assign(workspace: WorkspaceOption, force: ForceOption = False, overrides: SetOption = None) -> None:
    """Profile users with the current model, publish the audiences and export the saved ones."""
    ws = open_workspace(workspace, overrides)
    from interest_tasks import pipeline

    pipeline.assign(ws, force)


@app.command()
def sql(
    statement: Annotated[str, typer.Argument(metavar="SELECT", help="A DuckDB query over the views.")],
    workspace: WorkspaceOption,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every row to this .csv, .parquet or .jsonl.")
    ] = None,
    overrides: SetOption = None,
) -> None:
    """Query the workspace's views."""
    ws = open_workspace(workspace, overrides)
    from interest_tasks import views
    from interest_tasks.audiences.export import files

    with views.select(ws, statement) as rows:
        if output:
            files.write_rows(ws, rows, output)
            return
        first = rows.limit(MAX_PRINTED_ROWS + 1).fetchall()
        print_table(rows.columns, [list(row) for row in first[:MAX_PRINTED_ROWS]])
    if len(first) > MAX_PRINTED_ROWS:
        typer.echo(f"Only the first {MAX_PRINTED_ROWS} rows are shown. --output writes them all.", err=True)


def print_result(ws: "Workspace", version: str, most: int = 15) -> None:
    """The top labels with their size and lift, and the verdict."""
    from interest_tasks.evaluation.artifacts import EVALUATION
    from interest_tasks.interests.model import held_notice, read_held, read_labels
    from interest_tasks.reports.html import count, lift
    from interest_tasks.storage import database

    evaluated = ws.require(EVALUATION.at(version))
    judged = {
        row["label_id"]: row
        for row in database.read_parquet(ws, evaluated, "label_evaluation.parquet").to_pylist()
    }
    labels = read_labels(ws, version)
    rows = [judged[label.label_id] for label in labels[:most]]
    columns: dict[str, tuple[str, Callable[[Any], str]]] = {
        "label": ("label", str),
        "members": ("members", count),
    }
    if evaluated.facts.verdict != "no ad log":
        columns["click probability lift"] = ("lift", lift)
        columns |= {"click-through lift": ("ctr_lift", lift), "finding": ("finding", str)}
    if evaluated.facts.sales:
        columns |= {"conversion lift": ("conversion_lift", lift), "sales finding": ("sales_finding", str)}
    print_table(list(columns), [[write(row[name]) for name, write in columns.values()] for row in rows])
    typer.echo(f"Version {version} has {len(labels)} labels. {evaluated.facts.summary}")
    if (sales := evaluated.facts.sales) and sales.audiences:
        _print_sales(sales.audiences)
    if held := read_held(ws, version):
        typer.echo(held_notice(len(held)))


def _print_sales(audiences: dict[str, "PooledSales"]) -> None:
    from interest_tasks.evaluation.artifacts import AUDIENCES
    from interest_tasks.reports.html import MISSING, lift, money, rate

    def cell(estimate: "Interval | None", write: Callable[[float], str]) -> str:
        return "{} ({} to {})".format(*map(write, estimate)) if estimate else MISSING

    rows: list[list[object]] = [
        [
            AUDIENCES[name].lower(),
            cell(sold.conversion, rate),
            cell(sold.conversion_lift, lift),
            cell(sold.revenue_per_user, money),
        ]
        for name, sold in audiences.items()
    ]
    print_table(["audience", "conversion rate", "conversion lift", "revenue a user"], rows)
