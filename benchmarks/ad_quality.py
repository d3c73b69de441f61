"""The ad model against a tuned Vowpal Wabbit, and the time of a ranking against scikit-learn's.

    python -m benchmarks.ad_quality [FOLDER] [--holdout-days 15] [--seed N]

FOLDER is as for `click_quality`. Without one, the log is simulated. Needs the `bench` extra.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks.click_quality import loaded
from benchmarks.peers import vowpal_ads
from interest_tasks import rank_ads, sql
from interest_tasks.clicks import views
from interest_tasks.clicks.ads.evaluate import measure
from interest_tasks.clicks.ads.features import NAMES
from interest_tasks.clicks.ads.ranker import Ranker
from interest_tasks.clicks.plan import Plan
from interest_tasks.pipeline import train_click_model
from interest_tasks.storage import database
from interest_tasks.storage.workspace import Workspace

CANDIDATES = 20


def quality(ws: Workspace, scratch: Path) -> None:
    live = views.latest(ws)
    assert live and live.facts.ads
    ads = live.facts.ads
    vowpal_ads.predictions(ws, Plan.open(ws, live.facts.plan), scratch).to_parquet(scratch / "vw.parquet")
    with database.connect() as con:
        rival, _ = measure(con, "vowpal_wabbit", str(scratch / "vw.parquet"))
    print(f"{'model':14} log loss    AUC  clicked first  predicted/actual  impressions")
    for row in sorted([*ads.models, rival], key=lambda row: row.log_loss):
        print(
            f"{row.model:14} {row.log_loss:8.4f} {row.auc:6.4f} {row.ranked_first or 0:14.1%} "
            f"{row.predicted_clicks / row.actual_clicks:17.3f} {row.impressions:12,}"
        )
    ours = next(row for row in ads.models if row.model == "boosted")
    print(
        f"\nLog loss: {1 - ours.log_loss / rival.log_loss:.1%} below Vowpal Wabbit's (target on web2006: 15%)"
    )
    print(f"Predicted clicks: {ours.predicted_clicks / ours.actual_clicks - 1:+.1%} (target: within 5%)")
    if added := ads.interests:
        print(f"Interests lower log loss by {added.gain:.5f} ± {added.margin or 0:.5f}")


def speed(ws: Workspace) -> None:
    """Sessions of three held-out queries, on the day after the log, by users with stored histories."""
    rng, ranker = np.random.default_rng(0), Ranker.load(ws)
    held_out = "SELECT user_id, query FROM searches SEMI JOIN ad_predictions USING (search_id) ORDER BY ts, search_id"
    searches, ad_ids = sql(ws, held_out).to_pandas(), list(ranker.store.catalog.rows)
    start = pd.Timestamp(ranker.store.manifest.facts.last_day) + pd.Timedelta(days=1)
    # The same number of trees, leaves and features as ours.
    trees = len(ranker.model.roots)
    leaves = max(2, int((ranker.model.nodes["feature"] < 0).sum() / trees))
    x = rng.random((5000, len(NAMES)))
    bare = HistGradientBoostingClassifier(
        max_iter=trees, max_leaf_nodes=leaves, max_bins=16, early_stopping=False
    )
    bare.fit(x, rng.random(len(x)) < x[:, 0])
    ours, theirs = [], []
    for _ in range(500):
        picked, ads = searches.sample(3, random_state=rng), rng.choice(ad_ids, CANDIDATES + 4, False).tolist()
        shown = [{"ad_id": ad, "position": n + 1, "clicked": n == 0} for n, ad in enumerate(ads[CANDIDATES:])]
        session = [
            {"ts": f"{start + pd.Timedelta(minutes=n)}", "query": query, "ads": shown}
            for n, query in enumerate(picked["query"])
        ]
        ours.append(_seconds(rank_ads, ws, session, ads[:CANDIDATES], picked["user_id"].iloc[0]))
        theirs.append(_seconds(bare.predict_proba, x[:CANDIDATES]))
    median, slow, usual = np.median(ours), np.quantile(ours, 0.99), np.median(theirs)
    print(
        f"Ranking {CANDIDATES} ads: {median * 1e3:.2f} ms, and 99% within {slow * 1e3:.2f}. That is "
        f"{median / usual:.2f} times predict_proba's {usual * 1e3:.2f} ms with {trees} trees (target: at most 2)"
    )


def _seconds(call: Callable, *arguments: object) -> float:
    start = time.process_time()
    call(*arguments)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--holdout-days", type=int, default=15)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        ws = loaded(Path(scratch), args.folder, args.seed, args.holdout_days)
        train_click_model(ws, ["markov"], force=True)
        quality(ws, Path(scratch))
        speed(ws)


if __name__ == "__main__":
    main()
