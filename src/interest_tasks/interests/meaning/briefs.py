"""From a brief in plain words, such as "people planning a wedding", to keywords that people really type."""

import re
from itertools import pairwise

import numpy as np

from interest_tasks.interests import parameters
from interest_tasks.interests.keywords import Keyword
from interest_tasks.interests.meaning.space import Reader, Space, unit
from interest_tasks.text import wordlists
from interest_tasks.text.tokens import listed_keys, terms_of

SHORTLIST = 200
_LISTS = re.compile(r"[,&+/]|\s(?:and|or|und|oder|et|ou|y|o)\s", re.IGNORECASE)


def names_doers(brief: str) -> bool:
    """Whether it is one word that may name people by what they do. They search for golf, not for "golfers"."""
    return bool(re.fullmatch(r"[a-z]{3,}(er|or|ist)s", brief.strip().lower()))


def keywords(space: Space, brief: str, encoder: Reader | None) -> list[Keyword]:
    """The terms and phrases closest to the brief, best first. Empty if the log has nothing like it."""
    words, generic = terms_of(brief, space.language), listed_keys("generic", space.language)
    common = space.learnt.users >= parameters.MIN_PEOPLE
    typed = [
        space.index[w] for w in words if w in space.index and common[space.index[w]] and w not in generic
    ]
    read = _read(brief, encoder) if encoder else None
    meaning = space.of_texts([brief]) if read is None else space.of_encoded(read)
    rough = np.einsum("ij,j->i", space.vectors, meaning[0])
    shortlist, own = {}, set(pairwise(words))
    for part in np.flatnonzero(common)[np.argsort(-rough[common], kind="stable")[:SHORTLIST]].tolist():
        terms = tuple(space.terms[term] for term in space.terms_of(part))
        if terms in own or not generic.issuperset(terms):  # Two generic words can say much: "small business".
            shortlist[part] = " ".join(terms)
    if typed and names_doers(brief):
        # It may name a thing after all, such as "blenders", so only other forms of the word are wanted.
        shortlist = {part: text for part, text in shortlist.items() if text.startswith(words[0][:-3])}
    parts = np.array(list(shortlist), int)
    closeness = rough[parts]
    if encoder and read is not None:
        # Alone, the space favours a word's company ("shopping" for a car), and the encoder its spelling.
        closeness = (closeness + encoder.encode(list(shortlist.values())) @ read[0]) / 2
    bar = max(parameters.BRIEF_NEAREST, parameters.BRIEF_SHARE * closeness.max(initial=0))
    best = parts[np.argsort(-closeness, kind="stable")[: np.count_nonzero(closeness >= bar)]]
    # All must agree with the best, so "bird watchers" does not get "watchers", unless the brief lists several things.
    agrees = space.vectors[best] @ space.vectors[best[:1]].sum(axis=0) >= parameters.BRIEF_AGREEMENT
    in_brief, listed = np.isin(best, typed), bool(_LISTS.search(brief))
    # A word that the brief lacks must be no commoner than the best: "italian" is broader than Italy.
    narrow = space.users[best] <= space.users[best[:1]].sum()
    found = [
        space.terms_of(part) for part in best[np.where(in_brief, agrees | listed, agrees & narrow)].tolist()
    ]
    if encoder and not found:  # The brief may rest on a word that only the log knows, such as a brand.
        known = encoder.knows([space.terms[term] for term in typed])
        found = [(term,) for term, read_well in zip(typed, known, strict=True) if not read_well]
    # "wedding" finds every query that "wedding dress" would.
    wanted = [one for one in found if len(one) == 1 or not any((term,) in found for term in one)]
    return wanted[: parameters.BRIEF_KEYWORDS]


def _read(brief: str, encoder: Reader) -> np.ndarray:
    """The encoder's vector, as one row. It takes "anglers" for angles, unless their topic is added."""
    read = encoder.encode(
        [re.sub(r"(?i)^people (who )?", "", brief)]
    )  # These words would outweigh the topic.
    if names_doers(brief):
        topics = encoder.encode([line[0] for line in wordlists.lines("topics")])
        closeness = topics @ read[0]
        if closeness.max() >= parameters.BRIEF_TOPIC:
            return unit(read + topics[closeness.argmax()])
    return read
