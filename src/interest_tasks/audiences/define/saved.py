"""Saved audiences: one small file each, which refers to labels by id and holds nothing about a person."""

import json
import re
from dataclasses import asdict, dataclass

from interest_tasks.errors import UserError
from interest_tasks.storage.artifacts import fingerprint
from interest_tasks.storage.workspace import Workspace

FOLDER = "audiences"
MAX_NAME = 80
MAX_CONTROL_SHARE = 0.5


@dataclass(frozen=True)
class Saved:
    name: str
    labels: dict[str, str]
    """Each label id that it uses, and that label's spelling on the day of saving."""
    expression: str | None = None
    """With label ids in the place of spellings."""
    weights: dict[str, float] | None = None
    """What a lookalike has instead of an expression. Its seed users are not kept."""
    size: int | None = None
    control_share: float = 0.0

    def __post_init__(self) -> None:
        if not self.name.strip() or len(self.name) > MAX_NAME or not self.name.isprintable():
            raise UserError(f"Give the audience a name of 1 to {MAX_NAME} characters, on one line.")
        if not 0 <= self.control_share <= MAX_CONTROL_SHARE:
            raise UserError(f"The control share must be from 0 to {MAX_CONTROL_SHARE} (half the audience).")

    @property
    def segment_id(self) -> str:
        return segment_id(self.name)


def segment_id(name: str) -> str:
    """The audience's id in file names and at the ad server. Given a segment id, it returns that id."""
    slug = "-".join(re.findall("[a-z0-9]+", name.lower()))
    return (
        slug if slug and name.isascii() else f"{slug[:60].rstrip('-') or 'audience'}-{fingerprint(name)[:8]}"
    )


def audiences(ws: Workspace) -> list[Saved]:
    paths = (path.removeprefix(f"{ws.root}/") for path in sorted(ws.fs.find(f"{ws.root}/{FOLDER}")))
    stored = (_load(ws, path) for path in paths if path.endswith(".json"))
    return [audience for audience in stored if audience]


def find(ws: Workspace, name: str) -> Saved | None:
    return _load(ws, _path(name.strip()[:MAX_NAME]))


def read(ws: Workspace, name: str) -> Saved:
    """The audience with this name or segment id."""
    if found := find(ws, name):
        return found
    raise UserError(f"No saved audience is called “{name}”. It may have been deleted.")


def write(ws: Workspace, audience: Saved, *, replace: bool = False) -> Saved:
    try:
        ws.write(_path(audience.name), json.dumps(asdict(audience)).encode(), exclusive=not replace)
    except FileExistsError:
        raise UserError(
            f"The saved audience {audience.segment_id} exists already. Choose another name, or replace it."
        ) from None
    return audience


def delete(ws: Workspace, name: str) -> None:
    """Delete a saved audience. The next export sends a removal for each of its members."""
    ws.delete(_path(read(ws, name).name))


def kept_label_ids(ws: Workspace) -> list[str]:
    """The labels that a rebuild must keep, because a saved audience uses them."""
    return sorted({label_id for audience in audiences(ws) for label_id in audience.labels})


def _load(ws: Workspace, path: str) -> Saved | None:
    return ws.read_json(path, lambda stored: Saved(**stored))


def _path(name: str) -> str:
    return f"{FOLDER}/{segment_id(name)}.json"
