"""An audience's size, verdict and forecast on a terminal."""

from typing import TYPE_CHECKING, Annotated

import typer

from interest_tasks.cli.options import print_table

if TYPE_CHECKING:
    from interest_tasks.audiences.browse.estimates import Estimate
    from interest_tasks.audiences.browse.forecasts import Forecast
    from interest_tasks.audiences.define.definitions import Audience
    from interest_tasks.evaluation.intervals import Interval
    from interest_tasks.storage.workspace import Workspace

Campaign = Annotated[str | None, typer.Option(help="Judge and forecast this campaign, not the labels' ads.")]
Start = Annotated[str | None, typer.Option(metavar="DATE", help="The forecast's first day, as 2026-03-01.")]
End = Annotated[
    str | None, typer.Option(metavar="DATE", help="Its last day. By default it is for two weeks.")
]


def print_estimate(
    ws: "Workspace",
    audience: "Audience",
    campaign: str | None,
    start: str | None,
    end: str | None,
    control_share: float | None = None,
) -> None:
    from interest_tasks.audiences.browse.estimates import estimate

    found = estimate(ws, audience, campaign=campaign, start=start, end=end, control_share=control_share)
    rows: list[list[object]] = [
        ["Read as", found.reading],
        ["Users", f"{found.users:,} of {found.active_users:,} active users, whom NOT is taken against"],
    ]
    if found.control_share:
        rows.append(["Outside the control group", f"{found.delivered:,}"])
    rows.append(["Verdict", found.verdict.headline])
    rows += [["", sentence] for sentence in found.verdict.evidence]
    if lift := found.lift:
        rows += [
            ["Held out", f"{found.window[0]} to {found.window[1]}, on {lift.ads}"],
            ["Lift in click-through rate", lift_text(lift.click_rate)],
            ["Lift in click probability", lift_text(lift.click_probability)],
        ]
        if lift.caution:
            rows.append(["Caution", lift.caution])
    print_table(["Audience", found.expression], [*rows, ["Version", f"{found.version}, as of {found.as_of}"]])
    if found.forecast:
        _print_forecast(found, found.forecast)
    if len(found.clauses) > 1:
        print_table(["clause", "users"], [[text, f"{users:,}"] for text, users in found.clauses.items()])


def _print_forecast(found: "Estimate", forecast: "Forecast") -> None:
    relevant = "this campaign" if found.campaign else "matching ads"
    figures = {f"Impressions of {relevant}": forecast.relevant_ads} if found.lift else {}
    figures |= {"Impressions of all ads": forecast.ads} if found.weekly_impressions is not None else {}
    rows: list[list[object]] = [
        [name, f"{x.value:,}", f"{x.low:,} to {x.high:,}"] if x else [name, "too little data", ""]
        for name, x in (figures | {"Searches": forecast.searches}).items()
    ]
    print_table([f"Forecast, {forecast.start} to {forecast.end}", "expected", "8 times in 10"], rows)
    if forecast.counted:
        print(forecast.counted)
    if forecast.beyond_test:
        print("These dates reach further ahead than the held-out window was long, so they are less sure.")


def lift_text(estimate: "Interval | None") -> str:
    from interest_tasks.reports.html import lift

    return (
        f"{lift(estimate.value)} ({lift(estimate.low)} to {lift(estimate.high)})"
        if estimate
        else "too little data"
    )
