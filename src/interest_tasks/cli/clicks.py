"""Commands: clicks train, clicks predict, clicks rollback."""

from datetime import date
from typing import Annotated

import typer

from interest_tasks.cli.operations import ReleaseOption, ToOption, roll_back
from interest_tasks.cli.options import (
    ForceOption,
    HoldoutOption,
    SetOption,
    WorkspaceOption,
    date_option,
    open_workspace,
    print_table,
)

app = typer.Typer()
clicks = typer.Typer(help="Predict which searches will draw an ad click, and which ad.", no_args_is_help=True)
app.add_typer(clicks, name="clicks")


@clicks.command()
def train(
    workspace: WorkspaceOption,
    holdout_days: HoldoutOption = None,
    models: Annotated[
        str, typer.Option(metavar="all|NAME,...", help="The default is boosted, crf, markov and guess.")
    ] = "default",
    force: ForceOption = False,
    overrides: SetOption = None,
) -> None:
    """Train click models, judge them on the log's last days, and make them live if they pass the gate."""
    from interest_tasks.clicks.plan import model_names

    names = model_names(models)
    ws = open_workspace(workspace, overrides, holdout_days=holdout_days)

    from interest_tasks import pipeline
    from interest_tasks.clicks.artifacts import EVALUATION

    outcome = pipeline.train_click_model(ws, names, force)
    evaluation = ws.require(EVALUATION.at(outcome.version))
    measures = ["auc", "log_loss", "precision", "recall", "f1"]
    rows: list[list[object]] = [
        [row.model, *(f"{getattr(row, m):.4f}" for m in measures)] for row in evaluation.facts.models
    ]
    print_table(["model", *measures], rows)
    if ads := evaluation.facts.ads:
        rows = [[row.model, f"{row.auc:.4f}", f"{row.log_loss:.4f}"] for row in ads.models]
        print()
        print_table(["ad model", "auc", "log_loss"], rows)
    print(outcome)
    if not outcome.is_live:
        print("Its rows are in the views click_evaluation_by_version and click_predictions_by_version.")


@clicks.command()
def predict(
    workspace: WorkspaceOption,
    first: Annotated[
        date | None, date_option("--from", "The first day. Default: the first held out.")
    ] = None,
    last: Annotated[date | None, date_option("--to", "The last day. Default: the log's last.")] = None,
    model: Annotated[str | None, typer.Option(help="A trained model. Default: boosted.")] = None,
    version: Annotated[
        str | None, typer.Option(help="One that `status` lists. Default: the live one.")
    ] = None,
    overrides: SetOption = None,
) -> None:
    """Score stored days into the views click_scores and ad_scores, and refresh the counts that rank ads."""
    from interest_tasks.clicks.predict import predict as score

    ws = open_workspace(workspace, overrides)
    facts = score(ws, first, last, model, version).facts
    print(
        f"{facts.model} scored {facts.searches:,} searches from {facts.first} to {facts.last}, "
        f"and expects a click on {facts.clicks:,.0f}. They are in the view click_scores."
    )
    if facts.impressions is not None:
        print(f"The ad model scored {facts.impressions:,} impressions, which are in the view ad_scores.")


@clicks.command()
def rollback(
    workspace: WorkspaceOption,
    to: ToOption = None,
    release: ReleaseOption = False,
    overrides: SetOption = None,
) -> None:
    """Go back to an earlier version of the click models, and hold it until it is released."""
    from interest_tasks.storage.pointers import CLICKS

    roll_back(open_workspace(workspace, overrides), CLICKS, to, release)
