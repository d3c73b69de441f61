"""Commands: `audience`, `lookalike`, `why` and `saved`. The `labels` commands are in labels.py."""

from typing import TYPE_CHECKING, Annotated

import typer

from interest_tasks.cli import labels
from interest_tasks.cli.options import SetOption, WorkspaceOption, open_workspace, print_table

if TYPE_CHECKING:
    from interest_tasks.audiences.browse.explanations import Affinity
    from interest_tasks.audiences.define.definitions import Audience
    from interest_tasks.storage.workspace import Workspace

app = typer.Typer()
saved_app = typer.Typer(help="List, show, export and delete saved audiences.", no_args_is_help=True)
app.add_typer(labels.app, name="labels")
app.add_typer(saved_app, name="saved")

_QUERIES_SHOWN = 5

Name = Annotated[str, typer.Argument(help="A saved audience's name or segment id.")]
Size = Annotated[int | None, typer.Option(min=1, help="Take this many of the best-matching users.")]
Campaign = Annotated[str | None, typer.Option(help="Measure lift on this campaign, not on the labels' ads.")]
Export = Annotated[
    str | None, typer.Option(metavar="FILE", help="Write the members to a .csv, .parquet or .jsonl file.")
]
Save = Annotated[str | None, typer.Option(metavar="NAME", help="Save it, to be exported every day.")]
Share = Annotated[float | None, typer.Option(help="With --save: the control group's share, such as 0.1.")]
Replace = Annotated[bool, typer.Option("--replace", help="With --save: redefine the audience of that name.")]


@app.command()
def audience(
    expression: Annotated[str, typer.Argument(help='Such as "cycling AND NOT motorcycle".')],
    workspace: WorkspaceOption,
    size: Size = None,
    campaign: Campaign = None,
    export: Export = None,
    save: Save = None,
    control_share: Share = None,
    replace: Replace = False,
    overrides: SetOption = None,
) -> None:
    """Show an audience's size and held-out lift, and export or save it."""
    from interest_tasks.audiences.define import definitions
    from interest_tasks.audiences.rankings import publication

    ws = open_workspace(workspace, overrides)
    definition = definitions.define(publication.load(ws), expression, size)
    _describe(ws, definition, campaign)
    _export(ws, _save(ws, definition, save, control_share, replace), export)


@app.command()
def lookalike(
    seeds: Annotated[str, typer.Argument(help="A file with one user id a line, or a user_id column.")],
    workspace: WorkspaceOption,
    size: Size = None,
    export: Export = None,
    save: Save = None,
    control_share: Share = None,
    replace: Replace = False,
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
    print(f"It finds {found.recall:.0%} of held-out seeds, against {found.chance:.0%} by chance.")
    _export(ws, _save(ws, found.definition, save, control_share, replace), export)


@app.command()
def why(user_id: str, workspace: WorkspaceOption, overrides: SetOption = None) -> None:
    """Show the queries that give one user their labels and put them in saved audiences, and their themes."""
    from interest_tasks.audiences.browse import explanations

    found = explanations.explain(open_workspace(workspace, overrides), user_id)
    print_table(
        ["label", "score", "member", "last seen", "days", "queries that count"],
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
        grounds += [[one.audience, clause, None, None] for clause in one.negations]
    if grounds:
        print_table(["saved audience", "through", "as", "queries that count"], grounds)


def _queries(affinity: "Affinity") -> str:
    shown = [
        f"{one.query} ({len(one.days)}×, last {one.days[-1]})" for one in affinity.reasons[:_QUERIES_SHOWN]
    ]
    if more := len(affinity.reasons[_QUERIES_SHOWN:]):
        shown.append(f"and {more:,} more")
    return ("" if affinity.on_topic or not shown else "only near the topic: ") + "; ".join(shown)


@saved_app.command("list")
def list_saved(workspace: WorkspaceOption, overrides: SetOption = None) -> None:
    """List the saved audiences, and what was last exported of each."""
    from interest_tasks.audiences.browse import overview

    rows: list[list] = [
        [
            e.audience.segment_id,
            e.audience.name,
            e.definition,
            e.users,
            e.export.live,
            e.problem,
        ]
        for e in overview.entries(open_workspace(workspace, overrides))
    ]
    if rows:
        print_table(["segment id", "name", "definition", "users", "exported", "problem"], rows)
    else:
        print('No audience is saved yet. Save one with: interest-tasks audience "EXPRESSION" --save NAME')


@saved_app.command()
def show(
    name: Name,
    workspace: WorkspaceOption,
    campaign: Campaign = None,
    export: Export = None,
    control: Annotated[bool, typer.Option("--control", help="Export the control group instead.")] = False,
    overrides: SetOption = None,
) -> None:
    """Show a saved audience's definition, size and held-out lift."""
    from interest_tasks.audiences.define import saved

    ws = open_workspace(workspace, overrides)
    if control and not export:
        raise typer.BadParameter("the control group is written to a file: add --export FILE.")
    found = saved.read(ws, name)
    _describe(ws, found, campaign)
    _export(ws, found, export, control)


@saved_app.command()
def delete(name: Name, workspace: WorkspaceOption, overrides: SetOption = None) -> None:
    """Delete a saved audience."""
    from interest_tasks.audiences.define import saved

    saved.delete(open_workspace(workspace, overrides), name)
    print("Deleted. The next export sends a removal for each of its members.")


@saved_app.command("export")
def export_saved(workspace: WorkspaceOption, overrides: SetOption = None) -> None:
    """Export the saved audiences now, as `assign` does every day."""
    from interest_tasks.audiences.export import exports, files

    ws = open_workspace(workspace, overrides)
    destination = files.destination(ws)
    print_table(["segment id", "users exported"], [list(row) for row in exports.export_saved(ws).items()])
    print(f"Up to date in {destination.location}")


def _describe(ws: "Workspace", audience: "Audience", campaign: str | None) -> None:
    from interest_tasks.audiences.browse import estimates
    from interest_tasks.reports.html import count

    found = estimates.estimate(ws, audience, campaign=campaign)
    rows: list[list[object]] = [
        ["Users", f"{found.users:,} of {found.active_users:,} active users, whom NOT is taken against"],
        ["Searches a week", count(found.weekly_searches)],
        ["Impressions a week", count(found.weekly_impressions)],
    ]
    if lift := found.lift:
        rows += [
            ["Held out", f"{found.window[0]} to {found.window[1]}, on {lift.ads}"],
            ["Lift in click-through rate", labels.lift_text(lift.click_rate)],
            ["Lift in click probability", labels.lift_text(lift.click_probability)],
        ]
        if lift.caution:
            rows.append(["Caution", lift.caution])
    print_table(["Audience", found.expression], [*rows, ["Version", f"{found.version}, as of {found.as_of}"]])
    if len(found.clauses) > 1:
        print_table(["clause", "users"], [[text, count(users)] for text, users in found.clauses.items()])


def _save(
    ws: "Workspace", audience: "Audience", name: str | None, share: float | None, replace: bool
) -> "Audience":
    from interest_tasks.audiences.define import definitions

    if name is None:
        if share:
            raise typer.BadParameter("only a saved audience has a control group: add --save NAME.")
        return audience
    record = definitions.save(ws, name, audience, control_share=share, replace=replace)
    control = f" {record.control_share * 100:g}% are held out as a control." if record.control_share else ""
    print(f"Saved as {record.segment_id}.{control}")
    return record


def _export(ws: "Workspace", audience: "Audience", target: str | None, control: bool = False) -> None:
    from interest_tasks.audiences.export import files, members

    if target:
        table = members.members(ws, audience, control=control)
        files.write(ws, table, target)
        print(f"Wrote {len(table):,} users to {target}")
