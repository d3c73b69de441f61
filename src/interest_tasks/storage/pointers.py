"""The two pointers that say what is live: the current model version and the current publication."""

from dataclasses import asdict, dataclass

from interest_tasks.errors import UserError
from interest_tasks.storage.workspace import Workspace


@dataclass(frozen=True)
class CurrentModel:
    version: str
    held: bool = False
    """Set by a rollback: no build replaces this version until it is released."""


def model(ws: Workspace) -> CurrentModel | None:
    return ws.read_json("current/model.json", lambda stored: CurrentModel(**stored))


def require_version(ws: Workspace) -> str:
    found = model(ws)
    if found is None:
        raise UserError("There is no model yet. Run `interest-tasks run`, or the build_interests DAG.")
    return found.version


def set_model(ws: Workspace, pointer: CurrentModel) -> None:
    ws.write_json("current/model.json", asdict(pointer))


def publication(ws: Workspace) -> str | None:
    """The name of the plan whose profiles are published."""
    return ws.read_json("current/publication.json")


def set_publication(ws: Workspace, plan_name: str) -> None:
    ws.write_json("current/publication.json", plan_name)
