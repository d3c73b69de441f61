"""Commands: `audience`, `lookalike`, `why` and `saved`. The `labels` commands are in labels.py."""

from typing import TYPE_CHECKING, Annotated

import typer

from interest_tasks.cli import exports, labels
from interest_tasks.cli.estimates import print_estimate
from interest_tasks.cli.impacts import DryRun, Force, print_impacts
from interest_tasks.cli.options import SetOption, WorkspaceOption, open_workspace, print_table

if TYPE_CHECKING:
    from interest_tasks.audiences.browse.explanations import Affinity
    from interest_tasks.audiences.define.definitions import Audience
    from interest_tasks.audiences.define.saved import Saved
    from interest_tasks.storage.workspace import Workspace

app = typer.Typer()
saved_app = typer.Typer(
    help="List, show, export, rename, delete and restore saved audiences.", no_args_is_help=True
)
app.add_typer(labels.app, name="labels")
saved_app.add_typer(exports.app)
app.add_typer(saved_app, name="saved")

_QUERIES_SHOWN = 5

Name = Annotated[str, typer.Argument(help="A saved audience's name or segment id.")]
Size = Annotated[int | None, typer.Option(min=1, help="Take this many of the best-matching users.")]
Campaign = Annotated[str | None, typer.Option(help="Judge and forecast this campaign, not the labels' ads.")]
Start = Annotated[str | None, typer.Option(metavar="DATE", help="The forecast's first day, as 2026-03-01.")]
End = Annotated[
    str | None, typer.Option(metavar="DATE", help="Its last day. By default it is for two weeks.")
]
Export = Annotated[
    str | None, typer.Option(metavar="FILE", help="Write the members to a .csv, .parquet or .jsonl file.")
]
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
    export: Export = None,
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
    _export(ws, _save(ws, definition, save, control_share, to, replace, dry_run, force, campaign), export)


@app.command()
def lookalike(
    seeds: Annotated[str, typer.Argument(help="A file with one user id a line, or a user_id column.")],
    workspace: WorkspaceOption,
    size: Size = None,
    export: Export = None,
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
    _export(ws, _save(ws, found.definition, save, control_share, to, replace, dry_run, force), export)


@app.command()
def why(user_id: str, workspace: WorkspaceOption, overrides: SetOption = None) -> None:
    """Show the queries and items that give one user their labels and saved audiences, and their themes."""
    from interest_tasks.audiences.browse import explanations

    found = explanations.explain(open_workspace(workspace, overrides), user_id)
    print_table(
        ["label", "score", "member", "last seen", "days", "what counts"],
        [
            [a.label, f"{a.score:.2f}", "yes" if a.member else "no", a.last_seen, len(a.days), _queries(a)]
            for a in found.affinities
        ],
    )
    print_table(
        ["first", "last", "days", "labels", "queries"],
        [
            [
                min(t.days),
                max(t.days),
                len(t.days),
                ", ".join(t.labels),
                "; ".join(t.queries[:_QUERIES_SHOWN]),
            ]
            for t in found.themes
        ],
    )
    grounds: list[list[object]] = []
    for one in found.selections:
        grounds += [
            [one.audience, a.label, "member" if a.member else "runner-up", _queries(a)]
            for a in one.affinities
        ]
        grounds += [[one.audience, clause, None, None] for clause in (*one.rules, *one.negations)]
    if grounds:
        print_table(["saved audience", "through", "as", "what counts"], grounds)


def _queries(affinity: "Affinity") -> str:
    shown = [
        f"{one.verb} {one.query} ({len(one.days)}×, last {one.days[-1]})".lstrip()
        for one in affinity.reasons[:_QUERIES_SHOWN]
    ]
    if more := len(affinity.reasons[_QUERIES_SHOWN:]):
        shown.append(f"and {more:,} more")
    return ("" if affinity.on_topic or not shown else "only near the topic: ") + "; ".join(shown)


@saved_app.command("list")
def list_saved(workspace: WorkspaceOption, overrides: SetOption = None) -> None:
    """List the saved audiences, what is live of each, and what the next export changes."""
    from interest_tasks.audiences.browse import overview

    ws = open_workspace(workspace, overrides)
    leaving = [entry for entry in overview.deleted(ws) if entry.exports]
    rows: list[list] = [
        [
            e.audience.segment_id,
            e.audience.name,
            "deleted" if e in leaving else e.definition,
            e.users,
            *cells,
        ]
        for e in (*overview.entries(ws), *leaving)
        for cells in exports.states(e)
    ]
    if rows:
        print_table(["segment id", "name", "definition", "users", *exports.STATE], rows)
    else:
        print('No audience is saved yet. Save one with: interest-tasks audience "EXPRESSION" --save NAME')


@saved_app.command()
def show(
    name: Name,
    workspace: WorkspaceOption,
    campaign: Campaign = None,
    start: Start = None,
    end: End = None,
    export: Export = None,
    control: Annotated[bool, typer.Option("--control", help="Export the control group instead.")] = False,
    overrides: SetOption = None,
) -> None:
    """Show a saved audience's definition, size, verdict and forecast, and what is live of it."""
    from interest_tasks.audiences.browse import overview
    from interest_tasks.audiences.define import saved

    ws = open_workspace(workspace, overrides)
    if control and not export:
        raise typer.BadParameter("the control group is written to a file: add --export FILE.")
    found = saved.read(ws, name)
    print_estimate(ws, found, campaign, start, end)
    print_table(exports.STATE, exports.states(overview.entry(ws, found)))
    _export(ws, found, export, control)


@saved_app.command()
def rename(name: Name, new_name: str, workspace: WorkspaceOption, overrides: SetOption = None) -> None:
    """Give a saved audience a new name. It keeps its segment id, its members and its control group."""
    from interest_tasks.audiences.define import saved

    audience = saved.rename(open_workspace(workspace, overrides), name, new_name)
    print(f"Renamed. Its segment id is still {audience.segment_id}.")


@saved_app.command()
def delete(
    name: Name, workspace: WorkspaceOption, dry_run: DryRun = False, overrides: SetOption = None
) -> None:
    """Delete a saved audience."""
    from interest_tasks.audiences.define import saved

    ws = open_workspace(workspace, overrides)
    audience = saved.read(ws, name)
    if _goes_ahead(ws, audience, None, dry_run, force=True):
        saved.delete(ws, audience)
        print("Deleted. The next export sends a removal for each of its members. `saved undo` restores it.")


@saved_app.command()
def undo(
    name: Name,
    workspace: WorkspaceOption,
    dry_run: DryRun = False,
    force: Force = False,
    overrides: SetOption = None,
) -> None:
    """Put a saved audience back as it was before it was last saved, renamed or deleted."""
    from interest_tasks.audiences.define import saved

    ws = open_workspace(workspace, overrides)
    segment_id, now, earlier = saved.undoable(ws, name)
    if _goes_ahead(ws, now, earlier, dry_run, force):
        saved.undo(ws, segment_id, over=now)
        print("Undone. What is live does not change until the next export.")


@saved_app.command()
def send(
    name: Name,
    workspace: WorkspaceOption,
    to: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME[=ID]", help="A destination, and its segment id there. Repeat it."),
    ] = None,
    nowhere: Annotated[bool, typer.Option("--nowhere", help="Take it off every destination.")] = False,
    dry_run: DryRun = False,
    overrides: SetOption = None,
) -> None:
    """Choose all the destinations of a saved audience. It is emptied at any other."""
    from dataclasses import replace

    from interest_tasks.audiences.define import choices, saved

    if bool(to) == nowhere:
        raise typer.BadParameter("give either --to or --nowhere.")
    ws = open_workspace(workspace, overrides)
    audience = saved.read(ws, name)
    chosen = replace(audience, destinations=choices.parse(to or []))
    if _goes_ahead(ws, audience, chosen, dry_run, force=True):
        saved.write(ws, chosen, over=audience)
        print("Saved. What is live does not change until the next export.")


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
    if _goes_ahead(ws, earlier, record, dry_run, force):
        saved.write(ws, record, over=earlier)
        share = record.control_share
        print(
            f"Saved as {record.segment_id}." + f" {share * 100:g}% are held out as a control." * bool(share)
        )
        print("What is live does not change until the next export.")
    return record


def _goes_ahead(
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


def _export(ws: "Workspace", audience: "Audience", target: str | None, control: bool = False) -> None:
    from interest_tasks.audiences.export import files, members

    if target:
        table = members.members(ws, audience, control=control)
        files.write(ws, table, target)
        print(f"Wrote {len(table):,} users to {target}")
