"""What the evaluation of a model version stores."""

from datetime import date
from typing import Literal

from pydantic import Field

from interest_tasks.evaluation.intervals import Interval
from interest_tasks.storage.artifacts import Artifact, Facts
from interest_tasks.storage.pointers import INTERESTS

Verdict = Literal["lift", "no lift", "too little data", "no ad log"]
SalesVerdict = Literal["lift", "no lift", "too little data"]
AUDIENCES = {"audience": "Interest", "keyword": "Keyword", "placebo": "Placebo"}
"""The three audiences of a label, with their names in a report."""
RIVALS = ("keyword", "placebo")


class HeldOut(Facts):
    first_day: date
    last_day: date
    uncovered_days: list[date]
    users: int
    impressions: int
    clicks: int
    purchases: int = 0
    revenue: float = 0
    days_without_events: list[date] = Field(default_factory=list)


class Pooled(Facts):
    """One kind of audience over all labels. A lift is its clicks over those expected of just anyone."""

    probability: Interval | None = None
    lift: Interval | None = None
    ctr: Interval | None = None
    ctr_lift: Interval | None = None


class Overall(Facts):
    verdict: Verdict
    audiences: dict[str, Pooled] = Field(default_factory=dict)
    checks: dict[str, Interval | None] = Field(default_factory=dict)
    """Ratios of click-through rates. A lift is claimed only if every one is clearly above 1."""
    rivals: dict[str, Interval | None] = Field(default_factory=dict)
    """The members' lift in click-through rate, over that of the keyword audience and of the placebo."""


class PooledSales(Facts):
    """One kind of audience over all labels. A lift is its sales over those expected of any active users."""

    conversion: Interval | None
    conversion_lift: Interval | None
    revenue_per_user: Interval | None
    revenue_lift: Interval | None


class Sales(Facts):
    """As `Overall`, by conversion rate."""

    verdict: SalesVerdict
    audiences: dict[str, PooledSales] = Field(default_factory=dict)
    checks: dict[str, Interval | None] = Field(default_factory=dict)
    rivals: dict[str, Interval | None] = Field(default_factory=dict)


class PaperAverages(Facts):
    labels: int
    probability: float
    audience_probability: float
    lift: float
    p_value: float | None
    wins: float
    reach: float


class Searching(Facts):
    labels: int
    mean_average_precision: dict[str, float]
    precision: dict[str, float | None]


class Measures(Overall):
    summary: str
    sales: Sales | None = None
    """None if the held-out window has no purchase."""
    labels: int
    findings: dict[str, int]
    paper: PaperAverages | None
    searching: Searching | None
    coverage: dict[int, float]
    """By k, the share of users with at least k labels."""
    members: int
    members_gained: int
    members_lost: int


class Evaluation(Measures, HeldOut):
    version: str
    method: str


OUTCOMES = Artifact("profiles/{}/outcomes", HeldOut)
"""Not under models/, which holds no user id."""
EVALUATION = Artifact(INTERESTS.evaluation_key, Evaluation)
