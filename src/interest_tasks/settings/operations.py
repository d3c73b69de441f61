"""The `[operations]` section."""

from pydantic import Field

from interest_tasks.settings.section import Section


class Operations(Section):
    wait_hours: float = Field(12, ge=0)
    """How long a scheduled `ingest_logs` run waits for its day's files before it fails."""
    recheck_days: int = Field(4, ge=0)
    """How many earlier days a scheduled `ingest_logs` run looks at again, for late and corrected files."""
    approval: bool = False
    """Whether a build on Airflow waits for a person when labels appear or vanish."""
    approval_hours: float = Field(24, gt=0)
    """How long it waits. With no answer the build fails, and the current version stays."""
    volume_factor: float = Field(5, gt=1)
    """The gate stops a day with this many times fewer, or more, rows than the days before it."""
    size_factor: float = Field(3, gt=1)
    """The gate stops a result in which most audiences shrink or grow this many times."""
    keep_versions: int = Field(8, ge=2)
    """How many of the latest model versions are kept to roll back to."""
    keep_past_builds: int = Field(30, ge=1)
    """How many builds for past dates are kept for comparison."""
