"""The `[clicks]` section."""

from pydantic import Field

from interest_tasks.settings.section import Section


class Clicks(Section):
    validation_days: int | None = Field(None, ge=1)
    """The days before the held-out window that calibrate and tune the models. Unset, a fifth of them."""
    max_training_searches: int = Field(500_000, ge=1000)
    """Above this, or above what fits in a task's memory, models learn from a sample of sessions."""
    interests: bool = True
    """Give the ad model each user's interests, and fit it again without them to report what they add."""
    clicked_sessions_only: bool = False
    """Train the paper's models only on sessions with a click, as the paper does."""
