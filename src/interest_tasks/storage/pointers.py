"""The pointers that say what is live: the current version of each model, and the current publication."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from interest_tasks.errors import UserError
from interest_tasks.storage.artifacts import Artifact, Facts, Manifest

if TYPE_CHECKING:
    from interest_tasks.storage.workspace import Workspace


@dataclass(frozen=True)
class Kind:
    """A model that has versions, one of which is current."""

    pointer: str
    history: str
    """Lists the versions that have been current."""
    accepted_faults: str
    """Lists the faults that were let past the gate, and so never stop it again."""
    evaluation_key: str
    """With `{}` for the version: the commit that holds its `report.html`."""
    rollback_command: str
    absent: str
    """What to tell someone who needs this model before there is one."""

    def evaluation(self, ws: "Workspace", version: str) -> Manifest | None:
        return ws.manifest(Artifact(self.evaluation_key, Facts).at(version))

    def evaluations(self, ws: "Workspace") -> dict[str, Manifest]:
        """By version, oldest first."""
        artifact = Artifact(self.evaluation_key, Facts)
        found = sorted(ws.manifests(artifact), key=lambda m: m.written_at)
        return {version: manifest for manifest in found for version in artifact.blanks(manifest.key) or ()}


INTERESTS = Kind(
    pointer="current/model.json",
    history="current/history.json",
    accepted_faults="current/accepted-faults.json",
    evaluation_key="models/{}/evaluate",
    rollback_command="interest-tasks rollback",
    absent="There is no model yet. Run `interest-tasks run`, or the build_interests DAG.",
)
CLICKS = Kind(
    pointer="current/clicks.json",
    history="current/clicks-history.json",
    accepted_faults="current/clicks-accepted-faults.json",
    evaluation_key="clicks/versions/{}",
    rollback_command="interest-tasks clicks rollback",
    absent="There is no click model yet. Run `interest-tasks clicks train`, or the train_click_model DAG.",
)


@dataclass(frozen=True)
class CurrentModel:
    version: str
    held: bool = False
    """Set by a rollback: no build replaces this version until it is released."""


def model(ws: "Workspace", kind: Kind = INTERESTS) -> CurrentModel | None:
    return ws.read_json(kind.pointer, lambda stored: CurrentModel(**stored))


def require_version(ws: "Workspace", kind: Kind = INTERESTS) -> str:
    found = model(ws, kind)
    if found is None:
        raise UserError(kind.absent)
    return found.version


def set_model(ws: "Workspace", pointer: CurrentModel, kind: Kind = INTERESTS) -> None:
    ws.write_json(kind.pointer, asdict(pointer))


def publication(ws: "Workspace") -> str | None:
    """The name of the plan whose profiles are published."""
    return ws.read_json("current/publication.json")


def set_publication(ws: "Workspace", plan_name: str) -> None:
    ws.write_json("current/publication.json", plan_name)
