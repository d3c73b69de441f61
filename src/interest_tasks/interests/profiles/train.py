"""The `train` stage: fit the classifier and the affinity, and store them as plain arrays."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from interest_tasks.interests.artifacts import LABELS, WEIGHTS
from interest_tasks.interests.keywords import encode
from interest_tasks.interests.labels.candidates import Synopses
from interest_tasks.interests.model import read_labels
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles import classifier, paper, scoring
from interest_tasks.interests.profiles.affinity import Affinity, Traits
from interest_tasks.interests.profiles.classifier import Classifier
from interest_tasks.interests.profiles.scoring import Parts, Scorer, Thresholds
from interest_tasks.interests.profiles.tastes import Tastes
from interest_tasks.interests.sample import Sample
from interest_tasks.interests.terms.vocabulary import Vocabulary
from interest_tasks.storage.artifacts import Facts, Manifest
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)


def train(ws: Workspace, plan_name: str) -> Manifest:
    plan = Plan.open(ws, plan_name)
    return ws.commit(WEIGHTS.at(plan.version), plan.version, _train, ws, plan)


def load(ws: Workspace, plan: Plan, vocabulary: Vocabulary) -> Scorer:
    manifest = ws.require(WEIGHTS.at(plan.version))
    parts: dict = {}
    with np.load(ws.local_path(manifest, "weights.npz")) as arrays:
        kinds: tuple[Any, ...] = (Classifier, Thresholds, Tastes, Traits, Affinity)
        for name, kind in zip(Parts._fields, kinds, strict=True):
            if f"{name}.{kind._fields[0]}" in arrays:
                parts[name] = kind(*(arrays[f"{name}.{field}"] for field in kind._fields))
    groups = [encode(label.keys, vocabulary.index) for label in read_labels(ws, plan.version)]
    return Scorer(groups, Parts(**parts))


def _train(out: Path, ws: Workspace, plan: Plan) -> Facts:
    vocabulary = Vocabulary(ws, plan)
    chosen = ws.require(LABELS.at(plan.version))
    labels, cutoffs = read_labels(ws, plan.version), chosen.facts.cutoffs
    groups = [encode(label.keys, vocabulary.index) for label in labels]
    histories = Sample.read(ws, plan, len(vocabulary)).histories

    # A pregnancy must not put anyone in the audience for prams: sensitive words are evidence for nothing.
    barred = np.zeros(len(vocabulary), bool)
    barred[vocabulary.ids(ws.read_json(f"{chosen.folder}/sensitive.json"))] = True
    limits = plan.settings.labels

    # BLAS sums in another order on another number of cores.
    with threadpool_limits(1, "blas"):
        if plan.settings.method == "paper":
            synopses = Synopses.of(histories)
            features = classifier.choose_features(synopses, cutoffs["min_feature_queries"], barred)
            model = paper.fit(synopses, groups, features, cutoffs["min_theme_queries"])
            parts = Parts(model, Thresholds(np.full(len(labels), limits.paper_threshold, np.float32)))
        else:
            persistence = np.array([label.persistence for label in labels], np.float32)
            parts = scoring.fit(
                histories, groups, persistence, barred, cutoffs["min_feature_queries"], limits.active_days
            )
    arrays = {
        f"{name}.{field}": values
        for name, part in parts._asdict().items()
        if part is not None
        for field, values in part._asdict().items()
    }
    np.savez(out / "weights.npz", **arrays)
    log.info("Trained %d labels on %d features", len(labels), len(parts.classifier.features))
    return Facts()
