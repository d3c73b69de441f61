"""Who visits the shop, on which devices, and who has an account."""

from dataclasses import fields, replace

import numpy as np
import pyarrow as pa

from interest_tasks.simulate.people import People
from interest_tasks.simulate.world import World, user_ids


class Customers:
    """The searchers, and half as many again who never search.

    Devices are numbered: one for each row of `people`, then a phone for each person, a kiosk and a crawler.
    """

    def __init__(self, world: World, rng: np.random.Generator) -> None:
        scenario, searchers = world.scenario, world.people
        others = People.invent(
            replace(scenario, users=-(-scenario.users // 2), visitors=0), world.language, rng
        )
        others = replace(others, person=others.person + searchers.person[-1] + 1)
        names = [field.name for field in fields(People)]
        self.people = People(*(np.concatenate([getattr(searchers, n), getattr(others, n)]) for n in names))
        rows, persons = len(self.people.person), self.people.person[-1] + 1
        self.never_searches = np.arange(rows) >= scenario.ids

        # One entry a person.
        self.has_account = rng.random(persons) < 0.5
        self.has_phone = rng.random(persons) < 0.35
        self.readiness_to_buy = rng.lognormal(-0.18, 0.6, persons)
        self.buys_once = rng.random(persons) < 0.3
        self.has_bought = np.zeros(persons, bool)

        self.first_phone, self.kiosk, self.crawler = rows, rows + persons, rows + persons + 1
        self.row = np.concatenate([np.arange(rows), np.unique(self.people.person, return_index=True)[1]])
        """Each personal device's row of `people`."""
        new = len(world.user_ids) + np.arange(self.crawler + 1 - scenario.ids)
        self.user_ids = pa.concat_arrays([world.user_ids[: scenario.ids], user_ids(new, scenario)])
        self.events_by_device = np.zeros(len(self.user_ids), np.int64)
        self.used_kiosk = np.zeros(persons, bool)

    def activity_on(self, day: int) -> np.ndarray:
        """How likely each row is to come without a search. Some people stop coming once they have bought."""
        people = self.people
        satisfied = (self.buys_once & self.has_bought)[people.person]
        return people.activity * ((people.arrives <= day) & (day <= people.leaves) & ~satisfied)

    def devices(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The device for a visit by each of these rows: the usual one, their phone, or the shop's kiosk."""
        person, luck = self.people.person[rows], rng.random(len(rows))
        at_kiosk = self.has_account[person] & (luck > 0.98)
        self.used_kiosk[person[at_kiosk]] = True
        on_phone = self.has_phone[person] & (luck < 0.5)
        return np.select([at_kiosk, on_phone], [self.kiosk, self.first_phone + person], rows)

    def identities(self, searches_by_user: np.ndarray, rng: np.random.Generator) -> pa.Table:
        """Account holders have logged in on most of the devices that they used, and always at the kiosk."""
        used = self.events_by_device[: self.kiosk] > 0
        used[: len(searches_by_user)] |= searches_by_user > 0
        owner = self.people.person[self.row]
        linked = np.flatnonzero(used & self.has_account[owner] & (rng.random(len(used)) < 0.85))
        at_kiosk = np.flatnonzero(self.used_kiosk)
        persons = np.concatenate([owner[linked], at_kiosk]).tolist()
        emails = [f"customer.{person}@example.com" if person % 7 else None for person in persons]
        return pa.table(
            {
                "user_id": self.user_ids.take(np.concatenate([linked, np.full(len(at_kiosk), self.kiosk)])),
                "person_id": pa.array([f"c{person:07}" for person in persons], pa.string()),
                "email": pa.array(emails, pa.string()),
            }
        )
