"""The `[evaluation]` section."""

from pydantic import Field

from interest_tasks.settings.section import Section


class Evaluation(Section):
    top_keywords: int = Field(1000, ge=1)
    """How many of the most clicked ad keywords the report compares with the labels."""
