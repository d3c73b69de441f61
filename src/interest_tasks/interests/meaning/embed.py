"""A training history's space of meaning, learnt when it is first needed and shared by its versions."""

import logging
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from interest_tasks.interests.artifacts import SPACE, SpaceFacts
from interest_tasks.interests.meaning import briefs, encoder, learning
from interest_tasks.interests.meaning.space import Learnt, Space
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.sample import Sample
from interest_tasks.interests.terms.vocabulary import Vocabulary
from interest_tasks.storage.artifacts import Manifest, fingerprint
from interest_tasks.storage.workspace import Workspace
from interest_tasks.text import wordlists

log = logging.getLogger(__name__)


def embed(ws: Workspace, build: Plan) -> Manifest[SpaceFacts]:
    limits = build.settings.labels
    found = encoder.load(ws, limits.encoder)
    inputs = [limits.encoder if found else None, limits.max_training_searches, wordlists.lines("topics")]
    return ws.commit(SPACE.at(build.corpus, fingerprint(inputs)), inputs, _embed, ws, build, found)


def read(ws: Workspace, plan: Plan, stored: Manifest[SpaceFacts]) -> Space:
    with np.load(ws.local_path(stored, "space.npz")) as arrays:
        learnt = Learnt(**arrays)
    return Space(Vocabulary(ws, plan).terms[: stored.facts.terms], plan.settings.language, learnt)


def keywords_for(ws: Workspace, build: Plan, brief: str) -> list[tuple[int, ...]]:
    """The log's own terms and phrases for a brief in plain words, best first."""
    found = encoder.load(ws, build.settings.labels.encoder)
    return briefs.keywords(read(ws, build, embed(ws, build)), brief, found)


def _embed(out: Path, ws: Workspace, build: Plan, found: encoder.Encoder | None) -> SpaceFacts:
    vocabulary = Vocabulary(ws, build)
    sample = Sample.read(ws, build, len(vocabulary))
    words = (vocabulary.terms, vocabulary.spellings, vocabulary.table["users"].to_numpy())
    # BLAS sums in another order on another number of cores.
    with threadpool_limits(1, "blas"):
        space = learning.learn(sample.histories, sample.share, *words, build.settings.language, found)
    np.savez(out / "space.npz", **space.learnt._asdict())
    name = build.settings.labels.encoder if found else None
    log.info(
        "Vectors for %d terms and %d phrases, with %s",
        len(space.terms),
        len(space.pairs),
        name or "no encoder",
    )
    return SpaceFacts(terms=len(space.terms), phrases=len(space.pairs), encoder=name)
