"""The `[sessions]` and `[robots]` sections."""

from pydantic import Field

from interest_tasks.settings.section import Section


class Sessions(Section):
    gap_minutes: int = Field(30, ge=1, le=360)
    """A longer pause between two searches starts a new session."""


class Robots(Section):
    burst_searches: int = Field(7, ge=0)
    """More searches than this within `burst_seconds` mark a robot. 0 turns the rule off."""
    burst_seconds: int = Field(10, ge=1)
    """The window of the rule above."""
    two_locations: bool = True
    """Searches from two locations in the same second mark a robot."""
    double_click_seconds: int = Field(5, ge=0)
    """Two clicks on one ad within this time mark a robot. 0 turns the rule off."""
    reused_search_id: bool = True
    """One search id with two different queries marks a robot."""
    all_day: bool = True
    """A session that runs through a whole day marks a robot."""
