"""Command: `experiments`."""

import math
from typing import TYPE_CHECKING, Annotated

import typer

from interest_tasks.cli.options import SetOption, WorkspaceOption, open_workspace, print_table

if TYPE_CHECKING:
    from interest_tasks.audiences.define.saved import Saved
    from interest_tasks.audiences.experiments.planning import Overlap
    from interest_tasks.audiences.experiments.results import Measure, Result
    from interest_tasks.storage.workspace import Workspace

app = typer.Typer()


@app.command()
def experiments(
    workspace: WorkspaceOption,
    name: Annotated[
        str | None, typer.Argument(help="A saved audience. By default, all with a control group.")
    ] = None,
    overrides: SetOption = None,
) -> None:
    """Show what campaigns have added against their control groups, or before launch, what they could detect."""
    from interest_tasks.audiences.define import saved
    from interest_tasks.audiences.experiments import results

    ws = open_workspace(workspace, overrides)
    named = saved.find(ws, name) if name else None
    found = {one.segment_id: one for one in results.results(ws, named.segment_id if named else name)}
    if name and not found:
        named = saved.read(ws, name)
    audiences = {one.segment_id: one for one in ([named] if named else [] if name else saved.audiences(ws))}
    shown = sorted({*found, *(key for key, one in audiences.items() if name or one.control_share)})
    if not shown:
        print("No saved audience has a control group. Save one with --control-share 0.1.")
    for segment_id in shown:
        audience, result = audiences.get(segment_id), found.get(segment_id)
        print(f"{audience.name if audience else 'A deleted audience'} ({segment_id})")
        if result:
            _print_result(result)
        if audience and not (result and result.last_day):
            _print_outlook(ws, audience, is_exported=bool(result))
        print()


def _print_result(result: "Result") -> None:
    print(f"{result.treated_users:,} people targeted, and {result.control_users:,} held back.")
    if result.last_day:
        print(
            f"From {result.first_day} to {result.last_day}{'' if result.is_running else ', when it stopped'}."
        )
        columns = [
            "measure",
            "targeted",
            "control",
            "lift",
            "95% interval",
            "incremental",
            "95% interval",
            "",
        ]
        print_table(columns, [_row(measure) for measure in result.measures])
    else:
        print(f"Results begin once the log reaches {result.first_day}.")
    _print_overlap(result, "were")
    for note in result.notes:
        print(note)


def _row(measure: "Measure") -> list[object]:
    from interest_tasks.reports import html

    amount = html.money if measure.name == "revenue" else html.count
    row: list[object] = [measure.name, amount(measure.treated), amount(measure.control)]
    if not measure.effect:
        return [*row, *[None] * 4, "too little data"]
    lift, added = measure.effect.lift, measure.effect.incremental
    upper = f"to {html.lift(lift.high)}" if math.isfinite(lift.high) else "or more"
    row += [html.lift(lift.value), f"{html.lift(lift.low)} {upper}"]
    return [*row, amount(added.value), f"{amount(added.low)} to {amount(added.high)}", measure.effect.verdict]


def _print_outlook(ws: "Workspace", audience: "Saved", is_exported: bool) -> None:
    from interest_tasks.audiences.define import definitions
    from interest_tasks.audiences.experiments import planning
    from interest_tasks.audiences.rankings import publication
    from interest_tasks.errors import UserError
    from interest_tasks.reports import html

    published = publication.load(ws)
    try:
        outlook = planning.outlook(published, definitions.define(published, audience), audience.control_share)
    except UserError as error:
        print(error)
        return
    if not outlook.measures:
        print("Measuring a campaign needs an ad log or events.")
        return
    print(f"The least lift that a campaign of {outlook.days} days would show, four times in five:")
    rows: list[list[object]] = [
        [
            f"{100 * share:g}%{' (now)' * (share == audience.control_share)}",
            *(html.lift(lift) if lift else "too few" for lift in lifts.values()),
        ]
        for share, lifts in outlook.lifts.items()
    ]
    print_table(["control", *outlook.measures], rows)
    if not is_exported:
        _print_overlap(planning.overlap(published, audience), "would be")


def _print_overlap(found: "Result | Overlap", tense: str) -> None:
    if found.reached_users:
        others = ", ".join(f"{name} ({users:,})" for name, users in found.reached_through.items())
        print(
            f"{found.reached_users:,} of the {found.control_users:,} held back {tense} exported in {others}. "
            "If the same ads run there, the lift is understated."
        )
