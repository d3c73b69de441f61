"""The phrases in which a label's keyword means something else.

Meaning alone cannot tell these from the label. What people search for next can: those who search for "dog bed" go
on to type "dog", and those who search for "hot dog" seldom do.
"""

from collections.abc import Sequence

import numpy as np

from interest_tasks.interests import parameters
from interest_tasks.interests.keywords import Keyword, encode
from interest_tasks.interests.label import Label
from interest_tasks.interests.meaning.space import Space


def other_senses(space: Space, label: Label, closeness: np.ndarray) -> list[str]:
    """As terms joined by spaces. `closeness` is each part's, to the label."""
    keywords = encode(label.keys, space.index)
    words = [keyword[0] for keyword in keywords if len(keyword) == 1]
    pair, side = np.divmod(np.flatnonzero(_marked(space, words)), 2)
    phrase, beside = len(space.terms) + pair, space.pairs[pair, 1 - side]
    like_a_name = (closeness[beside] < parameters.FAINTEST) & (
        space.users[phrase] >= parameters.NAME_SHARE * space.users[beside]
    )
    bar = np.where(like_a_name, parameters.BELONGS, parameters.BELONGS / 2)
    other = (_belonging(space, keywords, phrase, ~like_a_name) < bar) & (closeness[phrase] < parameters.CLEAR)
    keys = (" ".join(space.terms[term] for term in terms) for terms in space.pairs[pair[other]])
    return [key for key in keys if key not in label.keys]


def leave_nothing(space: Space, label: Label, others: list[str]) -> bool:
    """Whether the other senses are all the use that its keywords have: piano, tennis and guitar "lessons"."""
    keywords = encode(label.keys, space.index)
    if not others or any(len(keyword) > 1 for keyword in keywords):
        return False
    words = [word for (word,) in keywords]
    phrases = len(space.terms) + np.flatnonzero(_marked(space, words).any(axis=1))
    return len(others) == len(phrases) and space.users[phrases].sum() >= space.users[words].sum()


def _belonging(space: Space, keywords: list[Keyword], parts: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """How often each part leads to a keyword, where 1 is as often as the keywords' own queries do.

    It is near `guess` for a part that too few people typed beside anything else.
    """
    led, people = np.zeros(len(space.users)), space.learnt.accompanied
    own = np.zeros(len(space.users), bool)  # The parts that hold a keyword, or are two terms of a longer one.
    for keyword in keywords:
        led = np.maximum(led, np.min([space.company_of(term) for term in keyword], axis=0))
        own[keyword[0]] |= len(keyword) == 1
        own[len(space.terms) :] |= np.add(*_marked(space, keyword).T, dtype=int) >= min(len(keyword), 2)
    usual, doubt = led[own].sum() / max(people[own].sum(), 1), parameters.BELONGING_DOUBT
    return (led[parts] + doubt * guess) / (usual * people[parts] + doubt)


def _marked(space: Space, terms: Sequence[int]) -> np.ndarray:
    """Beside the phrases' two terms: whether each is one of these."""
    marked = np.zeros(len(space.terms), bool)
    marked[list(terms)] = True
    return marked[space.pairs]
