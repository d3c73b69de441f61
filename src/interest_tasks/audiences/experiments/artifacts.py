"""What an experiment commits."""

from datetime import date, datetime

from interest_tasks.storage.artifacts import Artifact, Facts


class Phase(Facts):
    """A stretch of the log's days with one control share. It lasts until the next one begins."""

    first_day: date
    share: float
    """0 while nothing is measured: no one is held back, or the segment is not live."""
    exported_at: datetime


class Experiment(Facts):
    created_at: datetime | None
    """When its audience was first saved, which tells it from a deleted one with the same segment id."""
    phases: list[Phase]
    rule: str
    """A fingerprint of the audience's definition, as it was last delivered."""
    redefined_on: list[date]
    extended_by: list[str]
    """The segments that have built on this one, and so reach its treated side and never its control group."""


EXPERIMENT = Artifact("experiments/{}", Experiment)
"""By segment id. Its files are `entries.parquet` and `reached.parquet`, and their `user_id` is a person's key."""
