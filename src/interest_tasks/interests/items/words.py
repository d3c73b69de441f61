"""The words of a catalogue that few people search for, so that the log cannot say what they mean."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import compress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks import ragged
from interest_tasks.interests import parameters
from interest_tasks.interests.keywords import match_tokens
from interest_tasks.interests.labels.sensitive import listed_topic
from interest_tasks.interests.meaning.space import Reader, Space
from interest_tasks.text.spelling import is_common_word
from interest_tasks.text.tokens import Tokens, keys_of, listed_keys, tokenise


class Word(NamedTuple):
    stand_in: str
    """The log's nearest term, if the log lacks the word and has one that is near enough."""
    sensitive: bool


def rare(space: Space, catalogue: Iterable[pa.RecordBatch]) -> list[str]:
    """The commonest first."""
    common = {*compress(space.terms, space.users >= parameters.MIN_PEOPLE)}
    common |= listed_keys("generic", space.language)
    counts: Counter[str] = Counter()
    for items in catalogue:
        tokens = _tokens(items, space.language)
        for word, term, count in zip(
            tokens.words, tokens.term_of_word, np.bincount(tokens.word_ids), strict=True
        ):
            if word.isalpha() and tokens.terms[term] not in common:
                counts[word] += count
    return sorted(counts, key=lambda word: (-counts[word], word))[: parameters.MAX_TITLE_WORDS]


def read(
    words: list[str], space: Space, encoder: Reader | None, suggests: Callable[[str], str | None]
) -> dict[str, Word]:
    """`suggests` gives the sensitive topic that a word suggests. No word's result depends on the others."""
    # The encoder only sees the spelling of a word that it does not know.
    known = list(compress(words, encoder.knows(words))) if encoder else []
    lacking = list(compress(known, np.count_nonzero(space.of_texts(known), axis=1) == 0))
    nearest = _stand_ins(lacking, space, encoder) if encoder and lacking else {}
    # A made-up brand may be spelt like a medicine, so only the lists judge it.
    readable = {word for word in words if is_common_word(word, space.language)}.union(known)
    topics = (
        suggests(word) if word in readable else listed_topic(key, space.language, doubtful=True)
        for word, key in zip(words, keys_of(words, space.language), strict=True)
    )
    return {word: Word(nearest.get(word, ""), bool(topic)) for word, topic in zip(words, topics, strict=True)}


def explained(
    items: pa.RecordBatch, words: Mapping[str, Word], space: Space, sensitive: list[str]
) -> pa.RecordBatch:
    """The items that have no sensitive rare word, with the columns `stand_ins` and `understood`.

    An item is understood if the log knows half of its words, or if one is among the `sensitive` keys.
    """
    tokens = _tokens(items, space.language)
    item, meant = ragged.owners(tokens.offsets), [words.get(word, Word("", False)) for word in tokens.words]
    risky = np.array([one.sensitive for one in meant], bool)[tokens.word_ids]
    stand_ins = pa.array([one.stand_in for one in meant], pa.string()).take(tokens.word_ids)
    joined = pc.binary_join(pa.ListArray.from_arrays(tokens.offsets.astype(np.int32), stand_ins), " ")
    known = np.bincount(item, space.ids(tokens) < len(space.terms), len(items))
    understood = (2 * known >= np.diff(tokens.offsets)) & (known > 0)
    understood |= match_tokens(tokens, [sensitive]).toarray()[:, 0] > 0
    items = items.append_column("stand_ins", pc.utf8_trim_whitespace(joined))
    return items.append_column("understood", pa.array(understood)).filter(
        np.bincount(item, risky, len(items)) == 0
    )


def _stand_ins(words: list[str], space: Space, encoder: Reader) -> dict[str, str]:
    terms = list(compress(space.terms, space.users >= parameters.MIN_PEOPLE))[: parameters.MAX_STAND_INS]
    vectors, found = encoder.encode(terms).astype(np.float64), {}
    for word, vector in zip(words, encoder.encode(words), strict=True):
        closeness = vectors @ vector
        if closeness.max(initial=0) >= parameters.STAND_IN:
            found[word] = terms[closeness.argmax()]
    return found


def _tokens(items: pa.RecordBatch, language: str) -> Tokens:
    return tokenise(pc.binary_join_element_wise(items["title"], items["category"], " "), language)
