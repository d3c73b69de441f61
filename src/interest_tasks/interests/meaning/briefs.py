"""From a brief in plain words, such as "people planning a wedding", to keywords that people really type."""

from itertools import pairwise

import numpy as np

from interest_tasks.interests import parameters
from interest_tasks.interests.keywords import Keyword
from interest_tasks.interests.meaning.space import Reader, Space
from interest_tasks.text.tokens import listed_keys, terms_of

SHORTLIST = 200


def keywords(space: Space, brief: str, encoder: Reader | None) -> list[Keyword]:
    """The terms and phrases closest to the brief, best first. Empty if the log has nothing like it."""
    meaning = space.of_encoded(encoder.encode([brief])) if encoder else space.of_texts([brief])
    rough = np.einsum("ij,j->i", space.vectors, meaning[0])
    common = np.flatnonzero(space.learnt.users >= parameters.MIN_PEOPLE)
    generic, own = listed_keys("generic", space.language), set(pairwise(terms_of(brief, space.language)))
    shortlist = {}
    for part in common[np.argsort(-rough[common], kind="stable")[:SHORTLIST]].tolist():
        terms = tuple(space.terms[term] for term in space.terms_of(part))
        if terms in own or not generic.issuperset(terms):  # Two generic words can say much: "small business".
            shortlist[part] = " ".join(terms)
    parts = np.array(list(shortlist), int)
    closeness = rough[parts]
    if encoder:
        # Alone, the space favours a word's company ("shopping" for a car), and the encoder its spelling.
        closeness = (closeness + encoder.encode(list(shortlist.values())) @ encoder.encode([brief])[0]) / 2
    bar = max(parameters.BRIEF_NEAREST, parameters.BRIEF_SHARE * closeness.max(initial=0))
    best = parts[np.argsort(-closeness, kind="stable")[: np.count_nonzero(closeness >= bar)]]
    best = best[space.vectors[best] @ space.vectors[best[:1]].sum(axis=0) >= parameters.BRIEF_AGREEMENT]
    found = [space.terms_of(part) for part in best.tolist()]
    # "wedding" finds every query that "wedding dress" would.
    wanted = [one for one in found if len(one) == 1 or not any((term,) in found for term in one)]
    return wanted[: parameters.BRIEF_KEYWORDS]
