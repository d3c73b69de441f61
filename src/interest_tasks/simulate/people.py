"""Who searches, how much, and what they are interested in."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from interest_tasks.simulate.draws import mix, uniform, weighted
from interest_tasks.simulate.language import ALWAYS, NONE, Language
from interest_tasks.simulate.scenario import Scenario

MOST_INTERESTS = 8
COOKIE_DAYS = 10


@dataclass(frozen=True)
class People:
    """One row a user id. Days count from the log's first, and every span includes both its ends."""

    person: np.ndarray
    """Shared by the ids that one shopper's cookies had."""
    arrives: np.ndarray
    leaves: np.ndarray
    activity: np.ndarray
    clickiness: np.ndarray
    place: np.ndarray
    german: np.ndarray
    buyer: np.ndarray
    interests: np.ndarray
    """Users x MOST_INTERESTS, padded with NONE. The fields below have the same shape."""
    strength: np.ndarray
    first_day: np.ndarray
    last_day: np.ndarray
    types_label: np.ndarray

    @classmethod
    def invent(cls, scenario: Scenario, language: Language, rng: np.random.Generator) -> Self:
        cookies = -(-scenario.days // COOKIE_DAYS) if scenario.shop else 1
        count = -(-scenario.ids // cookies)
        person = np.arange(scenario.ids) // cookies
        arrives, leaves = (span[: scenario.ids] for span in _lives(count, cookies, scenario.days, rng))

        interests = _interests(count, language, rng)
        passing = np.array([one.passing for one in language.interests])[interests]
        # A few people only dabble in what is a lasting interest for the rest.
        passing |= rng.random(interests.shape) < 0.1
        length = rng.integers(7, 36, interests.shape, dtype=np.int16)
        begins = rng.integers(1 - length, scenario.days, dtype=np.int16)
        strength = rng.gamma(1.5, 1, interests.shape).astype(np.float32) * np.where(passing, 3, 1)
        people = cls(
            person=person,
            arrives=arrives,
            leaves=leaves,
            activity=rng.lognormal(0, 1.1, count)[person],
            clickiness=rng.lognormal(0, 0.7, count)[person],
            place=rng.choice(language.lists["places"], count)[person],
            german=uniform(mix(person, scenario.seed % 2**32), 0) < scenario.german,
            buyer=np.arange(scenario.ids) < int(scenario.buyers * scenario.users),
            interests=interests[person],
            strength=strength[person].astype(np.float32),
            first_day=np.where(passing, begins, ALWAYS[0])[person],
            last_day=np.where(passing, begins + length - 1, ALWAYS[1])[person],
            types_label=(rng.random(interests.shape) >= scenario.never_type_label)[person],
        )
        people._shorten_stays(scenario, rng)
        np.maximum(people.first_day, language.launch_day[people.interests], out=people.first_day)
        people.interests[people.first_day > people.last_day] = NONE
        return people

    def _shorten_stays(self, scenario: Scenario, rng: np.random.Generator) -> None:
        """Visitors come for one search, and buyers for a few busy days about one thing."""
        visitors, buyers = np.arange(scenario.users, scenario.ids), np.flatnonzero(self.buyer)
        self.arrives[visitors] = self.leaves[visitors] = rng.integers(0, scenario.days, len(visitors))
        self.activity[visitors] = 0
        self.arrives[buyers] = rng.integers(0, scenario.days, len(buyers))
        self.leaves[buyers] = self.arrives[buyers] + rng.integers(0, 3, len(buyers))
        self.activity[buyers] *= 5
        strongest = np.argmax(self.strength[buyers] * (self.interests[buyers] != NONE), axis=1)
        self.interests[buyers, 0] = self.interests[buyers, strongest]
        self.interests[buyers, 1:] = NONE
        self.first_day[buyers, 0], self.last_day[buyers, 0] = self.arrives[buyers], self.leaves[buyers]

    @property
    def lasting(self) -> np.ndarray:
        return self.last_day == ALWAYS[1]

    def interests_on(self, day: int, users: np.ndarray) -> np.ndarray:
        """These users' rows of `interests`, with NONE for what has not begun or has passed."""
        live = (self.first_day[users] <= day) & (day <= self.last_day[users])
        return np.where(live, self.interests[users], NONE)


def _lives(count: int, cookies: int, days: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each id's first and last day. Some people come late or leave early; a shopper's cookies expire."""
    if cookies > 1:
        cuts = np.sort(rng.integers(0, days, (count, cookies - 1)))
        return (
            np.column_stack([np.zeros(count, int), cuts]).ravel(),
            np.column_stack([cuts - 1, np.full(count, days - 1)]).ravel(),
        )
    fate, day = rng.random(count), rng.integers(0, days, count)
    return np.where(fate < 0.12, day, 0), np.where(fate > 0.88, day, days - 1)


def _interests(count: int, language: Language, rng: np.random.Generator) -> np.ndarray:
    """Popular interests are commoner, and one sport or craft makes another likelier."""
    shape = (count, MOST_INTERESTS)
    chosen = weighted(rng.random(shape), language.popularity).astype(np.int16)
    fields = np.array([one.category.partition("/")[0] for one in language.interests])
    for field in np.unique(fields):
        akin = fields == field
        redrawn = akin[chosen[:, :1]] & (rng.random(shape) < 0.2)
        chosen[redrawn] = weighted(rng.random(redrawn.sum()), language.popularity * akin)
    chosen[np.arange(MOST_INTERESTS) >= rng.poisson(3.5, (count, 1))] = NONE
    chosen = -np.sort(-chosen)
    chosen[:, 1:][chosen[:, 1:] == chosen[:, :-1]] = NONE
    return chosen
