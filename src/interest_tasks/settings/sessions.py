"""The `[sessions]` and `[robots]` sections."""

from pydantic import Field

from interest_tasks.settings.section import Section


class Sessions(Section):
    gap_minutes: int = Field(30, ge=1, le=360)
    """A longer pause between two searches starts a new session."""
    fold_keystrokes: bool = True
    """Rows that a search box logs while a query is being typed count as one search."""


class Robots(Section):
    burst_searches: int = Field(7, ge=0)
    """More new queries than this within `burst_seconds` mark a robot. 0 turns the rule off."""
    burst_seconds: int = Field(10, ge=1)
    """The window of the rule above."""
    two_locations: bool = True
    """Different queries from two locations in the same second mark a robot."""
    double_click_seconds: int = Field(5, ge=0)
    """Clicking an ad again within this time, repeatedly, marks a robot. 0 turns the rule off."""
    reused_search_id: bool = True
    """One search id with unrelated queries marks a robot."""
    all_day: bool = True
    """Searching through a whole day and night without a rest marks a robot."""
    daily_queries: int = Field(100, ge=0)
    """More different queries than this from one user in a day mark a robot. 0 turns the rule off."""
    daily_views: int = Field(500, ge=0)
    """More views than this in a day, or four times as many by a buyer, mark a robot. 0 turns the rule off."""
    clockwork: bool = True
    """Many searches at an even pace mark a robot."""
    probes: bool = True
    """One query repeated under fresh user ids, by a timer or day and night alike, marks a robot."""
