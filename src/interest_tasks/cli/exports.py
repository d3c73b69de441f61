"""How members leave: `--export`, the `saved` commands that reach the destinations, and each one's state."""

from typing import TYPE_CHECKING, Annotated

import typer

from interest_tasks.cli.options import SetOption, WorkspaceOption, open_workspace, print_table

if TYPE_CHECKING:
    from interest_tasks.audiences.browse.overview import Entry
    from interest_tasks.audiences.define.definitions import Audience
    from interest_tasks.audiences.export.status import Status
    from interest_tasks.storage.workspace import Workspace

app = typer.Typer()

STATE = ["destination", "live", "export", "problem"]
Export = Annotated[
    str | None, typer.Option(metavar="FILE", help="Write the members to a .csv, .parquet or .jsonl file.")
]


@app.command()
def abandon(destination: str, workspace: WorkspaceOption, overrides: SetOption = None) -> None:
    """Stop trying to empty a destination that is out of the settings and gone for good."""
    from interest_tasks.audiences.export import exports

    segments = exports.abandon(open_workspace(workspace, overrides), destination)
    print(f"Gave up {segments:,} segment(s). No removal or erasure will reach whoever they still hold.")


@app.command("export")
def export_saved(
    workspace: WorkspaceOption,
    only: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only to this destination.")] = None,
    overrides: SetOption = None,
) -> None:
    """Export the saved audiences now, as `assign` does every day."""
    from interest_tasks.audiences.export import exports, files

    ws = open_workspace(workspace, overrides)
    files.require_destination(ws)
    sizes = exports.export_saved(ws, only or ())
    print_table(["segment id", "users exported"], [list(row) for row in sizes.items()])
    for name, to in ws.settings.audiences.every_destination.items():
        if not only or name in only:
            where = files.folder_of(ws, to).location if files.is_relative(to.path) else to.path
            print(f"Up to date in {where} ({name})")


def states(entry: "Entry") -> list[list[object]]:
    """A row for each destination."""
    rows: list[list[object]] = []
    for export in entry.exports:
        slot = export.slot
        where = slot.destination + f"={slot.segment_id}" * (slot.segment_id != entry.audience.segment_id)
        rows.append([where, export.live, _state(entry, export), entry.problem or export.failure])
    return rows or [["none", 0, "", entry.problem]]


def _state(entry: "Entry", export: "Status") -> str:
    parts = (
        [f"{'failed' if export.failure else 'checked'} {export.at:%Y-%m-%d %H:%M} UTC"] if export.at else []
    )
    if export.pending:
        parts.append(f"saved, not live yet: +{export.additions:,}, −{export.removals:,} ids")
    if not export.claimed:
        parts.append("removal pending")
    elif entry.users is not None and export.empty:
        parts.append("too small to export")
    return "; ".join(parts)


def write_members(ws: "Workspace", audience: "Audience", target: str | None, control: bool = False) -> None:
    from interest_tasks.audiences.export import files, members

    if target:
        table = members.members(ws, audience, control=control)
        files.write(ws, table, target)
        print(f"Wrote {len(table):,} users to {target}")
