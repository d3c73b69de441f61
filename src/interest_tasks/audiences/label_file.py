"""The text of `labels.toml` with an edit made or undone. Its comments are kept."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, get_args

import tomlkit

from interest_tasks.audiences import history
from interest_tasks.audiences.define import names
from interest_tasks.errors import UserError
from interest_tasks.interests import edits, label_names
from interest_tasks.interests.label_names import fold
from interest_tasks.interests.model import Model, read_labels
from interest_tasks.storage import lock, pointers
from interest_tasks.storage.workspace import Workspace

_Entry = tuple[str, str]
"""A table of the file, and a label in it."""

Action = Literal["drop", "merge", "rename", "add"]


@dataclass(frozen=True)
class Change:
    action: Action
    label: str
    others: tuple[str, ...] = ()
    """The labels to merge into it, its new name, or its seed keywords."""
    undo: bool = False
    """Put back what was there before the latest such edit."""
    exclusions: tuple[str, ...] = ()
    """With `add`, the words or phrases that keep a query from counting."""

    def __post_init__(self) -> None:
        if self.action not in get_args(Action):
            raise UserError(f"There is no edit “{self.action}”. Choose from {', '.join(get_args(Action))}.")
        if isinstance(self.others, str):  # Its letters would each be taken for a name.
            raise UserError(f"Give the other names as a tuple, as in ({self.others!r},).")
        if isinstance(self.exclusions, str):
            raise UserError(f"Give the exclusions as a tuple, as in ({self.exclusions!r},).")


def edited(ws: Workspace, change: Change) -> edits.Edits:
    """What the file would say after the change."""
    return parse(_undone(ws, change)[0] if change.undo else _made(ws, change))


def apply(ws: Workspace, change: Change, by: str | None = None) -> None:
    if change.undo:
        with lock.held(ws, "labels"):
            text, step = _undone(ws, change)
            history.take_back(ws, edits.FILE, step, text)
    else:
        rewrite(ws, lambda: _made(ws, change), by)


def rewrite(ws: Workspace, new_text: Callable[[], str], by: str | None = None) -> None:
    """The text is made under the lock, so that what another editor has just written stays."""
    with lock.held(ws, "labels"):
        text = new_text()
        parse(text)
        history.write(ws, edits.FILE, text, by)


def read(ws: Workspace) -> tuple[edits.Edits, tomlkit.TOMLDocument]:
    """What the file says, and its text in a form that can be changed."""
    return edits.read(ws), tomlkit.parse((ws.read(edits.FILE) or b"").decode("utf-8-sig"))


def parse(text: str | None) -> edits.Edits:
    return edits.parse((text or "").removeprefix("\N{BYTE ORDER MARK}"))


def listed(found: edits.Edits) -> list[Change]:
    return [
        *(
            Change("add", label, tuple(seeds), exclusions=tuple(found.exclude.get(label, ())))
            for label, seeds in found.add.items()
        ),
        *(Change("merge", label, tuple(others)) for label, others in found.merge.items()),
        *(Change("rename", label, (name,)) for label, name in found.rename.items()),
        *(Change("drop", label) for label in found.drop),
    ]


def _made(ws: Workspace, change: Change) -> str:
    found, document = read(ws)
    _make(document, found, as_filed(ws, found, change))
    return tomlkit.dumps(document)


def _undone(ws: Workspace, change: Change) -> tuple[str | None, history.Step | None]:
    """The text with every entry that the edit touched as it was before, and the step that made the edit."""
    found, document = read(ws)
    now, entry = _entries(found), _entry_of(found, change)
    own = {entry, ("exclude", entry[1])} if change.action == "add" else {entry}
    # An entry that was written by hand has no step, and just goes.
    undone, restored = None, dict.fromkeys(own)
    for step in history.steps(ws, edits.FILE):
        before, after = _entries(parse(step.before)), _entries(parse(step.after))
        touched = [one for one in before | after if before.get(one) != after.get(one)]
        standing = [one for one in touched if now.get(one) == after.get(one)]
        if entry in after and own.intersection(standing):
            undone, restored = step, {one: before.get(one) for one in standing}
            break
    if undone and undone.after == history.read(ws, edits.FILE):
        return undone.before, undone
    for (table, label), value in restored.items():
        if value is None:
            _forget(document, table, label)
        elif table == "drop":
            document.setdefault(table, []).append(label)
        else:
            document.setdefault(table, tomlkit.table())[label] = value
    if change.action == "add" and entry[1] not in document["add"]:
        _forget(document, "exclude", entry[1])
        _forget_approval(document, found, entry[1])
    return tomlkit.dumps(document), undone


def _entries(found: edits.Edits) -> dict[_Entry, object]:
    tables = dict(found) | {"drop": dict.fromkeys(found.drop, True)}
    return {(table, label): value for table, values in tables.items() for label, value in values.items()}


def _entry_of(found: edits.Edits, change: Change) -> _Entry:
    """The label may be given by the name that it has been renamed to."""
    filed = {fold(label): label for label in getattr(found, change.action)}
    first_names = {fold(new): fold(old) for old, new in found.rename.items()}
    if label := filed.get(fold(change.label)) or filed.get(first_names.get(fold(change.label), "")):
        return change.action, label
    raise UserError(f"{edits.FILE} has no such edit: {change.action} “{change.label}”.")


def as_filed(ws: Workspace, found: edits.Edits, change: Change) -> Change:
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
        # "weddings" is the label that "wedding" added, so it must not get an entry of its own.
        added = {label_names.key(name, ws.settings.language): name for name in found.add}
        same = added.get(label_names.key(change.label, ws.settings.language), change.label.strip())
        return replace(change, label=waiting.get(fold(change.label), same))
    others = tuple(map(filed, change.others)) if change.action == "merge" else change.others
    if change.action == "merge" and filed(change.label) in others:
        raise UserError("A label cannot be merged into itself. Name two different ones.")
    if change.action == "rename":
        published = [label.label for label in read_labels(ws, pointer.version)] if pointer else []
        _require_free(others[0], filed(change.label), found, published, ws.settings.language)
    return replace(change, label=filed(change.label), others=others)


def _require_free(new: str, label: str, found: edits.Edits, published: list[str], language: str) -> None:
    """Refuse a name that another label has in any inflection: edits meant for that one would also hit this one."""
    edited = [name for e in listed(found) if e.action != "add" for name in (e.label, *e.others)]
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
    if change.action == "add":  # A seed takes back an earlier striking out.
        struck, seeds = document.get("exclude", {}).get(label, []), set(map(fold, change.others))
        for word in [word for word in struck if fold(word) in seeds]:
            struck.remove(word)
    if change.exclusions:
        _extend(document, "exclude", label, change.exclusions)


def _extend(document: tomlkit.TOMLDocument, table: str, label: str, names: tuple[str, ...]) -> None:
    listed = document.setdefault(table, tomlkit.table()).setdefault(label, [])
    listed.extend(name for name in dict.fromkeys(names) if name not in list(listed))


def _forget_approval(document: tomlkit.TOMLDocument, found: edits.Edits, label: str) -> None:
    """An approval also clears the label's keywords, which would be published by themselves if it stayed."""
    for name in (label, *(new for old, new in found.rename.items() if fold(old) == fold(label))):
        _forget(document, "approve", name)


def _forget(document: tomlkit.TOMLDocument, action: str, label: str) -> None:
    section = document.get(action, [])
    entries = [name for name in section if fold(name) == fold(label)]
    for name in entries:
        del section[section.index(name) if action == "drop" else name]
