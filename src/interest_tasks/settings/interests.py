"""The `[themes]` and `[labels]` sections."""

from interest_tasks.settings.section import Section


class Themes(Section):
    pass


class Labels(Section):
    pass
