"""Learning the vectors and the judge, against scikit-learn on all rows, judged on users that neither has seen."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.metrics import average_precision_score
from sklearn.preprocessing import normalize

from benchmarks.peers import sklearn_labels
from benchmarks.speed.row import Row
from interest_tasks import ragged
from interest_tasks.interests.keywords import Groups, encode
from interest_tasks.interests.labels import labels
from interest_tasks.interests.labels.candidates import Synopses, terms_in
from interest_tasks.interests.meaning import encoder
from interest_tasks.interests.meaning.judge import Judge
from interest_tasks.interests.meaning.learning import learn
from interest_tasks.interests.meaning.space import Reader, unit
from interest_tasks.interests.model import read_labels
from interest_tasks.interests.plan import plan_build
from interest_tasks.interests.profiles import paper
from interest_tasks.interests.sample import Sample
from interest_tasks.interests.terms.vocabulary import Vocabulary
from interest_tasks.storage.workspace import Workspace

TEST_SHARE = 0.1
EQUAL = 0.98
"""A model is as good as another when it reaches this share of its mean average precision."""


def compare(ws: Workspace, share: float) -> tuple[Row, Row]:
    """The peers fit `share` of the labels. Ours samples users, as it does in a build."""
    plan = plan_build(ws)
    cutoffs = labels.labels(ws, plan.name).facts.cutoffs
    vocabulary = Vocabulary(ws, plan)
    found = read_labels(ws, plan.version)
    groups = [encode(label.keys, vocabulary.index) for label in found]
    uncapped = plan.settings.labels.model_copy(update={"max_training_searches": plan.history.searches})
    everyone = plan.with_labels(uncapped)
    everything = Sample.read(ws, everyone, len(vocabulary), ("query",))
    histories = everything.histories

    order = np.random.default_rng(0).permutation(histories.users)
    tested, taught = np.split(order, [int(TEST_SHARE * len(order))])
    fits = np.cumsum(np.bincount(histories.user)[taught]) <= plan.settings.labels.max_training_searches
    test, whole, sample = (
        Synopses.of(histories.of_users(np.sort(u))) for u in (tested, taught, taught[fits])
    )
    nothing_barred = np.zeros(len(vocabulary), bool)
    features = paper.choose_features(sample, cutoffs["min_feature_queries"], nothing_barred)

    words = (vocabulary.terms, vocabulary.spellings, vocabulary.table["users"].to_numpy())
    loaded = encoder.load(ws, plan.settings.labels.encoder)
    model = _Timed(loaded) if loaded else None
    queries = everything.table["query"].filter(histories.latest & np.isin(histories.user, taught[fits]))

    start = time.process_time()
    space = learn(sample.histories, 1, *words, plan.settings.language, model)
    judge = Judge.fit(space, found, [], queries.combine_chunks(), sample.histories.user)
    ours = time.process_time() - start

    known = features[features < len(space.terms)]
    vectors = space.vectors[known]

    teaching, testing = _Task.of(whole, groups, features), _Task.of(test, groups, features)
    usable = [n for n in range(len(groups)) if teaching.about[:, [n]].nnz and testing.about[:, [n]].nnz]
    chosen = usable[:: round(1 / share)]
    peers = sklearn_labels.fit(teaching.rows, map(teaching.examples, chosen))
    quality = {
        name: testing.precision(chosen, weights, lambda rows: rows) for name, (_, weights) in peers.items()
    }
    our_quality = testing.precision(
        chosen, judge.topics[chosen].T, lambda rows: unit(rows[:, : len(known)] @ vectors)
    )
    scaled = f" (timed on {len(chosen)} of {len(groups)} labels, and scaled)" if share < 1 else ""
    seconds = {name: spent * len(usable) / len(chosen) for name, (spent, _) in peers.items()}

    def row(peer: str, name: str, target: float, note: str = "") -> Row:
        evidence = f"held-out mean average precision {our_quality:.3f} against {quality[name]:.3f}{note}"
        equal = our_quality >= EQUAL * quality[name]
        return Row("Classifier", peer + scaled, ours, seconds[name], target, equal, evidence)

    usual, by_speed = sklearn_labels.USUAL, sorted(seconds, key=seconds.__getitem__)
    fastest = next(name for name in by_speed if quality[name] >= EQUAL * min(our_quality, quality[usual]))
    poorer = by_speed[: by_speed.index(fastest)]
    note = "".join(f"; {name} takes {seconds[name]:.1f} s but scores {quality[name]:.3f}" for name in poorer)
    encoding = f"; {model.seconds:.1f} s of ours is the encoder" if model else ""
    return (
        row(f"{usual} on all {teaching.rows.shape[0]:,} themes", usual, 20, encoding),
        row(f"The fastest stock fit of equal quality: {fastest}", fastest, 2, note),
    )


@dataclass
class _Timed:
    """An encoder that counts its CPU seconds."""

    reader: Reader
    seconds: float = 0

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        start = time.process_time()
        vectors = self.reader.encode(texts)
        self.seconds += time.process_time() - start
        return vectors

    def knows(self, words: Sequence[str]) -> np.ndarray:
        return self.reader.knows(words)


@dataclass(frozen=True)
class _Task:
    """Tell a theme about a label, with that label's words hidden, from a theme that never names it."""

    synopses: Synopses
    queries: sparse.csr_array
    rows: sparse.csr_array
    about: sparse.csc_array
    holding: sparse.csc_array
    own: sparse.csr_array

    @classmethod
    def of(cls, synopses: Synopses, groups: Groups, features: np.ndarray) -> "_Task":
        histories = synopses.histories
        several = sparse.diags_array((synopses.sizes > 1).astype(np.float32))
        return cls(
            synopses,
            histories.search_terms[:, features],
            _unit(synopses.counts[:, features]),
            (several @ synopses.about(groups, 1)).tocsc(),
            synopses.holding(groups).tocsc(),
            terms_in(groups, histories.width)[:, features],
        )

    def examples(self, label: int) -> sklearn_labels.Examples:
        histories, about = self.synopses.histories, self.about[:, [label]].nonzero()[0]
        holds = self.holding[:, [label]].toarray().ravel() > 0
        others = ragged.grouping(histories.theme, histories.themes)[about] @ sparse.diags_array(1.0 - holds)
        hide = sparse.diags_array((self.own[[label]].toarray().ravel() == 0).astype(np.float32))
        positives = _unit(sparse.vstack([self.rows[about], others @ self.queries], "csr") @ hide)
        negative = self.synopses.sizes > 0
        negative[histories.theme[holds]] = False
        return positives[np.diff(positives.indptr) > 0], negative

    def precision(self, chosen: list[int], weights: np.ndarray, inputs: Callable) -> float:
        """`inputs` turns rows of features into what the weights apply to."""
        precisions, themes = [], inputs(self.rows)
        for label, column in zip(chosen, weights.T, strict=True):
            positives, negative = self.examples(label)
            scores = np.concatenate([inputs(positives) @ column, (themes @ column)[negative]])
            precisions.append(average_precision_score(np.arange(len(scores)) < positives.shape[0], scores))
        return float(np.mean(precisions))


def _unit(counts: sparse.csr_array) -> sparse.csr_array:
    return normalize((counts > 0).astype(np.float32))
