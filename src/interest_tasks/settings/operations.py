"""The `[operations]` section."""

from interest_tasks.settings.section import Section


class Operations(Section):
    pass
