"""An experiment's figures, worked out from the public views with pandas and SciPy."""

import numpy as np
import pandas as pd
from scipy import optimize, stats

import interest_tasks as it


def by_person(ws, segment_id="campers"):
    """Each person's side and outcomes. The control share must not have changed."""

    def view(statement):
        return it.sql(ws, statement).to_pandas(date_as_object=False)

    sides = view(f"FROM experiment_sides WHERE segment_id = '{segment_id}'")
    clicks = view("SELECT clicks.* FROM clicks JOIN sessions USING (session_id) WHERE bot_rule IS NULL")
    orders = view("FROM events WHERE event = 'purchase' AND bot_rule IS NULL")
    sides = sides[sides.first_day <= orders.ts.max()]

    def own(rows):
        rows = rows.merge(sides, on="user_id")
        return rows[(rows.ts >= rows.first_day) & ~(rows.ts.dt.floor("D") > rows.last_day)].groupby("person")

    bought = own(orders)
    outcomes = {"clicks": own(clicks).size(), "purchases": bought.size(), "revenue": bought["value"].sum()}
    return sides.groupby("person")[["side"]].first().join(pd.DataFrame(outcomes)).fillna(0)


def figures(people, measure):
    """As docs/experiments.md defines them."""
    treated, control = (people[measure][people.side == side] for side in ("treated", "control"))
    lump = people[measure].var(ddof=0) / people[measure].mean()
    hits, misses, odds = control.sum() / lump, treated.sum() / lump, len(treated) / len(control)

    def tail(lift):
        return np.mean(stats.beta([hits, hits + 1], [misses + 1, misses]).cdf(1 / (1 + lift * odds)))

    bounds = [optimize.brentq(lambda lift, p=p: tail(lift) - p, 0.01, 100) for p in (0.975, 0.025)]
    lifts = [treated.mean() / control.mean(), *bounds]
    added = [people[measure].sum() * odds * (lift - 1) / (1 + lift * odds) for lift in lifts]
    assert np.isclose(added[0], (treated.mean() - control.mean()) * len(treated))
    return {
        "users": [len(treated), len(control)],
        "totals": [treated.sum(), control.sum()],
        "lift": lifts,
        "added": added,
    }


def reached(ws, people, other):
    """How many of the control group are among another saved audience's members."""
    listed = it.members(ws, it.read_saved(ws, other))["user_id"].to_pylist()
    return int(people[people.side == "control"].index.isin(listed).sum())
