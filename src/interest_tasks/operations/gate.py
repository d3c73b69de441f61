"""What counts as plainly broken: an empty, collapsed or flooded source, wild sizes, or a model that guesses."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import median, quantiles

from interest_tasks.clicks.artifacts import AdMeasures, Measures
from interest_tasks.sessions.health import DayHealth

JUDGED_DAYS = 90
USUAL_DAYS = 28
MIN_USUAL_DAYS = 3
MIN_COUNT = 30
"""Counts under this swing by chance, and are not judged."""
AD_LAG_DAYS = 3
"""Ad servers report late, so their last days are not yet empty. Those days stay out of evaluation."""


@dataclass(frozen=True)
class Fault:
    day: date
    source: str
    kind: str
    rows: int
    usual: tuple[float, float]
    by_session: bool = False
    """Whether rows were counted on the day on which their session closed, and may be from the day before."""

    def key(self, days_before: int = 0) -> str:
        return f"{self.day - timedelta(days_before)} {self.source} {self.kind}"

    def __str__(self) -> str:
        usual = "usually {:,.0f} to {:,.0f}".format(*self.usual)
        when = f"on {self.day}" + " or late the day before" * (self.by_session and self.kind == "flooded")
        return f"the {self.source} source is {self.kind} {when} ({self.rows:,} rows; {usual})"


def broken_days(days: Sequence[DayHealth], until: date, factor: float, filling: bool) -> list[Fault]:
    """Judge each day against the weeks before it. With `filling`, more of `until` is still to come."""
    by_day = {health.day: health for health in days}
    last_events = max((health.day for health in days if health.events), default=date.min)
    faults = []
    for age in reversed(range(JUDGED_DAYS)):
        day = until - timedelta(age)
        usual, health = [health for health in days if health.day < day][-USUAL_DAYS:], by_day.get(day)
        if len(usual) < MIN_USUAL_DAYS:
            continue
        for source in ("searches", "impressions", "clicks", "events"):
            low, high = _usual_range({earlier.day: getattr(earlier, source) for earlier in usual}, day)
            rows = getattr(health, source) if health else 0
            if source == "events":  # Searches alone still make audiences, so events may stop early.
                lagging = day >= last_events
            else:
                lagging = source != "searches" and age < AD_LAG_DAYS and not (health and health.covered)
            if low >= MIN_COUNT and rows * factor < low and not lagging and not (filling and age == 0):
                faults.append(Fault(day, source, "collapsed" if rows else "empty", rows, (low, high)))
            elif low >= MIN_COUNT and rows > high * factor:
                faults.append(Fault(day, source, "flooded", rows, (low, high)))
    return faults


def _usual_range(rows: Mapping[date, int], day: date) -> tuple[float, float]:
    """The quartiles, widened to take in this weekday's median: a quiet weekend is not a collapse."""
    low, _, high = quantiles(rows.values(), method="inclusive")
    weekday = median([count for other, count in rows.items() if other.weekday() == day.weekday()] or [low])
    return min(low, weekday), max(high, weekday)


def unaccepted(faults: Sequence[Fault], accepted: set[str]) -> list[Fault]:
    """Those that no one has accepted. A fault on the day after the same accepted fault is accepted too."""
    accepted = set(accepted)
    for fault in faults:
        if fault.key(days_before=1) in accepted:
            accepted.add(fault.key())
    return [fault for fault in faults if fault.key() not in accepted]


def swinging_sizes(before: Mapping[str, int], after: Mapping[str, int], factor: float) -> list[str]:
    """Wild changes in the members of the labels that both results have. Labels come and go by design."""
    pairs = [(before[label], after[label]) for label in before.keys() & after.keys()]
    if not pairs:
        pairs = [(sum(before.values()), sum(after.values()))]
    elif all(max(pair) < MIN_COUNT for pair in pairs):  # Too small to judge singly, so judge them together.
        pairs = [(sum(was for was, _ in pairs), sum(now for _, now in pairs))]
    judged = [pair for pair in pairs if max(pair) >= MIN_COUNT]
    wild = [pair for pair in judged if max(pair) > factor * min(pair)]
    if len(wild) * 2 <= len(judged):
        return []
    was, now = map(sum, zip(*wild, strict=True))
    return [
        f"{len(wild)} of {len(judged)} audiences changed size more than {factor:g} times "
        f"({was:,} members before, {now:,} now)"
    ]


def guessing(models: Sequence[Measures], model: str) -> list[str]:
    """A finding unless this click model ranks searches beyond chance, and has less log loss than a guess."""
    measures = {row.model: row for row in models}
    own = measures[model]
    guess = measures["guess"].log_loss if "guess" in measures else _constant_loss(own, own.searches)
    return _no_better(model, own, own.searches, guess)


def ads_guessing(models: Sequence[AdMeasures], model: str) -> list[str]:
    """The same of an ad model. A click rate that has moved costs its baselines too, so it need only beat the worst."""
    [own] = (row for row in models if row.model == model)
    guess = max([_constant_loss(own, own.impressions), *(row.log_loss for row in models if row is not own)])
    return _no_better("the ad model", own, own.impressions, guess)


def _constant_loss(own: Measures | AdMeasures, rows: int) -> float:
    return (
        -sum(
            count * math.log(count / rows) for count in (own.actual_clicks, rows - own.actual_clicks) if count
        )
        / rows
    )


def _no_better(name: str, own: Measures | AdMeasures, rows: int, guess_loss: float) -> list[str]:
    # The standard error of the AUC of random scores, from the Mann-Whitney test.
    pairs = own.actual_clicks * (rows - own.actual_clicks)
    chance_auc = 0.5 + 2 * math.sqrt((rows + 1) / (12 * max(pairs, 1)))
    if own.auc > chance_auc and own.log_loss < guess_loss:
        return []
    return [
        f"{name} is no better than guessing (AUC {own.auc:.3f}, where chance reaches {chance_auc:.3f}; "
        f"log loss {own.log_loss:.4f}, where a guess has {guess_loss:.4f})"
    ]
