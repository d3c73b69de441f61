"""Options and output that the commands share."""

from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from interest_tasks.storage.workspace import Workspace

WorkspaceOption = Annotated[
    str,
    typer.Option(
        "--workspace", "-w", envvar="INTEREST_TASKS_WORKSPACE", help="The workspace's folder or URL."
    ),
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a setting. Repeatable.")
]
ForceOption = Annotated[
    bool, typer.Option("--force", help="Go live even if the gate objects, or this is a one-off.")
]
HoldoutOption = Annotated[int | None, typer.Option(min=1, help="Judge on the log's last N days.")]


def date_option(name: str, text: str) -> typer.models.OptionInfo:
    return typer.Option(name, parser=date.fromisoformat, metavar="YYYY-MM-DD", help=text)


def open_workspace(location: str, overrides: list[str] | None, **flags: object) -> "Workspace":
    """Open a workspace. `flags` are options that stand for a setting of the same name."""
    from interest_tasks.storage.workspace import Workspace

    given = [f"{key}={value}" for key, value in flags.items() if value is not None]
    return Workspace.open(location, [*(overrides or []), *given])


def print_table(columns: list[str], rows: list[list[object]]) -> None:
    """Print cells as plain text: neither markup nor terminal escapes in a query are acted on."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def text(cell: object) -> Text:
        return Text("".join(c if c.isprintable() else " " for c in ("" if cell is None else str(cell))))

    table = Table(box=box.SIMPLE_HEAD)
    for column in columns:
        table.add_column(text(column), overflow="fold")
    for row in rows:
        table.add_row(*map(text, row))
    console = Console()
    (console if console.is_terminal else Console(width=10_000)).print(table)
