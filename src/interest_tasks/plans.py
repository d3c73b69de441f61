"""A plan pins what a run reads, so that its tasks agree wherever and whenever they run."""

from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict, InstanceOf
from pydantic_core import to_jsonable_python

from interest_tasks.errors import UserError
from interest_tasks.sessions.snapshot import Log
from interest_tasks.storage.workspace import Manifest, Workspace, fingerprint


class StoredPlan(BaseModel):
    """The fields of a subclass are all that is stored. Tasks pass each other only the name."""

    model_config = ConfigDict(frozen=True, extra="forbid")
    FOLDER: ClassVar[str]

    name: str
    log: InstanceOf[Log]
    shards: int

    @classmethod
    def open(cls, ws: Workspace, name: str) -> Self:
        return cls._parse(ws, ws.require(f"{cls.FOLDER}/{name}"))

    @classmethod
    def stored(cls, ws: Workspace) -> list[Self]:
        """Oldest first."""
        return [cls._parse(ws, m) for m in sorted(ws.manifests(cls.FOLDER), key=lambda m: m.written_at)]

    def store(self, ws: Workspace) -> Self:
        """An earlier plan of this name stays as it is, except for the log's paths, which a reload changes."""
        key, log = f"{self.FOLDER}/{self.name}", self.log.to_json()
        first = self.open(ws, self.name) if ws.manifest(key) else self
        return self._parse(
            ws, ws.record(key, log, first.model_dump(mode="json", exclude={"log"}) | {"log": log})
        )

    @classmethod
    def _parse(cls, ws: Workspace, manifest: Manifest) -> Self:
        return cls.model_validate(manifest.facts | {"log": Log.from_json(ws, manifest.facts["log"])})


def digest(*pinned: object) -> str:
    """The part of a plan's name that changes with any of these values."""
    return fingerprint(to_jsonable_python(pinned))[:8]


def read_log(ws: Workspace) -> Log:
    snapshot = Log.read(ws)
    if not snapshot.days:
        raise UserError("The workspace holds no searches yet. Run `interest-tasks ingest`.")
    return snapshot
