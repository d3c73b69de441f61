"""A plan pins what a run reads, so that its tasks agree wherever and whenever they run."""

from dataclasses import replace
from typing import Annotated, ClassVar, Self

from pydantic import BeforeValidator, PlainSerializer
from pydantic_core import to_jsonable_python

from interest_tasks.errors import UserError
from interest_tasks.sessions.snapshot import Log
from interest_tasks.storage.artifacts import Artifact, Facts, fingerprint
from interest_tasks.storage.workspace import Workspace

_StoredLog = Annotated[
    Log,
    PlainSerializer(Log.to_json),
    BeforeValidator(lambda log: log | {"location": ""} if isinstance(log, dict) else log),
]
"""Stored without the workspace's location, so that a workspace can be moved."""


class StoredPlan(Facts):
    """The fields of a subclass are all that is stored. Tasks pass each other only the name."""

    KEY: ClassVar[str]

    name: str
    log: _StoredLog
    shards: int

    @classmethod
    def artifact(cls) -> Artifact[Self]:
        return Artifact(cls.KEY, cls)

    @classmethod
    def open(cls, ws: Workspace, name: str) -> Self:
        return ws.require(cls.artifact().at(name)).facts._located(ws)

    @classmethod
    def stored(cls, ws: Workspace) -> list[Self]:
        """Oldest first."""
        return [
            m.facts._located(ws) for m in sorted(ws.manifests(cls.artifact()), key=lambda m: m.written_at)
        ]

    def store(self, ws: Workspace) -> Self:
        """An earlier plan of this name stays as it is, except for the log's paths, which a reload changes."""
        artifact = self.artifact().at(self.name)
        earlier = ws.manifest(artifact)
        plan = earlier.facts.model_copy(update={"log": self.log}) if earlier else self
        return ws.record(artifact, self.log.to_json(), plan).facts._located(ws)

    def _located(self, ws: Workspace) -> Self:
        return self.model_copy(update={"log": replace(self.log, location=ws.location)})


def digest(*pinned: object) -> str:
    """The part of a plan's name that changes with any of these values."""
    return fingerprint(to_jsonable_python(pinned))[:8]


def read_log(ws: Workspace, later_events: bool = False) -> Log:
    snapshot = Log.read(ws, later_events=later_events)
    if not snapshot.days:
        raise UserError("The workspace holds no searches yet. Run `interest-tasks ingest`.")
    return snapshot
