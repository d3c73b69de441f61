"""Saved audiences: one small file each, which refers to labels by id and holds nothing about a person."""

import json
import re
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from itertools import count

from interest_tasks.audiences import history
from interest_tasks.audiences.define import choices, references
from interest_tasks.errors import UserError
from interest_tasks.storage import lock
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
    segment_id: str = ""
    """Made from its first name, and never changed: the ad server and the control group go by it."""
    campaign: str | None = None
    """The ads that its lift and forecast are for. It has no part in who is selected."""
    destinations: dict[str, str] | None = None
    """Where it goes, with its segment id there, or "" for its own. None stands for the default destinations."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "segment_id", self.segment_id or segment_id(self.name))
        if not self.name.strip() or len(self.name) > MAX_NAME or not self.name.isprintable():
            raise UserError(f"Give the audience a name of 1 to {MAX_NAME} characters, on one line.")
        require_control_share(self.control_share)

    @property
    def revision(self) -> str:
        """Changes with every edit, so that an editor can say which state they saw."""
        return fingerprint(asdict(self))


def require_control_share(share: float) -> None:
    if not 0 <= share <= MAX_CONTROL_SHARE:
        raise UserError(f"The control share must be from 0 to {MAX_CONTROL_SHARE} (half the audience).")


def segment_id(name: str) -> str:
    """A name as an id for files and ad servers. Two names that give the same one count as the same name."""
    slug = "-".join(re.findall("[a-z0-9]+", name.lower()))
    return (
        slug if slug and name.isascii() else f"{slug[:60].rstrip('-') or 'audience'}-{fingerprint(name)[:8]}"
    )


def audiences(ws: Workspace) -> list[Saved]:
    paths = (path.removeprefix(f"{ws.root}/") for path in sorted(ws.fs.find(f"{ws.root}/{FOLDER}")))
    stored = (_load(ws, path) for path in paths if path.endswith(".json"))
    return [audience for audience in stored if audience]


def deleted(ws: Workspace) -> list[Saved]:
    """The audiences that `undo` can bring back, the last deleted first."""
    steps = [history.last_step(ws, path) for path in history.paths(ws, FOLDER) if ws.read(path) is None]
    latest = sorted(filter(None, steps), key=lambda step: step.at, reverse=True)
    return [audience for step in latest if (audience := _parsed(step.before))]


def find(ws: Workspace, name: str) -> Saved | None:
    """The audience with this segment id, or else with this name."""
    return by_id(ws, name.strip()) or _named(audiences(ws), name)


def by_id(ws: Workspace, wanted: str) -> Saved | None:
    return _load(ws, _path(wanted)) if re.fullmatch("[a-z0-9-]{1,100}", wanted) else None


def read(ws: Workspace, name: str) -> Saved:
    if found := find(ws, name):
        return found
    raise UserError(f"No saved audience is called “{name}”. It may have been deleted or renamed.")


def new_id(ws: Workspace, name: str) -> str:
    """The id for a new audience. It is numbered if an audience that has since been renamed has the plain one."""
    plain = segment_id(name.strip())
    others = [one for one in (*audiences(ws), *deleted(ws)) if segment_id(one.name) != plain]
    taken = {known for one in others for known in (one.segment_id, one.name)}
    return next(free for n in count(1) if (free := plain if n == 1 else f"{plain}-{n}") not in taken)


def write(ws: Workspace, audience: Saved, over: Saved | None = None, by: str | None = None) -> Saved:
    """Save a new audience, or replace the state `over`. If that is not what is stored, nothing is written."""
    with lock.held(ws, FOLDER):
        _require_stored(ws, audience.segment_id, over)
        require_free_name(ws, audience)
        references.require_sound(audiences(ws), audience.segment_id, audience)
        choices.require_sound(ws.settings.audiences, audience, over, audiences(ws))
        history.write(ws, _path(audience.segment_id), json.dumps(asdict(audience)), by)
    return audience


def to_replace(ws: Workspace, name: str, allowed: bool) -> tuple[Saved | None, str]:
    """The audience that saving under this name replaces, and the name to save. An id leaves the name as it is."""
    earlier = find(ws, name)
    if earlier and not allowed:
        raise UserError(
            f"The saved audience {earlier.segment_id} exists already. "
            "Choose another name, or replace it with --replace (in Python, replace=True)."
        )
    return earlier, earlier.name if earlier and name.strip() == earlier.segment_id else name


def rename(ws: Workspace, name: str, new_name: str) -> Saved:
    """Give a saved audience a new name. It keeps its segment id, and so its control group."""
    audience = read(ws, name)
    return write(ws, replace(audience, name=new_name.strip()), over=audience)


def send_to(ws: Workspace, name: str, destinations: choices.Choice) -> Saved:
    """Choose where a saved audience goes. The next export empties it wherever it no longer does."""
    audience = read(ws, name)
    return write(ws, replace(audience, destinations=choices.parse(destinations)), over=audience)


def delete(ws: Workspace, name: str | Saved, by: str | None = None) -> None:
    """Delete a saved audience. The next export sends a removal for each of its members."""
    audience = read(ws, name) if isinstance(name, str) else name
    with lock.held(ws, FOLDER):
        _require_stored(ws, audience.segment_id, audience)
        references.require_sound(audiences(ws), audience.segment_id, None)
        history.write(ws, _path(audience.segment_id), None, by)


def last_edit(ws: Workspace, wanted: str) -> history.Step | None:
    """When, and by whom, the audience with this segment id was last saved or deleted."""
    return history.last_step(ws, _path(wanted))


def created_at(ws: Workspace, wanted: str) -> datetime | None:
    """When the audience with this segment id was first saved. A restored one keeps that time."""
    return next((step.at for step in history.steps(ws, _path(wanted)) if step.before is None), None)


def undoable(ws: Workspace, name: str) -> tuple[str, Saved | None, Saved | None]:
    """An audience's id, how it is, and how it was before its last edit. None stands for not being there."""
    now = find(ws, name)
    gone = [] if now else deleted(ws)
    audience = now or next((one for one in gone if one.segment_id == name), None) or _named(gone, name)
    step = audience and last_edit(ws, audience.segment_id)
    if not (audience and step):
        raise UserError(f"No edit of an audience called “{name}” is recorded, so there is nothing to undo.")
    return audience.segment_id, now, _parsed(step.before)


def undo(ws: Workspace, wanted: str, over: Saved | None) -> None:
    """Take back the last edit of the audience with this segment id, if `over` is what is stored."""
    with lock.held(ws, FOLDER):
        _require_stored(ws, wanted, over)
        if step := last_edit(ws, wanted):
            if earlier := _parsed(step.before):
                require_free_name(ws, earlier)
                choices.require_sound(ws.settings.audiences, earlier, earlier, audiences(ws))
            references.require_sound(audiences(ws), wanted, earlier)
            history.take_back(ws, _path(wanted), step, step.before)


def require_free_name(ws: Workspace, audience: Saved) -> None:
    others = [one for one in audiences(ws) if one.segment_id != audience.segment_id]
    other = _named(others, audience.name) or next((x for x in others if x.segment_id == audience.name), None)
    if other:
        raise UserError(
            f"“{audience.name}” already means the saved audience “{other.name}” ({other.segment_id}). "
            "Choose another name, or rename that one."
        )


def kept_label_ids(ws: Workspace) -> list[str]:
    """The labels that a rebuild must keep, because a saved audience uses them."""
    return sorted({label_id for audience in audiences(ws) for label_id in audience.labels})


def _require_stored(ws: Workspace, wanted: str, expected: Saved | None) -> None:
    stored = by_id(ws, wanted)
    if stored == expected:
        return
    if expected is None:
        raise UserError(f"The saved audience {wanted} exists already. Choose another name, or replace it.")
    what = "changed" if stored else "deleted"
    raise UserError(f"Someone has just {what} “{expected.name}”, so nothing was saved. Look at it again.")


def _named(among: list[Saved], name: str) -> Saved | None:
    wanted = segment_id(name.strip())
    return next((one for one in among if segment_id(one.name) == wanted), None)


def _load(ws: Workspace, path: str) -> Saved | None:
    return ws.read_json(path, lambda stored: Saved(**stored))


def _parsed(text: str | None) -> Saved | None:
    return None if text is None else Saved(**json.loads(text))


def _path(wanted: str) -> str:
    return f"{FOLDER}/{wanted}.json"
