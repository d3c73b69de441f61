"""Drop, merge, rename or add a label: see what would change, write it, and see whether it is live."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from interest_tasks.audiences import impact, label_file
from interest_tasks.audiences.define import names, saved
from interest_tasks.audiences.impact import Impact
from interest_tasks.audiences.label_file import Change
from interest_tasks.audiences.rankings import publication
from interest_tasks.errors import UserError
from interest_tasks.interests import edits
from interest_tasks.interests.artifacts import LABELS
from interest_tasks.interests.label import Held, Label
from interest_tasks.interests.label_names import fold
from interest_tasks.interests.model import read_held, read_labels
from interest_tasks.interests.plan import Plan
from interest_tasks.storage import pointers
from interest_tasks.storage.workspace import Workspace

if TYPE_CHECKING:
    from interest_tasks.interests.labels.choose import Choice
    from interest_tasks.interests.profiles.preview import Preview


@dataclass(frozen=True)
class Effect:
    """How the published labels would change, with any edits that are written but not yet applied."""

    new: list[Label]
    gone: list[Label]
    merged: list[tuple[Label, Label]]
    renamed: list[tuple[Label, Label]]
    audiences: list[Impact]
    """Each saved audience's size before and after."""
    held: list[Held]
    """What would wait for an operator's approval, and does not yet."""
    brief: "Preview | None" = None
    """For a label that is added: its audience's size, and the queries that count."""
    unsupported: str | None = None
    """A label whose drop is undone, and which today's log would not give even so."""

    @property
    def broken_audiences(self) -> list[str]:
        """Saved audiences whose export would stop, because they use a label that would go."""
        return [one.name for one in self.audiences if one.stops]


def preview(ws: Workspace, change: Change) -> Effect:
    """What the change would do. One that cannot be made, such as a sensitive label, raises UserError."""
    if change.action != "add" or change.undo:
        return _chosen_afresh(ws, change)
    found, version = brief(ws, change), pointers.require_version(ws)
    name = fold(found.label.label if found.label else found.held[0].label)
    is_new = all(fold(old.label) != name for old in read_labels(ws, version))
    # Choosing every label afresh takes many times as long, and is only needed if others would change.
    kept = set(saved.kept_label_ids(ws))
    may_be_used = kept and found.label and (found.replaces or found.label.ids & kept)
    build = Plan.open(ws, version)
    stale = not ws.require(LABELS.at(version)).facts.ranking or build.settings.labels != ws.settings.labels
    if may_be_used or stale or _others_wait(ws, build.edits, change) or not (found.label or is_new):
        return replace(_chosen_afresh(ws, change), brief=found)
    label, old = found.label, found.replaces
    renamed = [(old, label)] if label and old and old.label != label.label else []
    new = [label] if label and is_new and not old else []
    return Effect(new, [], [], renamed, impact.of_labels(ws, None), found.held, found)


def brief(ws: Workspace, change: Change) -> "Preview":
    """The audience of the label that the change adds. One that is refused raises UserError."""
    from interest_tasks.interests.profiles import preview

    name = label_file.as_filed(ws, edits.read(ws), change).label
    return preview.preview(ws, label_file.edited(ws, change), name, saved.kept_label_ids(ws))


def _others_wait(ws: Workspace, live: edits.Edits, change: Change) -> bool:
    """Whether the file differs from the edits that are live, except in the label that is being added."""

    def rest(found: edits.Edits) -> tuple[object, ...]:
        others = [
            one
            for one in label_file.listed(found)
            if one.action != "add" or fold(one.label) != fold(change.label)
        ]
        return others, found.approve

    return rest(edits.read(ws)) != rest(live)


def _chosen_afresh(ws: Workspace, change: Change) -> Effect:
    from interest_tasks.interests.labels import labels

    before = read_labels(ws, pointers.require_version(ws))
    choice = labels.preview(ws, label_file.edited(ws, change), saved.kept_label_ids(ws))
    asked = {fold(name) for name in (change.label, *change.others)}
    for name, reason in choice.refused.items():
        if fold(name) in asked and not change.undo:
            raise UserError(f"“{name}” cannot be a label. {reason}")
    spellings = [fold(label.label) for label in choice.labels]
    if taken := [name for name in sorted(asked) if spellings.count(name) > 1]:
        raise UserError(f"There is already a label “{taken[0]}”. Choose another name, or merge the two.")
    if not choice.labels:
        raise UserError("That would leave no label at all.")
    effect = effect_of(ws, before, choice)
    known = names.index(choice.labels).keys() | {fold(one.label) for one in choice.held}
    if change.undo and change.action == "drop" and fold(change.label) not in known and not effect.new:
        return replace(effect, unsupported=change.label)
    return effect


def record(ws: Workspace, change: Change, force: bool = False) -> Effect | None:
    """Check the change, if there is a model to check it on, and write it. The next build applies it."""
    effect = preview(ws, change) if pointers.model(ws) else None
    write(ws, change, effect, force)
    return effect


def write(ws: Workspace, change: Change, effect: Effect | None, force: bool, by: str | None = None) -> None:
    """Write a change that has been previewed. One that would empty a saved audience needs `force`."""
    if effect and not force:
        impact.refuse_emptying(effect.audiences)
    label_file.apply(ws, change, by)


def changes(ws: Workspace) -> list[Change]:
    """The edits in `labels.toml`."""
    return label_file.listed(edits.read(ws))


def pending(ws: Workspace) -> list[Change]:
    """The edits that the published labels do not have yet."""
    live = label_file.listed(_live(ws))
    return [change for change in changes(ws) if change not in live]


def lingering(ws: Workspace) -> list[Change]:
    """The edits that are no longer in the file, and that the published labels still have."""
    filed = {(change.action, change.label) for change in changes(ws)}
    return [one for one in label_file.listed(_live(ws)) if (one.action, one.label) not in filed]


def is_live(ws: Workspace) -> bool:
    """Whether the published labels are those that the file asks for."""
    try:
        return edits.read(ws) == _live(ws)
    except UserError:  # Nothing is published, or the file has a mistake.
        return False


def _live(ws: Workspace) -> edits.Edits:
    return Plan.open(ws, publication.load(ws).version).edits


def effect_of(ws: Workspace, before: list[Label], choice: "Choice") -> Effect:
    after, waiting = choice.labels, read_held(ws, pointers.require_version(ws))
    old_ids = {label.label_id for label in before}
    now = {known: label for label in after for known in label.ids}
    kept = [(old, now[old.label_id]) for old in before if old.label_id in now]
    return Effect(
        new=[label for label in after if label.label_id not in old_ids],
        gone=[old for old in before if old.label_id not in now],
        merged=[(old, new) for old, new in kept if old.label_id != new.label_id],
        renamed=[(old, new) for old, new in kept if old.label_id == new.label_id and old.label != new.label],
        audiences=impact.of_labels(ws, after),
        held=[one for one in choice.held if one not in waiting],
    )
