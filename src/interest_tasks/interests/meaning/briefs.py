"""From a brief in plain words, such as "people planning a wedding", to keywords that people really type."""

import numpy as np

from interest_tasks.interests import parameters
from interest_tasks.interests.keywords import Keyword
from interest_tasks.interests.meaning.space import Encode, Space, unit


def keywords(space: Space, brief: str, encoder: Encode | None) -> list[Keyword]:
    """The terms and phrases closest to the brief, best first. None if the log has nothing like it."""
    meaning = space.of_texts([brief])
    if encoder:
        meaning = unit(meaning + space.of_encoded(encoder([brief])))
    closeness = np.einsum("ij,j->i", space.vectors, meaning[0]) * (
        space.learnt.users >= parameters.MIN_PEOPLE
    )
    bar = max(parameters.BRIEF_NEAREST, parameters.BRIEF_SHARE * closeness.max(initial=0))
    found = [
        space.terms_of(part)
        for part in np.argsort(-closeness, kind="stable")[: sum(closeness >= bar)].tolist()
    ]
    # "wedding" finds every query that "wedding dress" would.
    wanted = [one for one in found if len(one) == 1 or not any((term,) in found for term in one)]
    return wanted[: parameters.BRIEF_KEYWORDS]
