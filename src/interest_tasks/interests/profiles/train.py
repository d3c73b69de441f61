"""The `train` stage: learn what each label looks like in queries, and store that as plain arrays."""

import logging
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from threadpoolctl import threadpool_limits

from interest_tasks.interests.artifacts import SPACE, TOPICS, WEIGHTS, TopicFacts
from interest_tasks.interests.keywords import encode
from interest_tasks.interests.label import Label
from interest_tasks.interests.labels.candidates import Synopses
from interest_tasks.interests.meaning import embed
from interest_tasks.interests.meaning.judge import Judge
from interest_tasks.interests.model import Model
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles import paper
from interest_tasks.interests.sample import Sample
from interest_tasks.interests.terms.vocabulary import Vocabulary
from interest_tasks.storage.artifacts import Facts, Manifest
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)


def train(ws: Workspace, plan_name: str) -> Manifest:
    """Train a plan's version. Whoever needs the result calls this, so a version that lacks it gets it then."""
    build = Plan.open(ws, Plan.open(ws, plan_name).version)
    if build.settings.method == "paper":
        return ws.commit(WEIGHTS.at(build.version), build.version, _train_paper, ws, build)
    return ws.commit(TOPICS.at(build.version), build.version, _train_topics, ws, build)


def load_classifier(ws: Workspace, plan: Plan) -> paper.Classifier:
    """The classifier of a plan that uses the paper's method."""
    with np.load(ws.local_path(train(ws, plan.name), "weights.npz")) as arrays:
        return paper.Classifier(*(arrays[f"classifier.{name}"] for name in paper.Classifier._fields))


def load_judge(ws: Workspace, plan: Plan) -> Judge:
    """The judge of a plan that uses the default method."""
    stored, model = train(ws, plan.name), Model.open(ws, plan.version)
    space = embed.read(ws, plan, ws.require(SPACE.at(plan.corpus, stored.facts.space)))
    with np.load(ws.local_path(stored, "topics.npz")) as arrays:
        return Judge(space, model.labels, model.sensitive_keys, arrays["topics"])


def any_judge(ws: Workspace, plan: Plan) -> Judge:
    """The paper's method has no judge of its own, but rules and conversions still need each item's labels."""
    if plan.settings.method != "paper":
        return load_judge(ws, plan)
    build = Plan.open(ws, plan.version)
    return fit_judge(ws, build, embed.embed(ws, build), Model.open(ws, build.version).labels)


def fit_judge(ws: Workspace, build: Plan, space: Manifest, labels: list[Label]) -> Judge:
    """A judge for any labels, on a version's training history. Nothing is stored."""
    sample = Sample.read(ws, build, len(Vocabulary(ws, build)), ("query",))
    distinct = sample.histories.latest
    return Judge.fit(
        embed.read(ws, build, space),
        labels,
        Model.open(ws, build.version).sensitive_keys,
        sample.table["query"].filter(distinct).combine_chunks(),
        sample.histories.user[distinct],
    )


def _train_topics(out: Path, ws: Workspace, build: Plan) -> TopicFacts:
    space = embed.embed(ws, build)
    judge = fit_judge(ws, build, space, Model.open(ws, build.version).labels)
    np.savez(out / "topics.npz", topics=judge.topics)
    log.info("Trained %d labels", len(judge.labels))
    return TopicFacts(space=space.fingerprint)


def _train_paper(out: Path, ws: Workspace, build: Plan) -> Facts:
    vocabulary, model = Vocabulary(ws, build), Model.open(ws, build.version)
    cutoffs = model.facts.cutoffs
    groups = [encode(label.keys, vocabulary.index) for label in model.labels]
    synopses = Synopses.of(Sample.read(ws, build, len(vocabulary)).histories)

    # A pregnancy must not put anyone in the audience for prams: sensitive words are evidence for nothing.
    barred = pc.is_in(vocabulary.table["term"], pa.array(model.sensitive_keys)).to_numpy()
    features = paper.choose_features(synopses, cutoffs["min_feature_queries"], barred)
    # BLAS sums in another order on another number of cores.
    with threadpool_limits(1, "blas"):
        fitted = paper.fit(synopses, groups, features, cutoffs["min_theme_queries"])
    np.savez(out / "weights.npz", **{f"classifier.{name}": one for name, one in fitted._asdict().items()})
    log.info("Trained %d labels on %d features", len(groups), len(features))
    return Facts()
