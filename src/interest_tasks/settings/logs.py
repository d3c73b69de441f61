"""The `[sources]`, `[sessions]` and `[robots]` sections."""

from interest_tasks.settings.section import Section


class Sources(Section):
    pass


class Sessions(Section):
    pass


class Robots(Section):
    pass
