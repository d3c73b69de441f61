"""Before launch: the lift that an audience could detect, and which other audiences would reach its control group.

Today's members were chosen for what they just did, so their own past overstates what they will do. The
yardstick is the audience as it stood before the held-out window, and what those people did in that window.
"""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from interest_tasks.audiences.define import definitions, saved, set_algebra
from interest_tasks.audiences.define.definitions import Definition
from interest_tasks.audiences.define.saved import Saved
from interest_tasks.audiences.experiments import actions, inference
from interest_tasks.audiences.experiments.sides import Delivered
from interest_tasks.audiences.rankings.publication import Publication
from interest_tasks.errors import UserError
from interest_tasks.interests.plan import Plan
from interest_tasks.storage import database

SHARES = (0.1, 0.2, 0.5)
"""The control shares that are offered for comparison."""

_held_out: WeakKeyDictionary[Publication, dict[str, np.ndarray]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Outlook:
    days: int
    """The length of campaign that it speaks of, which is that of the held-out window."""
    measures: list[str]
    lifts: dict[float, dict[str, float | None]]
    """By control share and measure, the least ratio that would show. None if too little is done to show any."""


@dataclass(frozen=True)
class Overlap:
    control_users: int
    reached_users: int
    reached_through: dict[str, int]
    """By segment id."""


def outlook(published: Publication, definition: Definition, share: float = 0) -> Outlook:
    """For this control share, and for the usual ones."""
    chosen, limit = set_algebra.cut(definition.depths(published.population), definition.size)
    members = definition.depths(published.backtest) <= limit
    done = {name: outcomes[members] for name, outcomes in _held_out_outcomes(published).items()}
    lifts = {
        one: {name: inference.detectable(outcomes, int(chosen.sum()), one) for name, outcomes in done.items()}
        for one in sorted({share, *SHARES} - {0})
    }
    first, last = published.window
    return Outlook((last - first).days + 1, list(done), lifts)


def overlap(published: Publication, audience: Saved) -> Overlap:
    """Who of the control group would be exported in the other saved audiences, were they all to go out now."""
    own = Delivered(published, audience, definitions.define(published, audience))
    control, reached, through = own.chosen & own.control, np.zeros_like(own.chosen), {}
    for other in saved.audiences(published.ws) if control.any() else ():
        try:
            treated = Delivered(published, other, definitions.define(published, other)).treated
        except UserError:  # It would not go out.
            continue
        if treated.sum() >= published.ws.settings.audiences.min_size and (both := control & treated).any():
            through[other.segment_id] = int(both.sum())
            reached |= both
    return Overlap(int(control.sum()), int(reached.sum()), through)


def _held_out_outcomes(published: Publication) -> dict[str, np.ndarray]:
    """By measure, what each of the backtest's users did."""
    if published not in _held_out:
        ws, (first, last) = published.ws, published.window
        with database.connect(ws) as con:
            actions.attach(ws, con, Plan.open(ws, published.version).log.between(first, None))
            database.view_parquet(con, "backtest_users", [ws.url(published.held_out, "users.parquet")])
            rows = database.query(
                con, "audiences/experiments/held_out", first_day=first, last_day=last
            ).to_arrow_table()
        numbers, users = rows["user_number"].to_numpy(), published.held_out.facts.users
        _held_out[published] = {
            name: np.bincount(numbers, rows[name].to_numpy(), users) for name in actions.measures(ws)
        }
    return _held_out[published]
