"""Score stored impressions."""

from collections.abc import Callable, Iterator, Mapping
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks import ragged
from interest_tasks.clicks.ads.features import NAMES
from interest_tasks.clicks.ads.model import DECIMALS, AdModel, probabilities
from interest_tasks.clicks.ads.store import Store
from interest_tasks.clicks.artifacts import AD_MODEL
from interest_tasks.errors import UserError
from interest_tasks.storage.workspace import Workspace

MODEL_FILE = "model.npz"
PREDICTIONS = pa.schema(
    {
        "search_id": pa.string(),
        "ad_id": pa.string(),
        "model": pa.string(),
        "probability": pa.float64(),
        "clicked": pa.bool_(),
        "appeal": pa.float64(),
        "position": pa.int32(),
        "user_id": pa.string(),
        "ts": pa.timestamp("us"),
    }
)
Scorer = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From their features, impressions' probability and appeal."""


def load_model(ws: Workspace, plan_name: str) -> AdModel | None:
    """None if the run has no ad model."""
    manifest = ws.manifest(AD_MODEL.at(plan_name))
    if manifest is None or not manifest.facts.models:
        return None
    try:
        with ws.explaining_losses():
            return AdModel.load(ws.fs.cat_file(ws.url(manifest, MODEL_FILE)))
    except ValueError:
        raise UserError(
            f"{ws.url(manifest, MODEL_FILE)} is damaged, or is from another release, and was not loaded. Delete "
            "manifests/clicks in the workspace, and run `interest-tasks clicks train` again."
        ) from None


def boosted(model: AdModel, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    log_odds = model.log_odds(x)
    return model.placed(log_odds, _slots(x)), probabilities(log_odds)


def baselines(store: Store) -> dict[str, Scorer]:
    """The position's click rate, and that times the ad's own rate."""

    def scaled(x: np.ndarray, factor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        placed, on_top = (
            (store.usual[slots] * factor).clip(10.0**-DECIMALS, 0.99).round(DECIMALS)
            for slots in (_slots(x), store.manifest.facts.top_slot)
        )
        return placed, on_top

    return {
        "position": lambda x: scaled(x, np.ones(len(x))),
        "ad_rate": lambda x: scaled(x, x[:, NAMES.index("ad_rate")].astype(float)),
    }


def predictions(
    store: Store, scorers: Mapping[str, Scorer], first: date, last: date
) -> Iterator[tuple[str, pa.Table]]:
    """For each shard and each scorer, its name and its rows for the searches of these days."""
    for shard in map(store.shard, range(store.manifest.facts.shards)):
        days = shard.table["ts"].to_numpy().astype("M8[D]")
        searches = shard.with_ads((days >= np.datetime64(first)) & (days <= np.datetime64(last)))
        x = store.features(shard.timeline, shard.pages(searches))
        offsets, _ = ragged.take(shard.timeline.offsets, searches)
        shown, owners = pc.list_flatten(shard.table["ads"].take(searches)), searches[ragged.owners(offsets)]
        known = {name: pc.struct_field(shown, name) for name in ("ad_id", "position", "clicked")}
        known |= {name: shard.table[name].take(owners) for name in ("search_id", "user_id", "ts")}
        for name, scorer in scorers.items():
            probability, appeal = scorer(x)
            scores = {"model": pa.repeat(name, len(x)), "probability": probability, "appeal": appeal}
            yield name, pa.table(known | scores, PREDICTIONS)


def _slots(x: np.ndarray) -> np.ndarray:
    return x[:, NAMES.index("slot")].astype(int)
