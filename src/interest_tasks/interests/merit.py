"""Candidates ranked as an editor would: interests first, each once, with places and sites apart."""

import os
from dataclasses import dataclass, field

import numpy as np

from interest_tasks.interests.candidates import Cutoffs, terms_in
from interest_tasks.interests.contexts import Contexts
from interest_tasks.interests.keywords import Keyword
from interest_tasks.interests.model import Kind
from interest_tasks.interests.survey import Survey
from interest_tasks.text.spelling import is_common_word

MAX_CANDIDATES = 3000
SAME_STEM = 0.2
"""The similarity of contexts at which "garden" and "gardening" are one label."""
SUBSTITUTES = 0.7
"""The similarity at which two words that are seldom typed together ("car", "auto") are one label."""
COVERED = 0.75
"""The similarity at which a word ("putter") adds nothing to a better label ("golf")."""
PLACE_SHARE = 0.3


@dataclass
class Candidate:
    keywords: list[Keyword]
    """The first names the label."""
    kind: Kind = "interest"
    name: str | None = None
    """Given by an advertiser."""
    aliases: list[str] = field(default_factory=list)
    """The names, as keys, of labels that the analyst merged into it."""


def by_users(survey: Survey, cutoffs: Cutoffs) -> list[Candidate]:
    """The paper's list before its editor saw it."""
    words = survey.synopses.words(cutoffs.min_theme_queries, cutoffs.min_users)[:MAX_CANDIDATES]
    return [
        Candidate([word]) for word, hidden in zip(words, survey.sensitive(words), strict=True) if not hidden
    ]


def by_merit(survey: Survey, cutoffs: Cutoffs, incumbents: list[Keyword]) -> list[Candidate]:
    """`incumbents` name the previous version's labels. They stay on half the evidence, so ids are steady."""
    synopses, steady = survey.synopses, set(incumbents)
    phrases, absorbed = synopses.phrases(cutoffs.min_users)
    words = [w for w in synopses.words(cutoffs.min_theme_queries, cutoffs.min_users) if w not in absorbed]
    generic, names = survey.listed("generic"), survey.listed("names")
    places, sites = survey.listed("places"), survey.listed("sites")
    dull = survey.marks(generic | names | places) | np.array([not _wordlike(t) for t in survey.terms], bool)
    pool = [
        keyword
        for keyword in dict.fromkeys([*incumbents, *phrases, *words])
        if keyword in places or keyword in sites or not dull[list(keyword)].all()
        if all(_wordlike(survey.terms[term]) for term in keyword)
    ]
    users = synopses.users(synopses.about([[keyword] for keyword in pool], cutoffs.min_theme_queries))
    users = users * np.array([2 if keyword in steady else 1 for keyword in pool], int)
    enough = (users >= cutoffs.min_users) & ~survey.sensitive(pool)
    best = [i for i in np.lexsort(([survey.key(k) for k in pool], -users)) if enough[i]][:MAX_CANDIDATES]
    pool, users = [pool[i] for i in best], users[best]
    if not pool:
        return []

    groups = [[keyword] for keyword in pool]
    contexts = Contexts.of(synopses, groups)
    common = np.array([all(is_common_word(survey.spellings[t], survey.language) for t in k) for k in pool])
    local = contexts.share(survey.marks(places))
    merit = np.sqrt(users) * (contexts.revealed() + 0.05) * np.where(common, 1, 0.5) * (1 - local) ** 2
    holding = synopses.holding(groups)
    together = (holding.T @ holding).toarray()
    similar = contexts.similarities(terms_in(groups, len(survey.terms)))

    ranked: dict[int, Candidate] = {}
    # Incumbents go first, so that a merge does not swap its two sides from one build to the next.
    for i in np.lexsort((-merit, [keyword not in steady for keyword in pool])):
        keyword = pool[i]
        parts = {keyword, *((term,) for term in keyword)}
        kind: Kind = "interest"
        if keyword in sites:
            kind = "site"
        elif parts & places or (not common[i] and local[i] >= PLACE_SHARE):
            kind = "place"
        candidate = Candidate([keyword], kind)
        akin = [
            j for j in np.argsort(-similar[i], kind="stable")[:30] if j in ranked and ranked[j].kind == kind
        ]
        if kind == "interest" and keyword not in steady:
            twins = (j for j in akin if _twins(survey.key(keyword), survey.key(pool[j]), similar[i, j]))
            apart = (
                j for j in akin if similar[i, j] >= SUBSTITUTES and together[i, j] < 0.005 * together[i, i]
            )
            if (twin := next(twins, next(apart, None))) is not None:
                ranked[twin].keywords.append(keyword)
                continue
            if akin and similar[i, akin[0]] >= COVERED:
                continue
        ranked[i] = candidate
    return [ranked[i] for i in sorted(ranked, key=lambda i: (ranked[i].kind != "interest", -merit[i], i))]


def _wordlike(term: str) -> bool:
    """Not a number, a size or a part number, nor two Latin letters."""
    if term.isascii():
        return term == "tv" or (len(term) > 2 and sum(map(str.isdigit, term)) < 2 and not term[0].isdigit())
    return not term[0].isdigit()


def _twins(one: str, other: str, similarity: float) -> bool:
    """Two forms of one word, used alike."""
    one, other = one.replace(" ", ""), other.replace(" ", "")
    stem = len(os.path.commonprefix([one, other]))
    shorter, longer = sorted((len(one), len(other)))
    return one == other or (similarity >= SAME_STEM and stem >= max(3, shorter - 1) and longer - stem <= 4)
