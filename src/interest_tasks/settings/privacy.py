"""The `[privacy]` section."""

from pydantic import Field

from interest_tasks.settings.section import Section


class Privacy(Section):
    retention_days: int | None = Field(None, ge=1, le=36_500)
    """How many days of the log to keep, counting back from its last day. Unset keeps them all."""
