import re
import sys
from datetime import date
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.metrics import log_loss, roc_auc_score
from typer.testing import CliRunner

from interest_tasks.cli import app
from interest_tasks.clicks import model_files, plan, predict, views
from interest_tasks.clicks.artifacts import MODEL
from interest_tasks.clicks.features import features
from interest_tasks.clicks.live import click_probability
from interest_tasks.clicks.models import study
from interest_tasks.errors import UserError
from interest_tasks.pipeline import train_click_model
from interest_tasks.storage import database
from interest_tasks.storage.workspace import Workspace
from tests.clicks.trained import INTERESTS, MODELS, store, view

HELD_OUT = "2026-01-11"


def report(ws):
    return Path(ws.url(views.latest(ws), "report.html")).read_text()


def test_the_evaluation_is_that_of_the_held_out_predictions(trained):
    predictions, evaluation = view(trained, "click_predictions"), view(trained, "click_evaluation")
    assert sorted(evaluation["model"]) == sorted(MODELS)
    assert str(predictions["ts"].min().date()) == HELD_OUT
    for row in evaluation.itertuples():
        own = predictions[predictions["model"] == row.model]
        assert own["search_id"].is_unique
        assert row.auc == pytest.approx(roc_auc_score(own["clicked"], own["probability"]))
        assert row.log_loss == pytest.approx(log_loss(own["clicked"], own["probability"]))


def test_the_report_gives_each_models_figures_and_measures_the_interests(trained):
    page = report(trained)
    for row in view(trained, "click_evaluation").itertuples():
        assert re.search(rf"<td>{row.log_loss:.4f}</td>\s*<td>{row.auc:.3f}</td>", page), row.model
    assert f"With them, log loss is {abs(views.latest(trained).facts.ads.interests.gain):.4f}" in page
    [ranker] = view(trained, "ad_evaluation").query("model == 'boosted'").itertuples()
    assert f"Its AUC is {ranker.auc:.3f} and its log loss {ranker.log_loss:.4f}" in page


def test_a_second_run_does_nothing(trained):
    before = views.latest(trained)
    assert train_click_model(trained, MODELS).is_live
    assert views.latest(trained) == before


def test_later_events_and_shards_change_no_model_and_no_prediction(trained, load, click_log):
    noon = f"{HELD_OUT} 12:00"
    searches, impressions = click_log["searches"].copy(), click_log["impressions"].copy()
    searches.loc[searches["ts"] > noon, "query"] = "wedding dress"
    impressions.loc[impressions["ts"] > noon, "clicked"] ^= True
    changed = click_log | {"searches": searches, "impressions": impressions}
    ws = load(changed, INTERESTS, "max_shard_searches=2000")
    train_click_model(ws, MODELS)
    columns = ["model", "threshold", "validation_log_loss"]
    assert view(ws, "click_evaluation")[columns].equals(view(trained, "click_evaluation")[columns])
    both = view(ws, "click_predictions").merge(view(trained, "click_predictions"), on=["search_id", "model"])
    before, after = both[both["ts_x"] <= noon], both[both["ts_x"] > noon]
    assert len(before) > 200
    assert before["probability_x"].equals(before["probability_y"])
    assert not after["probability_x"].equals(after["probability_y"])
    ads = view(ws, "ad_predictions").merge(
        view(trained, "ad_predictions"), on=["search_id", "ad_id", "model"]
    )
    same = (ads["probability_x"] == ads["probability_y"]).groupby(ads["ts_x"] <= noon)
    assert same.all().to_dict() == {False: False, True: True} and same.size().min() > 200


@pytest.mark.parametrize("model", ["boosted", "crf"])
def test_stored_days_and_live_sessions_score_as_the_evaluation_did(copy, click_log, model):
    expected = view(copy, "click_predictions").query("model == @model").reset_index(drop=True)
    predict.predict(copy, model=model)
    pd.testing.assert_frame_equal(view(copy, "click_scores"), expected)

    held_out = features.read(copy, plan.Plan.open(copy, views.latest(copy).facts.plan), "test").to_pandas()
    last = held_out["session_clicks"].idxmax()
    session = []
    for search_id in held_out["search_id"][last + 1 - held_out["step"][last] : last + 1]:
        search = click_log["searches"].set_index("search_id").loc[search_id]
        ads = click_log["impressions"].query("search_id == @search_id")[["ad_id", "position", "clicked"]]
        session.append(
            search[["ts", "query", "location", "page"]].to_dict() | {"ads": ads.to_dict("records")}
        )
    live = click_probability(copy, session, held_out["user_id"][last], model)
    assert [live] == expected.query("search_id == @search_id")["probability"].tolist()


@pytest.mark.parametrize("model", ["boosted", "crf"])
def test_after_5000_clicks_in_a_session_another_is_likelier_than_after_none(trained, click_log, model):
    ads, times = click_log["ads"]["ad_id"], pd.date_range("2026-02-01", periods=5000, freq="5s")

    def after(clicked):
        shown = ([{"ad_id": ad, "position": 1, "clicked": clicked}] for ad in cycle(ads))
        session = [{"ts": ts, "query": f"bike {n}", "ads": next(shown)} for n, ts in enumerate(times)]
        return click_probability(trained, session, model=model)

    assert after(clicked=True) > after(clicked=False)


@pytest.mark.parametrize("query", ["qzxv never seen", "", "the", "自転車'; --"])
def test_an_unseen_query_from_an_unseen_user_gets_about_the_logs_click_rate(trained, query):
    found = click_probability(trained, [{"ts": "2026-02-01T10:00+02:00", "query": query}], "nobody")
    assert 1 / 4 < found / views.latest(trained).facts.base_rate < 4


@pytest.mark.parametrize(
    ("session", "message"),
    [
        ([], "empty"),
        ([{"ts": "0001-01-01T00:00+05:00", "query": "bike"}], "not a possible year"),
        ([{"query": "bike"}], r"session\[0\]\['ts'\]: Field required"),
        ([{"ts": "2026-02-02", "query": "a"}, {"ts": "2026-02-01", "query": "b"}], "out of order"),
    ],
)
def test_a_bad_session_is_explained(trained, session, message):
    with pytest.raises(UserError, match=message):
        click_probability(trained, session)


@pytest.mark.parametrize("name", [name for name in plan.MODELS if name not in MODELS])
def test_every_model_learns_and_loads_again(trained, name, tmp_path, monkeypatch):
    monkeypatch.setattr(study.selection, "ENSEMBLE_SIZES", (1, 3))
    sample = features.read(trained, plan.plan_clicks(trained), "train").slice(0, 1000)
    planted = sample["term_count"].to_numpy() > 1
    sample = sample.drop_columns("clicked").append_column("clicked", [planted])
    ws, fitted = Workspace.create(tmp_path), study.fit(name, sample, sample, left_out=[])
    outputs = model_files.load(ws, store(ws, fitted)).probabilities(sample)
    assert list(outputs) == ([f"{name}1", f"{name}3"] if name.endswith("_rs") else [name])
    assert roc_auc_score(planted, [*outputs.values()][-1]) > 0.9


def test_the_papers_training_on_clicked_sessions_is_still_calibrated(trained):
    train, validation = (
        features.read(trained, plan.plan_clicks(trained), p) for p in ("train", "validation")
    )
    fits = [study.fit("markov", train, validation, [], only) for only in (False, True)]
    assert fits[1].models[0].rate > 3 * fits[0].models[0].rate
    on_all, on_clicked = (fit.probabilities(validation)["markov"].mean() for fit in fits)
    assert on_clicked == pytest.approx(on_all, rel=0.01)
    assert on_all == pytest.approx(np.mean(validation["clicked"].to_numpy()), rel=0.25)


def test_a_large_log_is_sampled_by_whole_sessions_and_tested_in_full(copy, trained):
    ws = Workspace.open(copy.root, ["clicks.max_training_searches=1000"])
    train_click_model(ws, ["guess"], force=True)
    steps = features.read(ws, plan.plan_clicks(ws), "train")["step"].to_numpy()
    assert 800 < len(steps) < 1200
    assert ((steps[1:] == 1) | (np.diff(steps) == 1)).all()
    assert len(view(ws, "click_predictions")) * len(MODELS) == len(view(trained, "click_predictions"))


def test_a_shard_with_no_user_does_no_harm(load, click_log):
    with database.connect() as con:
        con.register("searches", click_log["searches"])
        half = con.sql("FROM searches WHERE md5_number_lower(user_id) % 1024 >= 512").df()
    ws = load(click_log | {"searches": half}, "max_shard_searches=1500")
    train_click_model(ws, MODELS)
    facts = views.latest(ws).facts
    assert plan.plan_clicks(ws).shards > 1
    assert predict.predict(ws).facts.searches == facts.models[0].searches


def test_a_model_from_another_scikit_learn_asks_to_be_retrained(trained, monkeypatch):
    monkeypatch.setattr(plan, "version", lambda _: "99.0")
    with pytest.raises(UserError, match=r"needs retraining.*scikit-learn 99\.0"):
        predict.predict(trained)


def test_a_saved_model_that_names_other_code_is_refused(copy):
    manifest = copy.require(MODEL.at(views.latest(copy).facts.plan, "boosted"))
    skops.io.dump({"call": sys.exit}, copy.url(manifest, model_files.FILE))
    with pytest.raises(UserError, match="is not a click model"):
        predict.predict(copy)


def test_days_outside_the_log_are_refused(trained):
    with pytest.raises(UserError, match="2026-01-05 to 2026-01-12"):
        predict.predict(trained, date(2027, 1, 1))


def test_a_bare_log_trains_and_the_report_says_what_was_left_out(load, click_log):
    sources = {
        "searches": click_log["searches"][["user_id", "ts", "query"]].iloc[::10],
        "impressions": click_log["impressions"][["user_id", "ts", "ad_id", "clicked"]],
    }
    ws = load(sources, INTERESTS)
    result = CliRunner().invoke(
        app, ["clicks", "train", "-w", ws.root, "--set", INTERESTS], catch_exceptions=False
    )
    assert "boosted" in result.output
    assert "no page numbers, no locations, no ad positions, no ads source" in report(ws)
    assert "click rate by position" in report(ws)


@pytest.mark.parametrize(
    ("days", "window"), [((5, 9), "training"), ((10, 10), "validation"), ((11, 12), "held-out")]
)
def test_a_window_with_no_click_is_named(load, click_log, days, window):
    impressions = click_log["impressions"].copy()
    impressions.loc[impressions["ts"].dt.day.between(*days), "clicked"] = False
    with pytest.raises(UserError, match=rf"The {window} window \(2026-01-{days[0]:02} to"):
        train_click_model(load(click_log | {"impressions": impressions}), ["guess"])


def test_a_log_without_ads_or_enough_days_is_refused(trained, load, click_log):
    with pytest.raises(UserError, match="learn from an ad log"):
        plan.plan_clicks(load({"searches": click_log["searches"].head(100)}))
    with pytest.raises(UserError, match="lower --holdout-days"):
        plan.plan_clicks(Workspace.open(trained.root, ["holdout_days=7"]))


def test_models_are_named_singly_or_in_groups():
    assert plan.model_names("crf_rs35, Tree,tree") == ["tree", "crf_rs"]
    assert plan.model_names("all") == list(plan.MODELS)
    with pytest.raises(UserError, match="Did you mean boosted"):
        plan.model_names("bosted")
