"""What counts as plainly broken. Each check returns its findings as sentences."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from statistics import quantiles

from interest_tasks.logs.health import DayHealth

USUAL_DAYS = 28
MIN_USUAL_DAYS = 3
MIN_COUNT = 30
"""Counts under this swing by chance, and are not judged."""
LAG_DAYS = {"searches": 1, "impressions": 3, "clicks": 3}
"""A source may still be filling in the log's last days. They count as empty only once they are older."""


def broken_days(days: Sequence[DayHealth], after: date, until: date, factor: float) -> list[str]:
    """Sources that are empty, collapsed or flooded in `(after, until]`, against the weeks before it."""
    by_day = {health.day: health for health in days}
    usual = [health for health in days if health.day <= after][-USUAL_DAYS:]
    new = [after + timedelta(n + 1) for n in range((until - after).days)]
    if len(usual) < MIN_USUAL_DAYS:
        return []
    findings = []
    for source, lag in LAG_DAYS.items():
        # Quartiles, not the median: a quiet weekend is not a collapse.
        low, _, high = quantiles([getattr(health, source) for health in usual], method="inclusive")
        for day in new:
            health = by_day.get(day)
            rows = getattr(health, source) if health else 0
            complete = (until - day).days >= lag or (health is not None and health.covered)
            if complete and low >= MIN_COUNT and rows * factor < low:
                fault = "collapsed" if rows else "are empty"
            elif high >= MIN_COUNT and rows > high * factor:
                fault = "are flooded"
            else:
                continue
            findings.append(f"{source} {fault} on {day} ({rows:,} rows; usually {low:,.0f} to {high:,.0f})")
    return findings


def swinging_sizes(before: Mapping[str, int], after: Mapping[str, int], factor: float) -> list[str]:
    """Wild changes in the members of the labels that both results have. Labels come and go by design."""
    pairs = [(before[label], after[label]) for label in before.keys() & after.keys()]
    if not pairs:
        pairs = [(sum(before.values()), sum(after.values()))]
    judged = [pair for pair in pairs if max(pair) >= MIN_COUNT]
    wild = [pair for pair in judged if max(pair) > factor * min(pair)]
    if len(wild) * 2 <= len(judged):
        return []
    was, now = map(sum, zip(*wild, strict=True))
    return [
        f"{len(wild)} of {len(judged)} audiences changed size more than {factor:g} times "
        f"({was:,} members before, {now:,} now)"
    ]
