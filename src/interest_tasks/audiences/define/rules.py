"""Whom each rule selects, and which rules may be used at all."""

from functools import lru_cache

import numpy as np

from interest_tasks.audiences.define import expressions
from interest_tasks.audiences.define.expressions import COUNTED, EVENTS, Term
from interest_tasks.audiences.rankings.activity import Activity
from interest_tasks.audiences.rankings.population import Population
from interest_tasks.audiences.rankings.publication import Publication
from interest_tasks.errors import UserError
from interest_tasks.interests.parameters import MIN_PEOPLE

MAX_WORDS = 10


class Refused(UserError):
    """Following the rule would expose people. A saved audience that has one is withdrawn, not left as it was."""


def activity(population: Population) -> Activity:
    assert population.activity, "Only a publication's populations know what their users did"
    return population.activity


def matches(term: Term, population: Population) -> np.ndarray:
    """Whether each user meets a rule about what they did."""
    done = activity(population)
    if term.kind == "searched":
        return done.searched(_words(term.label, done.language), term.days, term.times)
    if term.kind == "located in":
        return done.located(term.label, term.days, term.times)
    return done.acted(EVENTS[term.kind], term.label, term.days, term.times)


def require_usable(published: Publication, term: Term, may_be_rare: bool) -> None:
    """That the log has the rule's source, and that its words are harmless and, unless they `may_be_rare`, common."""
    if term.kind not in COUNTED:
        return
    facts = published.today.facts.activity
    if facts is None:
        raise UserError(
            f"“{term.kind}” needs a newer publication. Run `interest-tasks assign`, or the assign_interests DAG."
        )
    if term.kind in EVENTS and (event := EVENTS[term.kind]) not in facts.events:
        advice = "Check the events' names under Data health." if facts.events else "Add the events source."
        raise UserError(f"“{term.kind}” needs {event} events, and the published log has none. {advice}")
    if term.kind == "located in" and not facts.located:
        raise UserError("“located in” needs the searches' location column, and the published log has none.")
    if term.kind == "searched":
        words = _words(term.label, published.model.language)
        if not 1 <= len(words) <= MAX_WORDS:
            raise UserError(
                f"searched “{term.label}” needs 1 to {MAX_WORDS} words. Words such as “the”, single letters, "
                "e-mail addresses and long numbers are not kept."
            )
        if objection := published.word_filter.objection(words):
            raise Refused(f"searched “{term.label}” is refused: it {objection}.")
        if not may_be_rare and is_too_rare(published, term):
            raise Refused(f"{too_rare(published, term)} Use commoner words, more days or a lower count.")


def is_too_rare(published: Publication, term: Term) -> bool:
    """Whether it is a word rule that selects fewer people than an audience must have. It then selects no one."""
    least = published.ws.settings.audiences.min_size
    return term.kind == "searched" and least > 1 and matches(term, published.population).sum() < least


def too_rare(published: Publication, term: Term) -> str:
    """The same whether a few people meet it or no one does."""
    return (
        f"Fewer than {published.ws.settings.audiences.min_size:,} active users {expressions.render(term)}, "
        "which is under the minimum size (audiences.min_size)."
    )


def is_known_place(published: Publication, term: Term) -> bool:
    """A misspelt place would select no one, or under NOT everyone. A tiny one would single people out."""
    require_usable(published, term, may_be_rare=False)
    least = min(MIN_PEOPLE, published.ws.settings.audiences.min_size)
    return bool(matches(Term(term.label, kind="located in"), published.population).sum() >= least)


def places(published: Publication) -> list[str]:
    """The commonest, to choose from."""
    facts = published.today.facts.activity
    return facts.places if facts else []


@lru_cache(maxsize=1000)
def _words(text: str, language: str) -> tuple[str, ...]:
    from interest_tasks.text.tokens import terms_of  # Slow to import.

    return tuple(sorted(set(terms_of(text, language))))
