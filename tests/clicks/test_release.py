"""Which click models go live. These test operations/click_release.py, on this folder's trained workspace."""

from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from interest_tasks.cli import app
from interest_tasks.clicks import plan, predict, views
from interest_tasks.errors import UserError
from interest_tasks.operations import admission, click_release
from interest_tasks.operations.status import status
from interest_tasks.pipeline import train_click_model
from interest_tasks.sessions.refresh import refresh
from interest_tasks.storage import pointers
from interest_tasks.storage.pointers import CLICKS
from interest_tasks.storage.workspace import Workspace
from tests.clicks.trained import view

QUICK = ["markov"]


def live(ws):
    return pointers.require_version(ws, CLICKS)


def command(ws, *arguments):
    return CliRunner().invoke(app, ["clicks", *arguments, "-w", ws.root], catch_exceptions=False).output


@pytest.fixture
def foreseeable(click_log):
    """A log on which every search for one query, and no other, draws a click."""
    searches, impressions = click_log["searches"].copy(), click_log["impressions"].copy()
    chosen = impressions["search_id"].unique()[::5]
    searches.loc[searches["search_id"].isin(chosen), "query"] = "road bike"
    impressions["clicked"] = impressions["search_id"].isin(chosen) & (impressions["position"] == 1)
    return click_log | {"searches": searches, "impressions": impressions}


def deliver(ws, name, rows):
    rows.to_parquet(Path(ws.root).with_name(f"{name}.parquet"))
    refresh(ws)


def test_a_study_stays_aside_with_its_report_views_and_models_in_reach(copy):
    before, measures = live(copy), view(copy, "click_evaluation")
    output = command(copy, "train", "--models", "guess")
    assert "did not go live, and is kept: it is a study without boosted" in output
    assert Path(output.partition("Report: ")[2].splitlines()[0]).exists()
    assert (live(copy), predict.predict(copy).facts.model) == (before, "boosted")
    assert view(copy, "click_evaluation").equals(measures)
    study = status(copy)["  Never current"]
    for name in ("click_evaluation_by_version", "click_predictions_by_version"):
        rows = view(copy, name)
        assert set(rows[rows["version"] == study]["model"]) == {"guess"}
    assert "guess scored" in command(copy, "predict", "--version", study)


def test_a_forced_study_goes_live_and_a_rollback_undoes_it_and_holds(copy):
    first = live(copy)
    assert " is live." in command(copy, "train", "--models", "guess", "--force")
    assert predict.predict(copy).facts.model == "guess"
    assert status(copy)["  Can roll back to"] == first
    command(copy, "rollback")
    assert predict.predict(copy).facts.model == "boosted"
    assert "clicks rollback --release" in train_click_model(copy, ["guess"], force=True).aside
    assert status(copy)["Click model"].startswith(f"{first}, held")
    command(copy, "rollback", "--release")
    assert train_click_model(copy, ["guess"], force=True).is_live


@pytest.mark.slow
def test_a_model_no_better_than_guessing_replaces_only_one_that_is_of_no_use(load, foreseeable, monkeypatch):
    ws = load(foreseeable)
    good = train_click_model(ws, QUICK).version
    shuffled = foreseeable["searches"].copy()
    shuffled["query"] = np.random.default_rng(0).permutation(shuffled["query"])
    deliver(ws, "searches", shuffled)
    with pytest.raises(UserError, match=r"markov is no better than guessing.*clicks train --force"):
        train_click_model(ws, QUICK)
    assert live(ws) == good
    monkeypatch.setattr(plan, "version", lambda _: "99.0")  # The good one can no longer be loaded.
    assert train_click_model(ws, QUICK).is_live
    assert "newer log" in click_release.promote(ws, good).aside


@pytest.mark.slow
def test_a_broken_day_stops_a_click_model_and_forcing_it_does_not_open_the_audiences_gate(load, foreseeable):
    ws = load(foreseeable)
    train_click_model(ws, QUICK)
    searches = foreseeable["searches"]
    deliver(ws, "searches", searches[(searches["ts"].dt.day != 9) | (searches.index % 20 == 0)])
    with pytest.raises(UserError, match="searches source is collapsed on 2026-01-09"):
        train_click_model(ws, QUICK)
    assert train_click_model(ws, QUICK, force=True).is_live
    assert admission.new_faults(ws, pointers.INTERESTS, plan.plan_clicks(ws).log)[0]


@pytest.mark.slow
def test_pruning_deletes_old_runs_but_studies_do_not_push_out_the_live_one(copy):
    first = views.latest(copy).facts
    for days in (1, 2, 3):
        ws = Workspace.open(copy.root, ["operations.keep_versions=2", f"clicks.validation_days={days}"])
        train_click_model(ws, ["guess"])
    kept = {evaluation.facts.plan for evaluation in views.evaluations(copy).values()}
    assert len(kept) == 3
    assert {run.name for run in Path(copy.root, "data/clicks/runs").iterdir()} == kept
    assert copy.manifests(f"clicks/runs/{first.plan}/features") == []
    assert predict.predict(copy).facts.model == "boosted"


def test_a_live_model_that_only_guesses_keeps_no_better_one_aside(load, foreseeable):
    ws = load(foreseeable)
    assert train_click_model(ws, ["guess"]).is_live
    assert train_click_model(ws, QUICK).is_live
