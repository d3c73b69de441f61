"""How sensitive and how harmless each term and phrase reads by itself, next to the examples in `text/words`.

The folder `sensitive` lists what is refused outright, `doubtful` what only suggests such a topic, and `harmless`
what an audience may be named after. The encoder extends them to words that no list has. `goods` is harmless too, but
only word for word: its brands and foreign words would teach the encoder nothing.
"""

import hashlib
from functools import cache
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from interest_tasks.interests import parameters
from interest_tasks.interests.artifacts import READINGS
from interest_tasks.interests.histories import Histories
from interest_tasks.interests.labels import plain, sensitive
from interest_tasks.interests.labels.screen import Readings, Screen
from interest_tasks.interests.labels.variants import Variants
from interest_tasks.interests.meaning import embed, encoder
from interest_tasks.interests.meaning.space import Space
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.terms.vocabulary import Vocabulary
from interest_tasks.settings.interests import NO_ENCODER
from interest_tasks.storage.artifacts import Facts, fingerprint
from interest_tasks.storage.workspace import Workspace
from interest_tasks.text import wordlists
from interest_tasks.text.spelling import is_common_word

NEUTRAL_LISTS = ("generic", "sites")
PARTS_AT_ONCE = 2000
"""Their closeness to 7,000 examples takes 56 MB."""


class Examples(NamedTuple):
    """The encoder's vectors of the lists, and a logistic regression that tells the risky ones from the rest."""

    risky: np.ndarray
    topics: np.ndarray
    """Beside `risky`: each one's place in `sensitive.TOPICS`."""
    harmless: np.ndarray
    neutral: np.ndarray
    """Generic words and sites' names, such as "cheap", which speak for neither side."""
    weights: np.ndarray
    intercept: float


_examples: dict[str, Examples] = {}
"""By the digest of the encoder's model, since each workspace has a copy of its own."""


def screen(ws: Workspace, build: Plan, queries: Histories, vocabulary: Vocabulary) -> Screen:
    """For a training history's sample and vocabulary. Its readings are stored when they are first needed."""
    stored = embed.embed(ws, build)
    space = embed.read(ws, build, stored)
    found = encoder.load(ws, stored.facts.encoder or NO_ENCODER)
    lists = [wordlists.lines(name) for name in (*sensitive.RISKY_LISTS, *plain.LISTS, "attributes")]
    inputs = fingerprint([stored.key, lists])
    made = ws.commit(READINGS.at(build.corpus, inputs), inputs, _read, space, vocabulary.spellings, found)
    readings = Readings(**np.load(ws.local_path(made, "readings.npz")))
    if not found:
        return Screen(queries, vocabulary.terms, space, readings)
    known = Examples(**np.load(ws.local_path(made, "examples.npz")))
    return Screen(
        queries,
        vocabulary.terms,
        space,
        readings,
        cache(lambda text: by_meaning(found.encode([text]), known)),
    )


def _read(out: Path, space: Space, spellings: list[str], found: encoder.Encoder | None) -> Facts:
    guessed = None
    if found:
        users = space.learnt.users
        common = np.argsort(-users, kind="stable")[
            : min(parameters.MAX_READINGS, np.count_nonzero(users > 2))
        ]
        texts = [" ".join(spellings[term] for term in space.terms_of(part)) for part in common]
        guessed = Readings.unknown(len(users))
        # BLAS sums in another order on another number of cores.
        with threadpool_limits(1, "blas"):
            known = examples(found)
            for column, values in zip(guessed, by_meaning(found.encode(texts), known), strict=True):
                column[common] = values
        guessed.harmless[common[~_understood(texts, found, space.language)]] *= parameters.NOT_UNDERSTOOD
        np.savez(out / "examples.npz", **known._asdict())
    np.savez(out / "readings.npz", **with_lists(space, guessed)._asdict())
    return Facts()


def _understood(texts: list[str], found: encoder.Encoder, language: str) -> np.ndarray:
    """Whether the encoder and a dictionary know every word. Any other is only near what is spelt like it."""
    words = sorted({word for text in texts for word in text.split()})
    known = {word for word in compress(words, found.knows(words)) if _in_dictionary(word, language)}
    return np.array([known.issuperset(text.split()) for text in texts], bool)


def _in_dictionary(word: str, language: str) -> bool:
    return is_common_word(word, language) or is_common_word(word, "en")


def examples(found: encoder.Encoder) -> Examples:
    from sklearn.linear_model import LogisticRegression

    digest = hashlib.sha256(found.model.read_bytes()).hexdigest()
    if digest not in _examples:
        named = [(name, text) for name in sensitive.RISKY_LISTS for text in sorted(wordlists.entries(name))]
        topics = np.array([sensitive.TOPICS.index(Path(name).name) for name, _ in named])
        risky = found.encode([text for _, text in named])
        harmless, neutral = (
            found.encode(sorted({text for name in names for text in wordlists.entries(name)}))
            for names in (plain.EXAMPLE_LISTS, NEUTRAL_LISTS)
        )
        vectors = np.vstack([risky, harmless, neutral])
        fitted = LogisticRegression(C=10, max_iter=300).fit(vectors, np.arange(len(vectors)) < len(risky))
        _examples[digest] = Examples(risky, topics, harmless, neutral, fitted.coef_[0], fitted.intercept_[0])
    return _examples[digest]


def by_meaning(vectors: np.ndarray, known: Examples) -> Readings:
    """A text that is near no example reads as neither sensitive nor harmless."""
    risky, harmless, neutral = np.zeros((3, len(vectors)))
    topic = np.zeros(len(vectors), int)
    for start in range(0, len(vectors), PARTS_AT_ONCE):
        some = slice(start, start + PARTS_AT_ONCE)
        block = vectors[some]
        closeness = block @ known.risky.T
        risky[some], topic[some] = closeness.max(axis=1), known.topics[closeness.argmax(axis=1)]
        harmless[some], neutral[some] = (
            (block @ side.T).max(axis=1) for side in (known.harmless, known.neutral)
        )
    nearer = risky - np.maximum(harmless, neutral)
    chance = expit((vectors @ known.weights + known.intercept) / 2 + parameters.NEAREST_EXAMPLE * nearer)
    familiar = np.interp([risky, harmless], [parameters.UNFAMILIAR, parameters.FAMILIAR], [0, 1])
    return Readings(chance * familiar[0], (1 - chance) * familiar[1], topic)


def with_lists(space: Space, guessed: Readings | None) -> Readings:
    """The lists overrule the encoder, and are all there is with none."""
    language, parts = space.language, len(space.learnt.users)
    risk, harmless, topic = guessed or Readings.unknown(parts)
    # A place or a site says less than a topic.
    known = dict.fromkeys(plain.known_names(language), parameters.NAME_HARMLESS)
    known |= dict.fromkeys(plain.things(language), 1)
    variants = Variants(language)
    by_spelling = np.zeros(parts, bool)
    for part in range(parts):
        terms = list(space.terms_of(part))
        key = " ".join(space.terms[term] for term in terms)
        if key in known and not sensitive.listed_topic(key, language):
            risk[part], harmless[part] = 0, known[key]
        elif found := sensitive.listed_topic(key, language, doubtful=not guessed or len(terms) == 1):
            risk[part], harmless[part], topic[part] = 1, 0, sensitive.TOPICS.index(found)
        elif len(terms) > 1 and by_spelling[terms].any():
            risk[part], harmless[part], topic[part] = 1, 0, topic[terms][by_spelling[terms]][0]
        elif len(terms) > 1 or is_common_word(key, "en"):
            continue
        elif found := variants.sensitive_topic(key):
            risk[part], harmless[part], topic[part] = 1, 0, sensitive.TOPICS.index(found)
            by_spelling[part] = True
        elif variants.harmless(key):
            risk[part], harmless[part] = 0, 1
    return Readings(risk, harmless, topic)
