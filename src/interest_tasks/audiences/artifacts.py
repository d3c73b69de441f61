"""What publishing and exporting commit."""

from datetime import date

from interest_tasks.settings.audiences import FILES, Destination, Format
from interest_tasks.storage.artifacts import Artifact, Facts


class ActivityFacts(Facts):
    """What the log gives rules to go by, besides its queries."""

    located: bool
    places: list[str]
    """The commonest. Several users searched from each."""
    events: list[str]
    """Which of view, cart and purchase there are."""


class MonthFacts(Facts):
    located: bool
    """Whether any search has a place."""


class TrafficFacts(Facts):
    """The days that were counted: those that the sources cover."""

    search_days: list[date]
    ad_days: list[date]


class RankingFacts(Facts):
    as_of: date
    users: int
    pairs: int
    activity: ActivityFacts | None = None
    traffic: TrafficFacts | None = None
    """Both are None in format 1."""


class MemberFacts(RankingFacts):
    version: str
    active_days: int
    """A user is active who searched in this many days up to `as_of`."""
    has_ads: bool


class BacktestFacts(RankingFacts):
    until: date
    """The last held-out day."""
    outcomes: int
    sizes: dict[str, int]
    """Members by label id."""
    known_users: int | None = None
    """Everyone with a history by then, active or not. None in format 1."""


class Route(Facts):
    """Where a segment goes, and in which format. What may be None was not recorded in format 1."""

    name: str = FILES
    to: Destination | None = None
    """A named destination's settings, by which it is emptied once it is taken out of them."""
    format: Format
    export_to: str | None = None
    """As the setting gave it, so perhaps relative to the workspace."""
    destination: str
    workspace: str | None = None
    """Like `destination`, a full path at the time of sending."""


class Delivery(Route):
    audience: str | None = None
    """The own segment id of the saved audience that was last sent."""
    number: int = 0
    size: int = 0
    """In people. `added` and `removed` count their ids."""
    added: int = 0
    removed: int = 0
    full: bool | None = None
    """Whether it adds every member again. None in format 1, and before the first delivery."""
    last_full: float = 0
    """When every member was last added, in seconds since 1970."""


MEMBERS = Artifact("publications/{}/members", MemberFacts)
BACKTEST = Artifact("publications/{}/backtest", BacktestFacts)
MONTH = Artifact("activity/{}", MonthFacts)
"""The words and places of one month's searches, by a digest of all that they depend on. Publications borrow them."""
DELIVERY = Artifact("exports/{}", Delivery)
"""By the key of a slot."""
RECEIPT = ".delivery"
"""In a segment's folder: the last delivery's number and sender, as consumers delete the files they load."""
