"""How the commands that change audiences or labels show each saved audience before and after."""

from typing import TYPE_CHECKING, Annotated

import typer

from interest_tasks.cli.options import print_table

if TYPE_CHECKING:
    from interest_tasks.audiences.define.saved import Saved
    from interest_tasks.audiences.impact import Impact, Size
    from interest_tasks.storage.workspace import Workspace

DryRun = Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")]
Force = Annotated[bool, typer.Option("--force", help="Go on even if that empties a saved audience.")]


def print_impacts(ws: "Workspace", impacts: list["Impact"]) -> None:
    rows: list[list[object]] = [
        [
            one.name,
            f"{one.live:,}",
            _text(one.before),
            "known once it is published"
            if one.certainty == "unknown"
            else "about " * (one.certainty == "estimate") + _text(one.after),
            one.warning(ws.settings.audiences.min_size),
        ]
        for one in impacts
    ]
    if rows:
        print_table(["saved audience", "live", "before", "after", ""], rows)


def _text(size: "Size | None") -> str:
    if not size:
        return "–"
    partly = "".join(f", {users:,} to {name}" for name, users in size.partly.items())
    return f"{size.users:,} users, {size.exported:,} to export{partly}"


def goes_ahead(
    ws: "Workspace", before: "Saved | None", after: "Saved | None", dry_run: bool, force: bool
) -> bool:
    """Show what a change to a saved audience would do, and refuse one that would empty a live segment."""
    from interest_tasks.audiences import impact

    impacts = impact.of_saving(ws, before, after)
    print_impacts(ws, impacts)
    if dry_run:
        print("Nothing was saved.")
    elif not force:
        impact.refuse_emptying([one for one in impacts if one.live])
    return not dry_run
