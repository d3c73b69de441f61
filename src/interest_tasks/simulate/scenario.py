"""What to simulate."""

from dataclasses import dataclass
from datetime import date

from interest_tasks.errors import UserError


@dataclass(frozen=True)
class Scenario:
    """The same scenario always gives the same log. The defaults are the demo's."""

    searches: int = 300_000
    """By ordinary people. Robots and the two giants come on top."""
    users: int = 6_000
    """Ids that may search. Some light ones never do."""
    days: int = 42
    start: date = date(2026, 1, 5)
    seed: int = 0
    vocabulary: int = 30_000
    """Made-up rare words, which form the long tail."""
    interests: int | None = None
    """Plant only the catalogue's first so many, so that a small log has enough on each."""
    shop: bool = False
    """A shop's search box: short visits, expiring cookies, brands, sizes and part numbers."""
    clicks_follow_interests: bool = True
    """When false, clicks still depend on the user, the position and the session, but no audience has lift."""
    click_rate: float = 0.04
    """Roughly the share of searches with a click."""
    passers_by: float = 0.2
    """The share of searches about an interest picked at random, which the user seldom has."""
    never_type_label: float = 0.25
    """The share of interested users who never type the interest's name."""
    visitors: float = 0
    """The share of the searches made by ids that search just once. Those ids come on top of `users`."""
    buyers: float = 0
    """The share of `users` who come for one thing, search for up to three days, and lose the interest."""
    launches: int = 0
    """How many interests nobody has, or searches for, until halfway through the log."""
    german: float = 0
    """The share of people who search in German. A shop's first 14 interests have German words."""
    other_senses: bool = False
    """Put some interests' names in other interests' phrases: a "hot dog bun" is for baking."""
    events: int = 0
    """Roughly how many views, carts and purchases. With any, the log also has items and identities."""
    purchases_follow_interests: bool = True
    """When false, people still view what interests them and some buy more, but what they buy is random."""
    robots: bool = True
    giant_user: int = 0
    """Add one user with this many searches."""
    giant_session: int = 0
    """Add one session with this many distinct terms, at most `vocabulary`."""

    def __post_init__(self) -> None:
        limits = {
            "searches": (1, 10**10),
            "events": (0, 10**10),
            "users": (1, 20_000_000),
            "days": (1, 3_650),
            "seed": (0, 2**63),
            "vocabulary": (1_000, 3_000_000),
            "interests": (1, 1_000),
            "click_rate": (0, 0.5),
            "passers_by": (0, 0.7),
            "never_type_label": (0, 1),
            "visitors": (0, min(1, 20_000_000 / max(self.searches, 1))),
            "buyers": (0, 1),
            "launches": (0, 10),
            "german": (0, 1),
            "giant_user": (0, 30_000 * self.days),
            "giant_session": (0, min(self.vocabulary, 50_000)),
        }
        for name, (low, high) in limits.items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise UserError(f"Cannot simulate {name} = {value}: choose from {low:,} to {high:,}.")
        if not 1990 <= self.start.year <= 2100:
            raise UserError(f"Cannot simulate start = {self.start}: choose a year from 1990 to 2100.")

    @property
    def ids(self) -> int:
        """The users, and after them the visitors."""
        return self.users + int(self.visitors * self.searches)


DEMO = Scenario()
SMALL = Scenario(searches=30_000, users=1_000, days=28, vocabulary=3_000, interests=16)
SHOP = Scenario(searches=300_000, users=330_000, shop=True)
AWKWARD = Scenario(
    searches=120_000,
    users=20_000,
    vocabulary=10_000,
    interests=14,
    shop=True,
    visitors=0.6,
    buyers=0.3,
    launches=2,
    german=0.3,
    other_senses=True,
)
BENCHMARK = Scenario(searches=5_000_000, users=20_000, days=90, vocabulary=680_000)
"""About 300,000 of its words are typed."""
SCALE = Scenario(
    searches=100_000_000, users=1_000_000, days=90, vocabulary=680_000, giant_user=10**6, giant_session=10**4
)
SCENARIOS = {
    "demo": DEMO,
    "small": SMALL,
    "shop": SHOP,
    "awkward": AWKWARD,
    "benchmark": BENCHMARK,
    "scale": SCALE,
}
