"""The `[clicks]` section."""

from interest_tasks.settings.section import Section


class Clicks(Section):
    pass
