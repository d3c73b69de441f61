"""Candidates ranked as an editor would: interests first, each once, with places and sites apart."""

from dataclasses import dataclass, field

import numpy as np

from interest_tasks import threads
from interest_tasks.interests.keywords import Groups, Keyword
from interest_tasks.interests.label import Kind
from interest_tasks.interests.labels.candidates import Cutoffs, terms_in
from interest_tasks.interests.labels.contexts import Contexts
from interest_tasks.interests.labels.word_usage import Survey
from interest_tasks.text import wordlists
from interest_tasks.text.spelling import is_common_word
from interest_tasks.text.tokens import keys_of

MAX_CANDIDATES = 3000
SAME_COMPANY = 0.12
"""The similarity of contexts at which two synonyms, or "garden" and "gardening", are one label."""
COVERED = 0.7
"""The similarity at which a word ("putter") adds nothing to a better label ("golf")..."""
RIVAL_SHARE = 0.75
"""...unless it has this share of that label's users, and may be the better name ("camera", "photography")."""
SHOPPING_BONUS = 3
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
    pool, users = _pool(survey, cutoffs, incumbents)
    if not pool:
        return []
    groups, steady = [[keyword] for keyword in pool], set(incumbents)
    contexts, shopping = threads.together(
        lambda: Contexts.of(survey.synopses, groups), lambda: _shopping_share(survey, groups)
    )
    common = np.array([all(is_common_word(survey.spellings[t], survey.language) for t in k) for k in pool])
    local = contexts.share(survey.marks(survey.listed("places")))
    revealed = contexts.revealed()
    merit = np.sqrt(users) * (revealed + 0.05) * (1 - local) ** 2 * np.where(common, 1, 0.5)
    merit *= 1 + SHOPPING_BONUS * shopping
    kinds = _kinds(survey, pool, ~common & (local >= PLACE_SHARE))
    similar = contexts.similarities(terms_in(groups, len(survey.terms)))
    synonyms = {
        key: group for group, line in enumerate(wordlists.lines("synonyms")) for key in keys_of(line, "en")
    }

    ranked: dict[int, Candidate] = {}
    # Incumbents go first, so that a merge does not swap its two sides from one build to the next.
    for i in np.lexsort((-merit, [keyword not in steady for keyword in pool])):
        near = np.flatnonzero(similar[i] >= SAME_COMPANY)
        akin = [j for j in near[np.argsort(-similar[i, near], kind="stable")] if j in ranked]
        if kinds[i] == "interest" and pool[i] not in steady:
            twins = [j for j in akin if _twins(survey.key(pool[i]), survey.key(pool[j]), synonyms)]
            if twins:
                ranked[twins[0]].keywords.append(pool[i])
                continue
            # An ambiguous word ("helmet") has many users, but reveals too little to stand in for another.
            better = [
                j for j in akin if users[i] < RIVAL_SHARE * users[j] and revealed[j] >= 0.9 * revealed[i]
            ]
            if any(similar[i, better] >= COVERED) or not (common[i] or users[i] >= 2 * cutoffs.min_users):
                continue
        # The top of the list names each interest once.
        merit[i] *= 1 - max([0, *similar[i, akin]]) ** 2
        ranked[i] = Candidate([pool[i]], kinds[i])
    return [ranked[i] for i in sorted(ranked, key=lambda i: (kinds[i] != "interest", -merit[i], i))]


def _pool(survey: Survey, cutoffs: Cutoffs, incumbents: list[Keyword]) -> tuple[list[Keyword], np.ndarray]:
    """Words and phrases that are neither generic nor sensitive, and how many users have a theme about each."""
    synopses, steady = survey.synopses, set(incumbents)
    (phrases, absorbed), words, _ = threads.together(
        lambda: synopses.phrases(cutoffs.min_users),
        lambda: synopses.words(cutoffs.min_theme_queries, cutoffs.min_users),
        lambda: survey.sensitive_terms,  # Wanted later, and cached.
    )
    words = [word for word in words if word not in absorbed]
    dull = survey.listed("generic") | survey.listed("names")
    named = survey.listed("places") | {site for site in survey.listed("sites") if site not in dull}
    pool = [
        keyword
        for keyword in dict.fromkeys([*incumbents, *phrases, *words])
        if keyword in named or not all((term,) in dull or (term,) in named for term in keyword)
        if all(_wordlike(survey.terms[term]) for term in keyword) or (keyword in named and len(keyword) > 1)
    ]
    users, sensitive = threads.together(
        lambda: synopses.users(synopses.about([[keyword] for keyword in pool], cutoffs.min_theme_queries)),
        lambda: survey.sensitive(pool),
    )
    users = users * np.array([2 if keyword in steady else 1 for keyword in pool], int)
    enough = (users >= cutoffs.min_users) & ~sensitive
    best = [i for i in np.lexsort(([survey.key(k) for k in pool], -users)) if enough[i]][:MAX_CANDIDATES]
    return [pool[i] for i in best], users[best]


def _kinds(survey: Survey, pool: list[Keyword], among_places: np.ndarray) -> list[Kind]:
    """By the lists, or for a word outside the dictionary, by its company."""
    places, sites = survey.listed("places"), survey.listed("sites")
    sites |= {site[start : start + 2] for site in sites for start in range(len(site) - 1)} - places
    return [
        "site"
        if keyword in sites or keyword[:1] in sites
        else "place"
        if keyword in places or keyword[-1:] in places or local
        else "interest"
        for keyword, local in zip(pool, among_places, strict=True)
    ]


def _shopping_share(survey: Survey, groups: Groups) -> np.ndarray:
    """The share of a label's users who typed it beside a shopping word."""
    synopses = survey.synopses
    shopping = synopses.holding([sorted(survey.listed("shopping"))])
    holding = synopses.holding(groups)
    return survey.typers(holding.multiply(shopping).tocsr()) / (survey.typers(holding) + 5)


def _wordlike(term: str) -> bool:
    """Not a number, a size or a part number, nor two Latin letters."""
    if term.isascii():
        return term == "tv" or (len(term) > 2 and sum(map(str.isdigit, term)) < 2 and not term[0].isdigit())
    return not term[0].isdigit()


def _twins(one: str, other: str, synonyms: dict[str, int]) -> bool:
    """Listed synonyms, or two forms of one word: "clipart" and "clip art", "garden" and "gardening"."""
    if synonyms.get(one, -1) == synonyms.get(other, -2):
        return True
    shorter, longer = sorted((one.replace(" ", ""), other.replace(" ", "")), key=len)
    stems = (shorter, shorter + shorter[-1], shorter.removesuffix("e"))
    return longer == shorter or longer in (stem + ending for stem in stems for ending in ("ing", "er", "es"))
