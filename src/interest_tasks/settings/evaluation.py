"""The `[evaluation]` section."""

from interest_tasks.settings.section import Section


class Evaluation(Section):
    pass
