"""Commands: `audience` and `lookalike`."""

from typing import TYPE_CHECKING, Annotated

import typer

from interest_tasks.cli import exports
from interest_tasks.cli.estimates import Campaign, End, Start, print_estimate
from interest_tasks.cli.impacts import DryRun, Force, goes_ahead
from interest_tasks.cli.options import SetOption, WorkspaceOption, open_workspace, print_table

if TYPE_CHECKING:
    from interest_tasks.audiences.define.definitions import Audience
    from interest_tasks.storage.workspace import Workspace

app = typer.Typer()

Size = Annotated[int | None, typer.Option(min=1, help="Take this many of the best-matching users.")]
Save = Annotated[str | None, typer.Option(metavar="NAME", help="Save it, to be exported every day.")]
Share = Annotated[float | None, typer.Option(help="With --save: the control group's share, such as 0.1.")]
To = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME[=ID]", help="With --save: a destination, and its segment id there. Repeat it."
    ),
]
Replace = Annotated[bool, typer.Option("--replace", help="With --save: redefine the audience of that name.")]


@app.command()
def audience(
    expression: Annotated[str, typer.Argument(help='Such as "cycling AND NOT motorcycle".')],
    workspace: WorkspaceOption,
    size: Size = None,
    campaign: Campaign = None,
    start: Start = None,
    end: End = None,
    export: exports.Export = None,
    save: Save = None,
    control_share: Share = None,
    to: To = None,
    replace: Replace = False,
    dry_run: DryRun = False,
    force: Force = False,
    overrides: SetOption = None,
) -> None:
    """Show an audience's size, verdict and forecast, and export or save it."""
    from interest_tasks.audiences.define import definitions, saved
    from interest_tasks.audiences.rankings import publication

    ws = open_workspace(workspace, overrides)
    definition = definitions.define(publication.load(ws), expression, size)
    earlier = saved.find(ws, save) if save and replace else None
    share = earlier.control_share if earlier and control_share is None else control_share
    print_estimate(ws, definition, campaign, start, end, share)
    exports.write_members(
        ws, _save(ws, definition, save, control_share, to, replace, dry_run, force, campaign), export
    )


@app.command()
def lookalike(
    seeds: Annotated[str, typer.Argument(help="A file with one user id a line, or a user_id column.")],
    workspace: WorkspaceOption,
    size: Size = None,
    export: exports.Export = None,
    save: Save = None,
    control_share: Share = None,
    to: To = None,
    replace: Replace = False,
    dry_run: DryRun = False,
    force: Force = False,
    overrides: SetOption = None,
) -> None:
    """Find what sets a list of users apart, and more users like them."""
    from interest_tasks.audiences.define import lookalikes
    from interest_tasks.ingest import id_lists

    ws = open_workspace(workspace, overrides)
    found = lookalikes.lookalike(ws, id_lists.read_ids(seeds, ws), size)
    print_table(
        ["label", "of the seeds", "of other users", "times as likely"],
        [
            [n, f"{t.seed_share:.1%}", f"{t.others_share:.1%}", f"{t.ratio:.1f}"]
            for n, t in found.traits.items()
        ],
    )
    print(f"{found.matched:,} of {found.given:,} ids are active users. The audience has {found.size:,}.")
    print(f"{found.holding:,} of them hold one of these labels, and any others are runners-up.")
    print(f"It finds {found.recall:.0%} of held-out seeds, against {found.chance:.0%} by chance.")
    exports.write_members(
        ws, _save(ws, found.definition, save, control_share, to, replace, dry_run, force), export
    )


def _save(
    ws: "Workspace",
    audience: "Audience",
    name: str | None,
    share: float | None,
    to: list[str] | None,
    replace: bool,
    dry_run: bool,
    force: bool,
    campaign: str | None = None,
) -> "Audience":
    from interest_tasks.audiences.define import definitions, saved

    if name is None:
        if share or to:
            raise typer.BadParameter(
                "only a saved audience has a control group or destinations: add --save NAME."
            )
        return audience
    earlier, name = saved.to_replace(ws, name, replace)
    record = definitions.draft(ws, name, audience, None, share, earlier, to or None)
    record = definitions.for_campaign(ws, record, campaign)
    if goes_ahead(ws, earlier, record, dry_run, force):
        saved.write(ws, record, over=earlier)
        share = record.control_share
        print(
            f"Saved as {record.segment_id}." + f" {share * 100:g}% are held out as a control." * bool(share)
        )
        print("What is live does not change until the next export.")
    return record
