"""The `[privacy]` section."""

from interest_tasks.settings.section import Section


class Privacy(Section):
    pass
