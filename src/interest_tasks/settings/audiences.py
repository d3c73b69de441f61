"""The `[audiences]` section."""

from interest_tasks.settings.section import Section


class Audiences(Section):
    pass
