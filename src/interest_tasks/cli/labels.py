"""Commands: `labels list` and `show`."""

from typing import TYPE_CHECKING, Annotated

import typer

from interest_tasks.cli import label_edits
from interest_tasks.cli.estimates import lift_text
from interest_tasks.cli.label_edits import print_if_not_live
from interest_tasks.cli.options import SetOption, WorkspaceOption, open_workspace, print_table

if TYPE_CHECKING:
    from interest_tasks.storage.workspace import Workspace

app = typer.Typer(help="Browse the labels, and curate them.", no_args_is_help=True)
app.add_typer(label_edits.app)


@app.command("list")
def list_labels(
    workspace: WorkspaceOption,
    search: Annotated[str, typer.Argument(help="Only labels with this name or meaning.")] = "",
    output: Annotated[
        str | None, typer.Option(metavar="FILE", help="A .csv, .parquet or .jsonl file.")
    ] = None,
    overrides: SetOption = None,
) -> None:
    """List the published labels, best first, with size, trend, lift in click-through rate and verdict."""
    from interest_tasks.audiences.browse import listings
    from interest_tasks.audiences.export import files
    from interest_tasks.reports.html import count, lift

    ws = open_workspace(workspace, overrides)
    found = listings.labels(ws, search)
    if output:
        files.write(ws, listings.table(found), output)
        print(f"Wrote {len(found):,} labels to {output}")
    elif not found:
        print("No label matches. Try a broader word, or make one with `interest-tasks labels add`.")
    else:
        kinds = [f"{'lasting' if x.lasting else 'passing'} {x.kind}" for x in found]
        rows: list[list[object]] = [
            [
                x.label,
                x.parent or "",
                kind,
                count(x.users),
                lift(x.trend),
                lift_text(x.lift),
                x.verdict.headline,
                ", ".join(x.terms[:3]),
            ]
            for x, kind in zip(found, kinds, strict=True)
        ]
        print_table(["label", "parent", "kind", "users", "trend", "lift", "verdict", "terms"], rows)
        _print_caution(ws)


@app.command()
def show(label: str, workspace: WorkspaceOption, overrides: SetOption = None) -> None:
    """Show one label's terms, related labels and overlaps."""
    from interest_tasks.audiences.browse import listings

    ws = open_workspace(workspace, overrides)
    found = listings.details(ws, label)
    rows: list[list[object]] = [
        ["Id", found.listing.label_id],
        ["Verdict", str(found.listing.verdict)],
        ["Users", f"{found.listing.users:,}, of whom {found.recent[7]:,} were seen in the last 7 days"],
        ["Lift in click-through rate", lift_text(found.listing.lift)],
        ["Parent", found.listing.parent or ""],
        ["Includes", ", ".join(child.label for child in found.children)],
        ["Keywords", ", ".join(found.keywords)],
        ["Terms", ", ".join(found.listing.terms)],
        ["Related", ", ".join(other.label for other in found.related)],
        ["Overlaps", ", ".join(f"{overlap.label.label} ({overlap.users:,})" for overlap in found.overlaps)],
    ]
    print_table(["Label", found.listing.label], [row for row in rows if row[1]])
    _print_caution(ws)


def _print_caution(ws: "Workspace") -> None:
    from interest_tasks.audiences.rankings import publication

    if caution := publication.load(ws).caution:
        print(caution)
    print_if_not_live(ws)
