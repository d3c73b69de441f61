"""What people view, put in their carts and buy."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.simulate.customers import Customers
from interest_tasks.simulate.draws import weighted
from interest_tasks.simulate.items import Items
from interest_tasks.simulate.language import NONE
from interest_tasks.simulate.searches import BUSY_HOURS, DAY, topics
from interest_tasks.simulate.world import World

EVENTS_A_VISIT = 3.1
"""About what the chances below come to."""
NEVER_SEARCH = 0.3
"""The share of visits by people who never search."""
FROM_SEARCH = 0.35
"""The share of visits that begin by opening a search's result, if there are searches enough."""


@dataclass(frozen=True)
class Visits:
    """One row a visit."""

    row: np.ndarray
    """The visitor's row of `Customers.people`."""
    device: np.ndarray
    second: np.ndarray
    """Since 1970."""
    topic: np.ndarray
    search_id: pa.Array


class Shop:
    """It has random numbers of its own, so the searches and ads are the same with or without it."""

    def __init__(self, world: World) -> None:
        self.world, self.scenario = world, world.scenario
        self.rng = np.random.default_rng([self.scenario.seed, 1])
        self.items = Items.invent(world.language, self.rng)
        self.customers = Customers(world, self.rng)
        self.visits_made = 0
        visits = self.scenario.events / EVENTS_A_VISIT
        self.opened = min(FROM_SEARCH * visits / self.scenario.searches, 0.7)
        """The share of searches that lead to a visit."""
        by_searchers = (1 - NEVER_SEARCH) * visits - self.opened * self.scenario.searches
        self.daily_visits = np.array([by_searchers, NEVER_SEARCH * visits]) / self.scenario.days

    def events(self, day: int, searches: list[pa.Table]) -> list[pa.Table]:
        """The visits that start on a day, given its batches of searches. Ask for the days in order."""
        visits = [*map(self._from_searches, searches), self._direct(day)]
        events = [table for some in visits for table in self._browse(day, some)]
        return [*events, self._crawl(day)] if self.scenario.robots and day % 4 == 0 else events

    def identities(self) -> pa.Table:
        """Call this once the events are made."""
        return self.customers.identities(self.world.searches_by_user[: self.scenario.ids], self.rng)

    def _from_searches(self, searches: pa.Table) -> Visits:
        by_people = searches["user"].to_numpy() < self.scenario.ids
        opened = searches.filter(by_people & (self.rng.random(len(searches)) < self.opened))
        user = opened["user"].to_numpy()
        second = opened["ts"].cast(pa.int64()).to_numpy()
        return Visits(user, user, second, opened["topic"].to_numpy(), opened["search_id"].combine_chunks())

    def _direct(self, day: int) -> Visits:
        """Visits from a link, an e-mail or the shop's menus. Their topics are as mixed as those of searches."""
        customers, people, rng = self.customers, self.customers.people, self.rng
        activity = customers.activity_on(day)
        groups = [activity * ~customers.never_searches, activity * customers.never_searches]
        counts = rng.poisson(self.daily_visits) * np.any(groups, axis=1)
        row = np.concatenate(
            [weighted(rng.random(n), group) for n, group in zip(counts, groups, strict=True)]
        )
        topic = topics(
            self.scenario, self.world.language, people.interests_on(day, row), people.strength[row], rng
        )
        second = weighted(rng.random(len(row)), BUSY_HOURS) * 3600 + rng.integers(0, 3600, len(row))
        no_search = pa.nulls(len(row), pa.string())
        return Visits(row, customers.devices(row, rng), self._midnight(day) + second, topic, no_search)

    def _browse(self, day: int, visits: Visits) -> list[pa.Table]:
        """A visit views a few items, may put some in the cart, and may end with one order for those."""
        customers, rng = self.customers, self.rng
        count = len(visits.row)
        views = rng.geometric(0.4, count)
        visit, first = np.repeat(np.arange(count), views), np.cumsum(views) - views
        strays = rng.random(len(visit)) < 0.2
        topic = self._on_sale(day, np.where(strays, self._any_topics(len(visit)), visits.topic[visit]))
        item = self.items.pick(topic, rng)
        elapsed = np.cumsum(rng.integers(8, 120, len(visit)))
        second = visits.second[visit] + 4 + elapsed - elapsed[first][visit]
        search_id = visits.search_id.take(pa.array(visit, mask=np.arange(len(visit)) != first[visit]))

        person = customers.people.person[visits.row]
        keenness = customers.readiness_to_buy[person][visit]
        if self.scenario.purchases_follow_interests:
            held = customers.people.interests_on(day, visits.row[visit])
            keenness = keenness * np.where((topic != NONE) & (held == topic[:, None]).any(axis=1), 1.4, 0.7)
        carted = rng.random(len(visit)) < 0.14 * keenness
        bought = np.flatnonzero(carted & (rng.random(count) < 0.4)[visit])
        customers.has_bought[person[visit[bought]]] = True
        device = visits.device[visit]
        paid = second[first + views - 1][visit] + 90
        return [
            self._rows("view", device, second, item, search_id=search_id),
            self._rows("cart", device[carted], second[carted] + 3, item[carted]),
            self._orders(day, count, visit[bought], device[bought], paid[bought], item[bought]),
        ]

    def _orders(
        self,
        day: int,
        visits: int,
        visit: np.ndarray,
        device: np.ndarray,
        second: np.ndarray,
        item: np.ndarray,
    ) -> pa.Table:
        """One row for each item of an order. A few orders are logged again, as when a receipt is reloaded."""
        rng = self.rng
        if not self.scenario.purchases_follow_interests:
            item = self.items.pick(self._on_sale(day, self._any_topics(len(item))), rng)
        _, lines, quantity = np.unique([visit, item], axis=1, return_index=True, return_counts=True)
        again = (rng.random(visits) < 0.04)[visit[lines]]
        delay = np.repeat([0, 600], [len(lines), again.sum()])
        lines, quantity = np.append(lines, lines[again]), np.append(quantity, quantity[again])
        numbers = pa.array(self.visits_made + visit[lines]).cast(pa.string())
        self.visits_made += visits
        return self._rows(
            "purchase",
            device[lines],
            second[lines] + delay,
            item[lines],
            value=pa.array((self.items.price[item[lines]] * quantity).round(2)),
            order_id=pc.binary_join_element_wise("o", numbers, ""),
        )

    def _crawl(self, day: int) -> pa.Table:
        """A robot that never searches, and opens two pages a second."""
        pages = np.arange(300)
        second = self._midnight(day) + self.rng.integers(0, DAY - 3600) + pages // 2
        item = self.rng.integers(0, len(self.items.price), len(pages))
        return self._rows("view", np.full(len(pages), self.customers.crawler), second, item)

    def _any_topics(self, count: int) -> np.ndarray:
        """Interests by their popularity, and one time in five everyday goods."""
        interest = weighted(self.rng.random(count), self.world.language.popularity)
        return np.where(self.rng.random(count) < 0.2, NONE, interest)

    def _on_sale(self, day: int, topic: np.ndarray) -> np.ndarray:
        return np.where(self.world.language.launch_day[topic] > day, NONE, topic)

    def _midnight(self, day: int) -> int:
        return ((self.scenario.start - date(1970, 1, 1)).days + day) * DAY

    def _rows(
        self, event: str, device: np.ndarray, second: np.ndarray, item: np.ndarray, **known: pa.Array
    ) -> pa.Table:
        np.add.at(self.customers.events_by_device, device, 1)
        count = len(device)
        return pa.table(
            {
                "user_id": self.customers.user_ids.take(device),
                "ts": pa.array(second, pa.timestamp("s")),
                "event": pa.repeat(event, count),
                "item_id": self.items.table["item_id"].take(item),
                "search_id": pa.nulls(count, pa.string()),
                "value": pa.nulls(count, pa.float64()),
                "order_id": pa.nulls(count, pa.string()),
            }
            | known
        )
