"""Drop, merge, rename or add a label: see what would change, and write it to `labels.toml`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, get_args

import tomlkit

from interest_tasks.audiences.define import names, saved
from interest_tasks.audiences.rankings import publication
from interest_tasks.errors import UserError
from interest_tasks.interests import edits, label_names
from interest_tasks.interests.label import Held, Label
from interest_tasks.interests.label_names import fold
from interest_tasks.interests.model import Model, read_held, read_labels
from interest_tasks.interests.plan import Plan
from interest_tasks.storage import lock, pointers
from interest_tasks.storage.workspace import Workspace

if TYPE_CHECKING:
    from interest_tasks.interests.labels.choose import Choice
    from interest_tasks.interests.profiles.preview import Preview

Action = Literal["drop", "merge", "rename", "add"]


@dataclass(frozen=True)
class Change:
    action: Action
    label: str
    others: tuple[str, ...] = ()
    """The labels to merge into it, its new name, or its seed keywords."""
    undo: bool = False
    """Take this edit out of the file again."""
    exclusions: tuple[str, ...] = ()
    """With `add`, the words or phrases that keep a query from counting."""

    def __post_init__(self) -> None:
        if self.action not in get_args(Action):
            raise UserError(f"There is no edit “{self.action}”. Choose from {', '.join(get_args(Action))}.")
        if isinstance(self.others, str):  # Its letters would each be taken for a name.
            raise UserError(f"Give the other names as a tuple, as in ({self.others!r},).")
        if isinstance(self.exclusions, str):
            raise UserError(f"Give the exclusions as a tuple, as in ({self.exclusions!r},).")


@dataclass(frozen=True)
class Effect:
    """How the published labels would change, with any edits that are written but not yet applied."""

    new: list[Label]
    gone: list[Label]
    merged: list[tuple[Label, Label]]
    renamed: list[tuple[Label, Label]]
    broken_audiences: list[str]
    """Saved audiences whose export would stop, because they use a label that would go."""
    held: list[Held]
    """What would wait for an operator's approval, and does not yet."""
    brief: "Preview | None" = None
    """For a label that is added: its audience's size, and the queries that count."""


def preview(ws: Workspace, change: Change) -> Effect:
    """What the change would do. One that cannot be made, such as a sensitive label, raises UserError."""
    if change.action != "add" or change.undo:
        return _chosen_afresh(ws, change)
    found, version = brief(ws, change), pointers.require_version(ws)
    name = fold(found.label.label if found.label else found.held[0].label)
    is_new = all(fold(old.label) != name for old in read_labels(ws, version))
    # Choosing every label afresh takes many times as long, and is only needed if others would change.
    if _others_wait(ws, Plan.open(ws, version).edits, change) or not (found.label or is_new):
        return replace(_chosen_afresh(ws, change), brief=found)
    label, old = found.label, found.replaces
    renamed = [(old, label)] if label and old and old.label != label.label else []
    return Effect([label] if label and is_new and not old else [], [], [], renamed, [], found.held, found)


def brief(ws: Workspace, change: Change) -> "Preview":
    """The audience of the label that the change adds. One that is refused raises UserError."""
    from interest_tasks.interests.profiles import preview

    name = _as_filed(ws, edits.read(ws), change).label
    return preview.preview(ws, edits.parse(_edited(ws, change)), name, saved.kept_label_ids(ws))


def _others_wait(ws: Workspace, live: edits.Edits, change: Change) -> bool:
    """Whether the file differs from the edits that are live, except in the label that is being added."""

    def rest(found: edits.Edits) -> tuple[object, ...]:
        others = [
            one for one in _listed(found) if one.action != "add" or fold(one.label) != fold(change.label)
        ]
        return others, found.approve

    return rest(edits.read(ws)) != rest(live)


def _chosen_afresh(ws: Workspace, change: Change) -> Effect:
    from interest_tasks.interests.labels import labels

    before = read_labels(ws, pointers.require_version(ws))
    choice = labels.preview(ws, edits.parse(_edited(ws, change)), saved.kept_label_ids(ws))
    asked = {fold(name) for name in (change.label, *change.others)}
    for name, reason in choice.refused.items():
        if fold(name) in asked and not change.undo:
            raise UserError(f"“{name}” cannot be a label. {reason}")
    spellings = [fold(label.label) for label in choice.labels]
    if taken := [name for name in sorted(asked) if spellings.count(name) > 1]:
        raise UserError(f"There is already a label “{taken[0]}”. Choose another name, or merge the two.")
    if not choice.labels:
        raise UserError("That would leave no label at all.")
    return effect_of(ws, before, choice)


def record(ws: Workspace, change: Change) -> Effect | None:
    """Check the change, if there is a model to check it on, and write it. The next build applies it."""
    effect = preview(ws, change) if pointers.model(ws) else None
    # The change is made to the file as it is now, so that what another editor has just written stays.
    with lock.held(ws, "labels"):
        ws.write(edits.FILE, _edited(ws, change).encode())
    return effect


def changes(ws: Workspace) -> list[Change]:
    """The edits in `labels.toml`."""
    return _listed(edits.read(ws))


def pending(ws: Workspace) -> list[Change]:
    """The edits that the published labels do not have yet."""
    live = _listed(Plan.open(ws, publication.load(ws).version).edits)
    return [change for change in changes(ws) if change not in live]


def _listed(found: edits.Edits) -> list[Change]:
    return [
        *(
            Change("add", label, tuple(seeds), exclusions=tuple(found.exclude.get(label, ())))
            for label, seeds in found.add.items()
        ),
        *(Change("merge", label, tuple(others)) for label, others in found.merge.items()),
        *(Change("rename", label, (name,)) for label, name in found.rename.items()),
        *(Change("drop", label) for label in found.drop),
    ]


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
        broken_audiences=[one.name for one in saved.audiences(ws) if not one.labels.keys() <= now.keys()],
        held=[one for one in choice.held if one not in waiting],
    )


def _edited(ws: Workspace, change: Change) -> str:
    """The file's text with the change made, and its comments kept."""
    found = edits.read(ws)
    document = tomlkit.parse((ws.read(edits.FILE) or b"").decode("utf-8-sig"))
    if change.undo:
        if not _forget(document, change.action, change.label):
            raise UserError(f"{edits.FILE} has no such edit: {change.action} “{change.label}”.")
        if change.action == "add":
            _forget(document, "exclude", change.label)
            _forget_approval(document, found, change.label)
    else:
        _make(document, found, _as_filed(ws, found, change))
    text = tomlkit.dumps(document)
    edits.parse(text)
    return text


def _as_filed(ws: Workspace, found: edits.Edits, change: Change) -> Change:
    """The change with each label under its original name, so that the edit survives a later renaming."""
    if not all(
        name.strip() and name.isprintable() for name in (change.label, *change.others, *change.exclusions)
    ):
        raise UserError("A label or keyword must be one line of text.")
    if (change.action == "merge" and not change.others) or (
        change.action == "rename" and len(change.others) != 1
    ):
        raise UserError("Merging needs the labels to merge in, and renaming needs one new name.")
    if change.others and set(map(fold, change.others)) <= set(map(fold, change.exclusions)):
        raise UserError("Each seed keyword is also struck out. Give another seed, or strike out less.")
    pointer = pointers.model(ws)
    first_names = {fold(new): old for old, new in found.rename.items()}
    waiting = {fold(name): name for name in found.add} | first_names

    def filed(name: str) -> str:
        if pointer and fold(name) not in waiting:
            name = names.find(Model.open(ws, pointer.version), name).label
        return waiting.get(fold(name), name.strip())

    if change.action == "add":
        return replace(change, label=waiting.get(fold(change.label), change.label.strip()))
    others = tuple(map(filed, change.others)) if change.action == "merge" else change.others
    if change.action == "merge" and filed(change.label) in others:
        raise UserError("A label cannot be merged into itself. Name two different ones.")
    if change.action == "rename":
        published = [label.label for label in read_labels(ws, pointer.version)] if pointer else []
        _require_free(others[0], filed(change.label), found, published, ws.settings.language)
    return replace(change, label=filed(change.label), others=others)


def _require_free(new: str, label: str, found: edits.Edits, published: list[str], language: str) -> None:
    """Refuse a name that another label has in any inflection: edits meant for that one would also hit this one."""
    edited = [name for e in _listed(found) if e.action != "add" for name in (e.label, *e.others)]
    taken = {label_names.key(name, language) for name in (*published, *found.add, *edited)}
    own = {label_names.key(name, language) for name in (label, found.rename.get(label, label))}
    if label_names.key(new, language) in taken - own:
        raise UserError(
            f"There is already a label “{new}”, in this or another form, published or in {edits.FILE}. "
            "Choose another name, or merge this label into that one."
        )


def _make(document: tomlkit.TOMLDocument, found: edits.Edits, change: Change) -> None:
    label = change.label
    if change.action == "drop":
        # What was merged into it goes too, or it would come back under its own name.
        parts = [label]
        for name in parts:
            parts += [part for part in found.merge.get(name, []) if part not in parts]
            for action in ("add", "exclude", "merge", "drop"):
                _forget(document, action, name)
            _forget_approval(document, found, name)
            document.setdefault("drop", []).append(name)
        return
    if change.action == "rename":
        document.setdefault("rename", tomlkit.table())[label] = change.others[0].strip()
        return
    _forget(document, "drop", label)
    _extend(document, change.action, label, change.others)
    if change.exclusions:
        _extend(document, "exclude", label, change.exclusions)


def _extend(document: tomlkit.TOMLDocument, table: str, label: str, names: tuple[str, ...]) -> None:
    listed = document.setdefault(table, tomlkit.table()).setdefault(label, [])
    listed.extend(name for name in dict.fromkeys(names) if name not in list(listed))


def _forget_approval(document: tomlkit.TOMLDocument, found: edits.Edits, label: str) -> None:
    """An approval also clears the label's keywords, which would be published by themselves if it stayed."""
    for name in (label, *(new for old, new in found.rename.items() if fold(old) == fold(label))):
        _forget(document, "approve", name)


def _forget(document: tomlkit.TOMLDocument, action: str, label: str) -> bool:
    section = document.get(action, [])
    entries = [name for name in section if fold(name) == fold(label)]
    for name in entries:
        del section[section.index(name) if action == "drop" else name]
    return bool(entries)
