"""Ranking beside the batch. This also tests sql/clicks/ads/positions, sql/clicks/ads/devices,
sql/clicks/evaluate/positions and sql/clicks/evaluate/ranked_first."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from interest_tasks import UserError, rank_ads
from interest_tasks.clicks import predict, views
from interest_tasks.clicks.ads.ranker import Ranker
from interest_tasks.operations.privacy.erasure import erase
from interest_tasks.operations.privacy.retention import expire
from interest_tasks.pipeline import train_click_model
from interest_tasks.sessions.refresh import refresh
from interest_tasks.storage.workspace import Workspace
from tests.clicks.trained import view
from tests.traces import traces

LATER = [{"ts": "2026-01-13T10:00", "query": "road bike"}]


def replay(ranker, log, batch, earlier):
    """Serve each page of `batch` with that many of its user's earlier searches as the session."""
    searches = log["searches"].sort_values(["ts", "search_id"])
    ads = defaultdict(list)
    for ad in log["impressions"][["search_id", "ad_id", "position", "clicked"]].to_dict("records"):
        ads[ad.pop("search_id")].append(ad)
    for search_id, page in batch.groupby("search_id"):
        own = searches[searches["user_id"] == page["user_id"].iloc[0]].reset_index()
        last = own.index[own["search_id"] == search_id][0]
        session = [
            {"ts": one.ts, "query": one.query, "page": one.page, "ads": ads[one.search_id]}
            for one in own.loc[last - earlier : last].itertuples()
        ]
        served = ranker.rank(session, page["ad_id"].tolist(), own["user_id"][0], page["position"].tolist())
        expected = page[["ad_id", "appeal", "position", "probability"]].itertuples(index=False)
        assert sorted(served) == sorted(expected)


def test_served_scores_equal_the_held_out_predictions(trained, click_log):
    batch = view(trained, "ad_predictions").query("model == 'boosted'")
    assert batch["appeal"].nunique() > 100
    some = batch[batch["search_id"].isin(batch["search_id"].unique()[::25])]
    ranker = Ranker.load(trained)
    for earlier in (0, 4):
        replay(ranker, click_log, some, earlier)


def test_the_evaluation_is_that_of_the_held_out_impressions(trained, click_log):
    predictions, evaluation = view(trained, "ad_predictions"), view(trained, "ad_evaluation")
    assert evaluation["model"].tolist() == ["ad_rate", "boosted", "position"]
    for row in evaluation.itertuples():
        own = predictions[predictions["model"] == row.model]
        assert row.auc == pytest.approx(roc_auc_score(own["clicked"], own["probability"]))
        assert row.log_loss == pytest.approx(log_loss(own["clicked"], own["probability"]))
        best = own.pivot_table("probability", "search_id", "clicked", "max").dropna()
        assert row.ranked_first == pytest.approx(
            ((best[True] > best[False]) + 0.5 * (best[True] == best[False])).mean()
        )
    found = {row.position: row.click_rate for row in views.latest(trained).facts.ads.positions}
    assert found == pytest.approx(own.groupby("position")["clicked"].mean().to_dict())


def test_ads_come_best_first_each_in_the_position_of_its_rank(trained, click_log):
    ranked = rank_ads(trained, LATER, [*click_log["ads"]["ad_id"][::15], "never seen"], user_id="nobody")
    assert [ad.position for ad in ranked] == list(range(1, len(ranked) + 1))
    assert [ad.appeal for ad in ranked] == sorted((ad.appeal for ad in ranked), reverse=True)
    assert ranked[0].probability == ranked[0].appeal and ranked[2].probability < ranked[2].appeal
    usual = click_log["impressions"].query("position == 1")["clicked"].mean()
    # In this log, an ad that suits neither the query nor the user draws a fifth of the clicks of one that does.
    assert 1 / 10 < next(ad.appeal for ad in ranked if ad.ad_id == "never seen") / usual < 1
    assert rank_ads(trained, LATER, []) == []


@pytest.mark.parametrize(
    ("ad_ids", "positions", "message"),
    [
        ("ad1", None, "as a list"),
        (["a", None], None, "text or a whole number"),
        ([float("nan")], None, "text or a whole number"),
        (["\ud800"], None, "no character"),
        (["a"], [1, 2], "for each ad"),
        (["a"], [-1], "0 or more"),
        (["a"] * 10_001, None, "at most"),
    ],
)
def test_bad_candidates_are_explained(trained, ad_ids, positions, message):
    with pytest.raises(UserError, match=message):
        rank_ads(trained, LATER, ad_ids, positions=positions)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"ts": "1970-01-21T00:00:00"}, "before the log starts"), ({"query": "\ud800"}, "query")],
)
def test_a_search_that_cannot_be_scored_is_explained(trained, change, message):
    with pytest.raises(UserError, match=message):
        rank_ads(trained, [LATER[-1] | change], ["a"])


def test_an_ad_that_is_listed_twice_takes_one_position(trained):
    assert rank_ads(trained, LATER, ["a", "a", "b"]) == rank_ads(trained, LATER, ["a", "b"])


def test_ranking_needs_a_model(tmp_path):
    with pytest.raises(UserError, match="clicks train"):
        rank_ads(Workspace.create(tmp_path), LATER, ["a"])


def test_a_forgotten_user_is_ranked_as_a_stranger_at_once(copy, click_log):
    user = click_log["impressions"].query("clicked")["user_id"].mode()[0]
    ads, loaded = click_log["ads"]["ad_id"][::15].tolist(), Ranker.load(copy)
    assert rank_ads(copy, LATER, ads, user) != rank_ads(copy, LATER, ads)
    assert not loaded.is_stale(copy)
    erase(copy, [user])
    assert loaded.is_stale(copy)
    assert rank_ads(copy, LATER, ads, user) == rank_ads(copy, LATER, ads)
    assert traces(copy.root, user) == []


@pytest.mark.slow
def test_a_day_that_was_served_live_gets_the_same_scores_once_it_is_loaded(load, click_log):
    def before(day):
        return click_log | {
            name: click_log[name].query(f"ts < '{day}'") for name in ("searches", "impressions")
        }

    def deliver(day):
        for name, rows in before(day).items():
            rows.to_parquet(Path(ws.root).parent / f"{name}.parquet")
        refresh(ws)
        predict.predict(ws)

    ws = load(before("2026-01-11"))
    train_click_model(ws, ["guess"], force=True)
    trained = Ranker.load(ws)
    deliver("2026-01-12")
    assert trained.is_stale(ws)
    overnight = Ranker.load(ws)
    deliver("2026-01-13")
    batch = view(ws, "ad_scores").query("ts >= '2026-01-12'")
    assert len(batch) > 200
    replay(overnight, click_log, batch, earlier=100)


@pytest.mark.slow
def test_a_persons_history_serves_each_of_their_devices_until_one_is_forgotten(load, click_log):
    user = click_log["impressions"].query("clicked")["user_id"].mode()[0]
    identities = pd.DataFrame({"user_id": [user, "new-phone"], "person_id": "ann"})
    ws, ads = load(click_log | {"identities": identities}), click_log["ads"]["ad_id"][::15].tolist()
    train_click_model(ws, ["guess"], force=True)
    predict.predict(ws)
    assert rank_ads(ws, LATER, ads, "new-phone") == rank_ads(ws, LATER, ads, user) != rank_ads(ws, LATER, ads)
    erase(ws, ["new-phone"])
    assert traces(ws.root, user) == traces(ws.root, "new-phone") == []


@pytest.mark.slow
def test_retention_takes_old_days_out_of_what_is_ranked_by(copy):
    ws, loaded = Workspace.open(copy.root, ["privacy.retention_days=3"]), Ranker.load(copy)
    expire(ws)
    assert loaded.is_stale(ws)
    oldest = [
        str(pd.Timestamp(one.people.timeline.ts.min(), unit="us").date()) for one in (loaded, Ranker.load(ws))
    ]
    assert oldest == ["2026-01-05", "2026-01-10"]


@pytest.mark.slow
def test_coin_flips_give_an_auc_of_a_half(load, click_log):
    impressions = click_log["impressions"].copy()
    impressions["clicked"] = np.random.default_rng(0).random(len(impressions)) < 0.3
    ws = load(click_log | {"impressions": impressions})
    version = train_click_model(ws, ["guess"], force=True).version
    for row in views.evaluations(ws)[version].facts.ads.models:
        assert row.auc == pytest.approx(0.5, abs=0.04)
