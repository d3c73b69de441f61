"""Retention: the workspace keeps the log's last `privacy.retention_days` days."""

from datetime import UTC, date, datetime, timedelta

from interest_tasks.workspace import Workspace


def first_kept_day(ws: Workspace, today: date) -> date | None:
    """The oldest day to keep when the log ends on `today`, or None to keep them all."""
    days = ws.settings.privacy.retention_days
    if days is None:
        return None
    # One row dated in the future must not expire the whole log.
    return min(today, datetime.now(UTC).date()) - timedelta(days - 1)
