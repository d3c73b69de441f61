"""What each part of the default method earns: the topic trial again, with that part turned off."""

from collections.abc import Sequence
from unittest import mock

import numpy as np

from benchmarks.quality.topics import Trial
from interest_tasks.interests import parameters
from interest_tasks.interests.meaning import encoder
from interest_tasks.interests.meaning.judge import Judge
from interest_tasks.interests.meaning.learning import learn
from interest_tasks.interests.profiles import evidence, membership
from interest_tasks.interests.sample import Sample
from interest_tasks.interests.terms.vocabulary import Vocabulary

NO_ENCODER = "The encoder"
WITHOUT: dict[str, dict[str, float]] = {
    "Nothing": {},
    NO_ENCODER: {},
    "The themes' context": {"CONTEXT_WEIGHT": 0},
    "Ignoring it for words that it does not know": {"LETTERS_A_PIECE": 0},
    "Phrases": {"MAX_PHRASES": 0},
    "Evening out": {"EVENING": np.inf},
    "Rival topics": {"RIVALRY": 0, "NAMED_RIVALRY": 0},
    "Trust in popular queries": {"POPULAR_TRUST": 0},
    "Trust in a broad label": {"BROAD_TRUST": 0},
    "Doubt in common words": {"COMMON_DOUBT": 0},
    "Other senses": {"CLEAR": -1},
    "Near misses": {"SHARPNESS": 1000, "HALF_CLOSE": 0.6},
    "Popularity": {"MAX_POPULARITY": 1},
    "Recency": {"HALF_LIFE_DAYS": np.inf},
    "The second day": {"MEMBER_DAYS": 1},
}


def compare(trial: Trial) -> None:
    print("\n| Without | Ranking | Members | Size |")
    for name, (ranking, members, size) in zip(WITHOUT, _measure(trial), strict=True):
        print(f"| {name} | {ranking:.2f} | {members:.2f} | {size:.0f} |")


def _measure(trial: Trial) -> list[tuple[float, float, float]]:
    ws, plan, users = trial.backtest.ws, trial.backtest.plan, trial.backtest.users
    vocabulary = Vocabulary(ws, plan)
    words = (vocabulary.terms, vocabulary.spellings, vocabulary.table["users"].to_numpy())
    sample = Sample.read(ws, plan, len(vocabulary), ("query",))
    h, queries = sample.histories, sample.table["query"].combine_chunks()
    row = users.get_indexer(h.user_ids.to_pylist())
    active = membership.active(h, plan.today, plan.settings.labels.active_days)
    model = encoder.load(ws, plan.settings.labels.encoder)
    if model is None:
        raise SystemExit("The ablation needs the encoder.")
    known: dict[str, np.ndarray] = {}

    def encode_once(texts: Sequence[str]) -> np.ndarray:
        new = [text for text in texts if text not in known]
        known.update(zip(new, model.encode(new), strict=True))
        return np.array([known[text] for text in texts])

    reader, results = mock.Mock(encode=encode_once, knows=model.knows), []
    for name, changes in WITHOUT.items():
        with mock.patch.dict(vars(parameters), changes):
            space = learn(
                h, sample.share, *words, plan.settings.language, None if name == NO_ENCODER else reader
            )
            sensitive = trial.backtest.model.sensitive_keys
            judge = Judge.fit(space, trial.labels, sensitive, queries.filter(h.latest), h.user[h.latest])
            found = evidence.affinities(evidence.weigh(judge, h, queries, plan.today), h, plan.today)
        scores, members = np.zeros(trial.opened.shape), np.zeros_like(trial.opened)
        scores[row[found.user], found.label] = found.score
        members[row[found.user], found.label] = found.member & active[found.user]
        results.append(
            (*trial.ratios(scores, members, trial.judged), members[:, trial.judged].sum(axis=0).mean())
        )
    return results
