"""Searchers who are not ordinary people: a robot for each rule, and the two giants that test the bounds."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from interest_tasks.simulate.language import Language
from interest_tasks.simulate.scenario import Scenario
from interest_tasks.simulate.searches import DAY

ROBOTS = ("burst", "two_locations", "double_click", "reused_id", "all_day")
GIANTS = ("giant_user", "giant_session")


@dataclass(frozen=True)
class Visit:
    kind: str
    number: int
    """Which of the searchers of its kind."""
    second: np.ndarray
    topic: np.ndarray
    slots: np.ndarray


def robots_of_each_kind(scenario: Scenario) -> int:
    return min(1 + scenario.searches // 200_000, 20) if scenario.robots else 0


def visits(scenario: Scenario, language: Language, day: int, rng: np.random.Generator) -> Iterator[Visit]:
    """The day's visits. Each robot first breaks its own rule. The giants break only the rules of pace."""

    def visit(kind: str, number: int, seconds: np.ndarray) -> Visit:
        topic = rng.integers(0, len(language.interests), len(seconds))
        seeds = rng.integers(0, 2**64, len(seconds), dtype=np.uint64)
        slots = language.compose(seeds, topic, np.ones(len(seconds), bool))
        return Visit(kind, number, day * DAY + seconds, topic, slots)

    for number in range(robots_of_each_kind(scenario)):
        if (day - number) % 4 == 0:
            start = rng.integers(0, DAY - 3600)
            pairs = np.repeat(start + 60 * np.arange(rng.integers(2, 10)), 2)
            yield visit("burst", number, start + np.arange(rng.integers(12, 80)))
            yield visit("two_locations", number, pairs)
            yield visit("double_click", number, pairs + np.arange(len(pairs)) % 2 * 2)
            yield visit("reused_id", number, pairs + np.arange(len(pairs)) % 2 * 20)
        if (day - number) % 28 in (1, 2, 3):
            yield visit("all_day", number, np.arange(0, DAY, 900) + rng.integers(0, 300, 96))

    if share := len(range(day, scenario.giant_user, scenario.days)):
        yield visit("giant_user", 0, 3600 + np.arange(share) * min(60, 72_000 // share))
    if scenario.giant_session and day == scenario.days // 3:
        words = rng.choice(language.lists["made_up"], scenario.giant_session, replace=False)
        slots = np.pad(words, (0, -len(words) % 4), constant_values=-1).reshape(-1, 4)
        seconds = day * DAY + 3600 + 5 * np.arange(len(slots))
        yield Visit("giant_session", 0, seconds, np.full(len(slots), -1), slots)
