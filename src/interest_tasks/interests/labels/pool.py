"""The words and whole phrases that could be labels: used by enough people, and lately enough to have members."""

from collections import Counter

import numpy as np

from interest_tasks import ragged, threads
from interest_tasks.interests import parameters
from interest_tasks.interests.keywords import Groups, Keyword, match
from interest_tasks.interests.labels.candidates import Cutoffs
from interest_tasks.interests.labels.word_usage import Survey


def pool(survey: Survey, cutoffs: Cutoffs, incumbents: set[Keyword]) -> dict[Keyword, int]:
    """Those that are neither generic nor sensitive, and how many users have a theme about each, most first."""
    synopses = survey.synopses
    (phrases, absorbed), words, _ = threads.together(
        lambda: synopses.phrases(cutoffs.min_users),
        lambda: synopses.words(cutoffs.min_theme_queries, cutoffs.min_users),
        lambda: survey.sensitive_terms,  # Wanted later, and cached.
    )
    phrases = sorted({*phrases, *(keyword for keyword in incumbents if len(keyword) > 1)})
    whole = {*_whole(survey, phrases), *survey.listed("places").intersection(phrases)}
    absorbed &= {(term,) for phrase in whole for term in phrase}
    words = [word for word in words if word not in absorbed] + [k for k in incumbents if len(k) == 1]
    dull = survey.listed("generic") | survey.listed("names")
    named = survey.listed("places") | (survey.listed("sites") - dull)
    found = [
        keyword
        for keyword in {*whole, *words}
        if keyword in named or not all((term,) in dull or (term,) in named for term in keyword)
        if all(_wordlike(survey.terms[term]) for term in keyword) or (keyword in named and len(keyword) > 1)
    ]
    users, sensitive = threads.together(
        lambda: synopses.users(synopses.about([[keyword] for keyword in found], cutoffs.min_theme_queries)),
        lambda: survey.sensitive(found),
    )
    users = users * np.where([keyword in incumbents for keyword in found], parameters.INCUMBENT_BONUS, 1)
    enough = (users >= cutoffs.min_users) & ~sensitive
    best = [i for i in np.lexsort(([survey.key(k) for k in found], -users)) if enough[i]]
    return {found[i]: int(users[i]) for i in best[: parameters.MAX_CANDIDATES]}


def likely_members(survey: Survey, groups: Groups, active_days: int) -> np.ndarray:
    """For each group, how many people typed a keyword on enough days to be members, and will stay so for a while.

    The audiences are published after the held-out window, so half of each time limit must still be left.
    """
    h = survey.histories
    age = h.day.max() - h.day
    active = np.bincount(h.user, age <= active_days // 2, h.users) > 0
    fresh = h.select(active[h.user] & (age < parameters.EVIDENCE_DAYS - active_days // 2))
    days, day = np.unique(fresh.user.astype(np.int64) << 32 | fresh.day, return_inverse=True)
    on_day = (ragged.grouping(day, len(days)) @ match(fresh.offsets, fresh.terms, groups)).sign()
    typed = (ragged.grouping(days >> 32, h.users) @ on_day).tocoo()
    light = np.bincount(days >> 32, minlength=h.users) <= parameters.LIGHT_USER_DAYS
    enough = light[typed.row] | (typed.data >= parameters.MEMBER_DAYS)
    return np.bincount(typed.col[enough], minlength=len(groups))


def _whole(survey: Survey, phrases: list[Keyword]) -> list[Keyword]:
    """The phrases less their fragments: "hotels near" ends no query, and "size chandelier" starts none.

    A fragment that is mostly part of one query gives way to that: "bed bath" to "bed bath beyond".
    """
    h = survey.synopses.histories
    holding = survey.synopses.holding([[phrase] for phrase in phrases]).tocsc()
    found = []
    for column, phrase in enumerate(phrases):
        rows = holding.indices[holding.indptr[column] : holding.indptr[column + 1]][: parameters.MAX_QUERIES]
        typed = {(h.user[row], tuple(h.terms[h.offsets[row] : h.offsets[row + 1]].tolist())) for row in rows}
        users = len({user for user, _ in typed})
        starts = {user for user, query in typed if query[: len(phrase)] == phrase}
        ends = {user for user, query in typed if query[-len(phrase) :] == phrase}
        if min(len(starts), len(ends)) >= parameters.WHOLE_SHARE * users:
            found.append(phrase)
        else:
            usual = max(parameters.ABSORBED_SHARE * len(typed), parameters.MIN_PEOPLE)
            queries = Counter(query for _, query in typed)
            found += [query for query, count in queries.items() if count >= usual and max(query) < h.width]
    return found


def _wordlike(term: str) -> bool:
    """Not a number, a size or a part number, nor two Latin letters."""
    if term.isascii():
        return term == "tv" or (len(term) > 2 and sum(map(str.isdigit, term)) < 2 and not term[0].isdigit())
    return not term[0].isdigit()
