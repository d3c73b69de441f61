"""People's sessions: when they search, about what, and in which words."""

from dataclasses import dataclass

import numpy as np

from interest_tasks.simulate.draws import last_true, mix, weighted
from interest_tasks.simulate.language import NONE, Language
from interest_tasks.simulate.people import People
from interest_tasks.simulate.scenario import Scenario

DAY = 86_400
ONE_OFFS = 0.25
BUSY_HOURS = np.array([4, 2, 1, 1, 1, 1, 2, 4, 6, 7, 8, 8, 9, 8, 8, 8, 8, 9, 10, 11, 12, 11, 9, 6])


@dataclass(frozen=True)
class Searches:
    """One row a search, session by session."""

    user: np.ndarray
    second: np.ndarray
    """Since the log began."""
    depth: np.ndarray
    """How many searches came before it in the session."""
    topic: np.ndarray
    own: np.ndarray
    """The topic is one of the user's interests that day."""
    slots: np.ndarray
    page: np.ndarray


def sessions(
    scenario: Scenario, people: People, day: int, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """For each of `count` searches by users other than visitors: its user, and whether it opens a session."""
    opens = rng.random(count) < (0.6 if scenario.shop else 0.35)
    opens[0] = True
    activity = people.activity * ((people.arrives <= day) & (day <= people.leaves))
    users = weighted(rng.random(opens.sum()), activity if activity.any() else people.activity)
    return users[np.cumsum(opens) - 1], opens


def search(
    scenario: Scenario,
    language: Language,
    people: People,
    day: int,
    user: np.ndarray,
    opens: np.ndarray,
    rng: np.random.Generator,
) -> Searches:
    """The searches of sessions that start on `day`. Some run past midnight, except on the last day."""
    count, session, first = len(user), np.cumsum(opens) - 1, last_true(opens)
    turns_page = ~opens & (rng.random(count) < 0.1)
    changes_topic = opens | (~turns_page & (rng.random(count) < 0.2))
    held = people.interests_on(day, user)
    topic = topics(scenario, language, held, people.strength[user], rng)[last_true(changes_topic)]
    topic[language.launch_day[topic] > day] = NONE
    topical = topic != NONE
    avoids_label = ((people.interests[user] == topic[:, None]) & ~people.types_label[user]).any(axis=1)

    # People come back to a few favourite queries of their own.
    favourite = mix(mix(mix(people.person[user], scenario.seed % 2**32), topic), rng.integers(0, 3, count))
    seeds = np.where(rng.random(count) < 0.2, favourite, rng.integers(0, 2**64, count, dtype=np.uint64))
    typed = last_true(~turns_page)
    return Searches(
        user=user,
        second=_seconds(session, first, day, scenario.days, rng),
        depth=np.arange(count) - first,
        topic=topic,
        own=topical & (held == topic[:, None]).any(axis=1),
        slots=language.compose(seeds[typed], topic, ~avoids_label),
        page=np.arange(count) - typed + 1,
    )


def topics(
    scenario: Scenario, language: Language, held: np.ndarray, strength: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """One of the user's interests, any interest in passing, or a one-off."""
    count = len(held)
    pull = np.cumsum(strength * (held != NONE), axis=1)
    own = held[np.arange(count), (pull > rng.random((count, 1)) * pull[:, -1:]).argmax(axis=1)]
    kind = rng.random(count)
    topic = np.where(kind < scenario.passers_by, weighted(rng.random(count), language.popularity), own)
    return np.where(kind > 1 - ONE_OFFS, NONE, topic)


def _seconds(
    session: np.ndarray, first: np.ndarray, day: int, days: int, rng: np.random.Generator
) -> np.ndarray:
    elapsed = np.cumsum(np.clip(rng.lognormal(4, 1.1, len(session)), 6, 1_700).astype(np.int64))
    elapsed -= elapsed[first]
    sessions = session[-1] + 1
    start = day * DAY + weighted(rng.random(sessions), BUSY_HOURS) * 3600 + rng.integers(0, 3600, sessions)
    duration = np.maximum.reduceat(elapsed, np.unique(first))
    return np.minimum(start, days * DAY - 1 - duration)[session] + elapsed
