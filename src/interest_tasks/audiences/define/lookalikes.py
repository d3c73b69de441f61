"""From a list of user ids to an audience of users like them. The list itself is never stored."""

from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow as pa

from interest_tasks.audiences.define import traits
from interest_tasks.audiences.define.definitions import Definition
from interest_tasks.audiences.rankings import publication
from interest_tasks.errors import UserError
from interest_tasks.storage import database
from interest_tasks.storage.workspace import Workspace

MIN_SEEDS = 20
MAX_SEEDS = 1_000_000


@dataclass(frozen=True)
class Lookalike:
    definition: Definition
    """For `save`, `members` and `estimate`."""
    given: int
    matched: int
    """How many of the given ids are active users."""
    traits: dict[str, traits.Trait]
    """By label, the most telling first."""
    size: int
    holding: int
    """How many of its users are members of one of its labels. The others are runners-up."""
    recall: float
    """The share of seeds found by an audience of this size that was learnt without them."""
    chance: float
    """What a random audience of this size would find."""


def lookalike(ws: Workspace, user_ids: Iterable[str], size: int | None = None) -> Lookalike:
    """By default the audience is as large as its labels' members make it, or else the minimum size."""
    given = {str(user_id) for user_id in user_ids}
    if len(given) > MAX_SEEDS:
        raise UserError(f"The list has more than {MAX_SEEDS:,} user ids. A sample of it will do as well.")
    published = publication.load(ws)
    with database.connect(ws) as con:
        published.attach_users(con)
        con.register("given", pa.table({"user_id": pa.array(published.keys_of(given), pa.string())}))
        seeds = database.query(con, "audiences/define/seed_numbers").fetchnumpy()["user_number"]
    if len(seeds) < MIN_SEEDS:
        raise UserError(
            f"Fewer than {MIN_SEEDS} of the {len(given):,} ids are active users, which is too few to learn "
            "from. Give more, and check that they are the search log's own user ids."
        )
    population = published.population
    found = traits.traits(seeds, population)
    if not found:
        raise UserError(
            f"No interest sets these {len(seeds):,} users apart from the others. "
            "Try a longer list, or one of users with more in common."
        )
    weights = traits.weights(found)
    if size is None:
        size = max(traits.evident_size(weights, population), ws.settings.audiences.min_size)
    definition = Definition(weights, size)
    users = definition.users(population)
    reached, holding = len(users), int(traits.holders(weights, population)[users].sum())
    named = {published.labels[trait.label_id].label: trait for trait in found}
    recall = traits.held_out_recall(seeds, population, reached)
    return Lookalike(
        definition, len(given), len(seeds), named, reached, holding, recall, reached / population.size
    )
