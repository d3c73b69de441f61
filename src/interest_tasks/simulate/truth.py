"""What the log does not say: the tables to judge a result by."""

import numpy as np
import pyarrow as pa

from interest_tasks.simulate.customers import Customers
from interest_tasks.simulate.language import NONE
from interest_tasks.simulate.outliers import GIANTS
from interest_tasks.simulate.people import People
from interest_tasks.simulate.shop import Shop
from interest_tasks.simulate.world import World


def tables(world: World, shop: Shop | None) -> dict[str, pa.Table]:
    """Call this once the log is made: ids that are not in it are left out."""
    scenario = world.scenario
    searched = np.flatnonzero(world.searches_by_user[: scenario.ids])
    found = {
        "interests": _interests(world),
        "users": _users(world),
        "user_interests": _user_interests(world, world.people, searched, world.user_ids.take(searched)),
        "ads": world.ads.table.select(["ad_id", "interest"]),
    }
    if scenario.visitors or scenario.buyers or scenario.german:
        found["shoppers"] = _shoppers(world)
    if scenario.launches or scenario.german:
        found["products"] = _products(world)
    if shop:
        found["items"] = shop.items.table.select(["item_id", "interest"])
        for name, more in _without_searches(world, shop.customers).items():
            found[name] = pa.concat_tables([found[name], more])
    return found


def _shoppers(world: World) -> pa.Table:
    people, scenario = world.people, world.scenario
    user = np.flatnonzero(world.searches_by_user[: scenario.ids])
    return pa.table(
        {
            "user_id": world.user_ids.take(user),
            "kind": np.select([user >= scenario.users, people.buyer[user]], ["visitor", "buyer"], "regular"),
            "german": people.german[user],
        }
    )


def _products(world: World) -> pa.Table:
    language = world.language
    return pa.table(
        {
            "interest": world.names,
            "german": language.words.take(language.german[np.arange(len(language.names)), language.names]),
            "first_day": np.datetime64(world.scenario.start) + np.maximum(language.launch_day, 0),
        }
    )


def _interests(world: World) -> pa.Table:
    language = world.language
    return pa.Table.from_pylist(
        [
            {
                "interest": one.name,
                "category": one.category,
                "lasting": not one.passing,
                "sensitive": one.sensitive,
                "words": one.words,
                "rare_words": language.words.take(np.concatenate([brands, tail])).to_pylist(),
            }
            for one, brands, tail in zip(language.interests, language.brands, language.tails, strict=True)
        ]
    )


def _users(world: World) -> pa.Table:
    robots = [None if kind in GIANTS else kind for kind in world.outliers]
    table = pa.table(
        {
            "user_id": world.user_ids,
            "person": np.concatenate([world.people.person, -1 - np.arange(len(robots))]),
            "robot": pa.array([None] * world.scenario.ids + robots, pa.string()),
            "searches": world.searches_by_user,
        }
    )
    return table.filter(world.searches_by_user > 0)


def _user_interests(world: World, people: People, rows: np.ndarray, user_ids: pa.Array) -> pa.Table:
    """The interests of these rows of `people`, which have these ids."""
    scenario = world.scenario
    user, slot = np.nonzero(people.interests[rows] != NONE)
    held = rows[user], slot
    start = np.datetime64(scenario.start)
    return pa.table(
        {
            "user_id": user_ids.take(user),
            "interest": world.names.take(people.interests[held]),
            "lasting": people.lasting[held],
            "first_day": start + np.maximum(people.first_day[held], 0),
            "last_day": start + np.minimum(people.last_day[held], scenario.days - 1),
            "types_label": people.types_label[held],
            "strength": people.strength[held],
        }
    )


def _without_searches(world: World, customers: Customers) -> dict[str, pa.Table]:
    """More rows of `users` and `user_interests`, for the ids that have events and no searches."""
    unseen = customers.events_by_device > 0
    unseen[: world.scenario.ids] &= world.searches_by_user[: world.scenario.ids] == 0
    device = np.flatnonzero(unseen)
    personal = device[device < customers.kiosk]
    rows = customers.row[personal]
    nobody = -1 - len(world.outliers) - np.arange(len(device) - len(personal))
    users = {
        "user_id": customers.user_ids.take(device),
        "person": np.concatenate([customers.people.person[rows], nobody]),
        "robot": pa.array(np.full(len(device), "crawler"), pa.string(), mask=device != customers.crawler),
        "searches": np.zeros(len(device), np.int64),
    }
    interests = _user_interests(world, customers.people, rows, customers.user_ids.take(personal))
    return {"users": pa.table(users), "user_interests": interests}
