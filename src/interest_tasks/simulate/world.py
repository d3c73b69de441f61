"""A scenario's language, people and ads together, and the log that they make day by day."""

from collections.abc import Iterator
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.simulate import outliers
from interest_tasks.simulate.ads import Ads, click
from interest_tasks.simulate.draws import mix
from interest_tasks.simulate.language import NONE, Language
from interest_tasks.simulate.people import People
from interest_tasks.simulate.scenario import Scenario
from interest_tasks.simulate.searches import DAY, search, sessions

BATCH = 250_000
"""Searches made at once. Each needs about a kilobyte on the way."""

Batch = tuple[pa.Table, pa.Table]
"""Searches, with their true `interest` and whether it is the user's `own`; and their impressions.

A search's `user` and `topic` are the numbers behind its `user_id` and `interest`.
"""


def user_ids(numbers: np.ndarray, scenario: Scenario) -> pa.Array:
    return pa.array([f"u{number:016x}" for number in mix(numbers, scenario.seed % 2**32).tolist()])


class World:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.rng = np.random.default_rng(scenario.seed)
        self.language = Language.invent(scenario, self.rng)
        self.people = People.invent(scenario, self.language, self.rng)
        self.ads = Ads.invent(self.language, self.rng)
        self.names = pa.array([one.name for one in self.language.interests])
        robots = np.repeat(outliers.ROBOTS, outliers.robots_of_each_kind(scenario)).tolist()
        self.outliers = [*robots, *outliers.GIANTS]
        """The kind of each user after the people."""
        self.user_ids = user_ids(np.arange(scenario.ids + len(self.outliers)), scenario)
        self.searches_by_user = np.zeros(len(self.user_ids), np.int64)
        self.searches_made = 0

        weekend = (np.arange(scenario.days) + scenario.start.weekday()) % 7 >= 5
        traffic = np.where(weekend, 1.15, 1) * self.rng.lognormal(0, 0.04, scenario.days)
        visitors = scenario.ids - scenario.users
        self.searches_by_day = self.rng.multinomial(scenario.searches - visitors, traffic / traffic.sum())

    def batches(self, day: int) -> Iterator[Batch]:
        """The sessions that start on a day. Ask for the days in order."""
        for done in range(0, self.searches_by_day[day], BATCH):
            count = min(BATCH, self.searches_by_day[day] - done)
            yield self._people(day, *sessions(self.scenario, self.people, day, count, self.rng))
        visitors = self.scenario.users + np.flatnonzero(self.people.arrives[self.scenario.users :] == day)
        for done in range(0, len(visitors), BATCH):
            some = visitors[done : done + BATCH]
            yield self._people(day, some, np.ones(len(some), bool))
        for visit in outliers.visits(self.scenario, self.language, day, self.rng):
            yield self._outlier(visit)

    def _people(self, day: int, user: np.ndarray, opens: np.ndarray) -> Batch:
        made = search(self.scenario, self.language, self.people, day, user, opens, self.rng)
        shown = self.ads.serve(made.slots, self.rng)
        clicked = click(self.scenario, self.language, self.people, self.ads, made, shown, day, self.rng)
        slots = self.language.translate(made.slots, made.topic, self.people.german[user])
        searches = self._searches(
            np.arange(len(user)), user, made.second, slots, self.people.place[user], made.topic
        )
        table = pa.table(searches | {"page": made.page, "own": made.own})
        return table, self._impressions(table, shown, clicked)

    def _outlier(self, visit: outliers.Visit) -> Batch:
        count = len(visit.second)
        row = np.arange(count)
        user = np.full(count, self.scenario.ids + self.outliers.index(visit.kind) + visit.number)
        place = self.language.lists["places"][row % 2 * (visit.kind == "two_locations")]
        shown = self.ads.serve(visit.slots, self.rng)
        clicked = np.zeros(shown.shape, bool)
        if visit.kind == "double_click":
            shown[:] = NONE
            shown[:, 0], clicked[:, 0] = self.rng.integers(len(self.ads.interest)), True
        ids = row // 2 if visit.kind == "reused_id" else row
        searches = self._searches(ids, user, visit.second, visit.slots, place, visit.topic)
        table = pa.table(searches | {"page": np.ones(count, np.int64), "own": np.zeros(count, bool)})
        return table, self._impressions(table, shown, clicked)

    def _searches(
        self,
        ids: np.ndarray,
        user: np.ndarray,
        second: np.ndarray,
        slots: np.ndarray,
        place: np.ndarray,
        topic: np.ndarray,
    ) -> dict[str, pa.Array]:
        search_ids = pa.array(self.searches_made + ids).cast(pa.string())
        self.searches_made += len(ids)
        np.add.at(self.searches_by_user, user, 1)
        return {
            "search_id": pc.binary_join_element_wise("s", search_ids, ""),
            "user_id": self.user_ids.take(user),
            "ts": pa.array(second + (self.scenario.start - date(1970, 1, 1)).days * DAY, pa.timestamp("s")),
            "query": self.language.spell(slots),
            "location": self.language.words.take(place),
            "interest": self.names.take(pa.array(topic, mask=topic == NONE)),
            "user": pa.array(user),
            "topic": pa.array(topic),
        }

    def _impressions(self, searches: pa.Table, shown: np.ndarray, clicked: np.ndarray) -> pa.Table:
        rows, positions = np.nonzero(shown != NONE)
        return (
            searches.select(["search_id", "user_id", "ts"])
            .take(rows)
            .append_column("ad_id", self.ads.table["ad_id"].take(shown[rows, positions]))
            .append_column("position", pa.array(positions + 1))
            .append_column("clicked", pa.array(clicked[rows, positions]))
        )
