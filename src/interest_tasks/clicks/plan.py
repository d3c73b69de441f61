"""The plan of one training run of the click models: its windows, samples and settings."""

import difflib
import logging
from datetime import date, timedelta
from importlib.metadata import version
from typing import Any

from interest_tasks import plans
from interest_tasks.clicks.feature_list import ENSEMBLE_SIZES
from interest_tasks.errors import UserError
from interest_tasks.sessions import links
from interest_tasks.settings.pinned import ClickSettings
from interest_tasks.storage import suppression
from interest_tasks.storage.artifacts import fingerprint
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

STAGES = 5
"""The version of the stages that follow a plan. Raise it when any of them would give another result."""
FORMAT = 1
"""Raise it when a feature changes its meaning, or a saved model its fields: old ones then need retraining."""
PARTS = ("train", "validation", "test")
PRODUCTION_MODEL = "boosted"
DEFAULT_MODELS = (PRODUCTION_MODEL, "crf", "markov", "guess")
MODELS = (
    *DEFAULT_MODELS,
    *("svm_linear", "svm_rbf", "tree", "network", "crf_guo", "svm_guo"),
    *("crf_rs", "crf_fs", "crf_ig", "svm_rs", "svm_fs", "svm_ig"),
)
BYTES_A_SEARCH = 16_000
"""The peak memory of computing features, for each search in a shard."""
BYTES_A_TRAINING_SEARCH = 9_000
"""The peak memory of the hungriest model, validation included, on top of the libraries'."""
LIBRARY_BYTES = 400_000_000


class Plan(plans.StoredPlan):
    KEY = "clicks/plans/{}"

    days: list[date]
    """The days that every source covers. On another day, no click does not mean that there was none."""
    validation_from: date
    test_from: date
    train_share: float
    validation_share: float
    software: str
    settings: ClickSettings

    def version(self, models: list[str]) -> str:
        """The name of these models of this run: what goes live, and what a rollback goes back to."""
        return f"{self.days[-1]}-c{fingerprint([self.name, sorted(models)])[:8]}"

    def window(self, part: str) -> tuple[date, date]:
        """The first and last day of `train`, `validation` or `test`."""
        edges = [self.days[0], self.validation_from, self.test_from, self.days[-1] + timedelta(1)]
        index = PARTS.index(part)
        return edges[index], edges[index + 1] - timedelta(1)


def software() -> str:
    """What a saved model depends on. scikit-learn promises nothing about a model from another version."""
    return f"click features {FORMAT} and scikit-learn {version('scikit-learn')}"


def model_names(text: str) -> list[str]:
    """The models that `default`, `all` or a list of names stands for."""
    groups = {"default": DEFAULT_MODELS, "all": MODELS}
    asked = [name.strip().lower() for name in text.split(",") if name.strip()] or ["default"]
    # One ensemble gives all four sizes, so `crf_rs35` is had by training `crf_rs`.
    sized = tuple(f"_rs{size}" for size in ENSEMBLE_SIZES)
    asked = [name[:-2] if name.endswith(sized) else name for name in asked]
    for name in asked:
        if name not in MODELS and name not in groups:
            advice = "".join(f" Did you mean {c}?" for c in difflib.get_close_matches(name, MODELS, n=1))
            raise UserError(
                f"There is no click model {name!r}.{advice} Choose all, or from {', '.join(MODELS)}."
            )
    return [model for model in MODELS if any(model in groups.get(name, [name]) for name in asked)]


def plan_clicks(ws: Workspace) -> Plan:
    """Cut the log into training, validation and held-out windows, in that order of time."""
    snapshot, settings = plans.read_log(ws), ws.settings
    days = snapshot.covered_days
    if not snapshot.has_ads or not days:
        raise UserError(
            "Click models learn from an ad log, and no day has both searches and impressions. "
            "Add [sources.impressions] to interest-tasks.toml, and run `interest-tasks ingest`."
        )
    earlier = [day for day in days if (days[-1] - day).days >= settings.holdout_days]
    validation_days = settings.clicks.validation_days or max(1, len(earlier) // 5)
    if len(earlier) <= validation_days:
        raise UserError(
            f"The log is too short: {len(days)} day(s) have searches and ads, and {settings.holdout_days} "
            f"held-out and {validation_days} validation day(s) leave none to train on. "
            "Load more days, or lower --holdout-days."
        )
    validation_from = earlier[-validation_days]
    fits = max(10_000, (settings.task_memory - LIBRARY_BYTES) // BYTES_A_TRAINING_SEARCH)
    room = min(settings.clicks.max_training_searches, fits)
    train = snapshot.between(days[0], validation_from - timedelta(1)).searches
    pins: dict[str, Any] = {
        "days": days,
        "validation_from": validation_from,
        "test_from": days[-1] - timedelta(settings.holdout_days - 1),
        "train_share": min(1, room / max(train, 1)),
        "validation_share": min(
            1, room / 2 / max(snapshot.between(validation_from, earlier[-1]).searches, 1)
        ),
        "shards": snapshot.shards(ws, BYTES_A_SEARCH),
        "software": software(),
        "settings": ClickSettings.of(settings),
    }
    name = f"{days[-1]}-{plans.digest(STAGES, pins, snapshot.fingerprint, suppression.digest(ws))}"
    snapshot = links.pinned(ws, snapshot, validation_from - timedelta(1))
    plan = Plan(name=name, log=snapshot, **pins).store(ws)
    log.info(
        "Planned click model %s: validation from %s, test from %s", name, validation_from, plan.test_from
    )
    return plan
