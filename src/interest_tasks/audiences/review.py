"""An operator's approval of held labels. It is no `curation.Change`, so those who may edit labels cannot give it."""

from collections.abc import Sequence
from dataclasses import dataclass

import tomlkit

from interest_tasks.audiences import curation, label_file
from interest_tasks.audiences.define import names, saved
from interest_tasks.errors import UserError
from interest_tasks.interests import edits
from interest_tasks.interests.label import Held
from interest_tasks.interests.label_names import fold
from interest_tasks.interests.model import read_held, read_labels
from interest_tasks.interests.plan import Plan
from interest_tasks.storage import pointers
from interest_tasks.storage.workspace import Workspace


@dataclass(frozen=True)
class Approval:
    labels: dict[str, list[str]]
    """Each name, and the keywords that were held under it. Keywords that it gains later are judged afresh."""
    undo: bool = False


@dataclass(frozen=True)
class Decision:
    label: str
    approved: bool
    """If not, its approval was withdrawn."""
    live: bool
    """Whether the current version has this decision."""
    audiences: list[str]
    """The saved audiences that use the label, and so keep it published."""


def decisions(ws: Workspace) -> list[Decision]:
    """The approvals in `labels.toml`, and the withdrawals that are not yet applied."""
    pointer, filed = pointers.model(ws), edits.read(ws).approve
    applied = Plan.open(ws, pointer.version).edits.approve if pointer else {}
    known, audiences = names.index(read_labels(ws, pointer.version) if pointer else []), saved.audiences(ws)
    found = []
    for name in sorted({*filed, *applied}):
        ids = known[fold(name)].ids if fold(name) in known else set()
        using = [audience.name for audience in audiences if ids & audience.labels.keys()]
        found.append(Decision(name, name in filed, filed.get(name) == applied.get(name), using))
    return found


def held(ws: Workspace) -> Sequence[Held]:
    """The current version's held labels or, before there is one, those of the last build that was tried."""
    if pointer := pointers.model(ws):
        return read_held(ws, pointer.version)
    return _held_with_edits(ws)


def approval(ws: Workspace, wanted: Sequence[str] | None) -> Approval:
    """Of the held labels with these names, or of all that do not look sensitive."""
    found = held(ws)
    if wanted is None:
        return Approval({one.label: one.keywords for one in found if not one.looks_sensitive})
    known = {fold(one.label): one for one in found}
    if not known.keys() >= set(map(fold, wanted)):  # It may come from an edit that is not yet applied.
        known = {fold(one.label): one for one in _held_with_edits(ws)} | known
    for name in wanted:
        if fold(name) not in known:
            if under := _approved_under(ws, name):
                raise UserError(f"“{name}” is already approved, under the name “{under}”.")
            raise UserError(
                f"“{name}” is not held. The view held_labels lists those that are. "
                "A sensitive label is refused, not held: only the setting labels.allow publishes it."
            )
    return Approval({one.label: one.keywords for one in (known[fold(name)] for name in wanted)})


def withdrawal(ws: Workspace, name: str) -> Approval:
    filed = [one for one in edits.read(ws).approve if fold(one) == fold(name)]
    if not filed:
        if under := _approved_under(ws, name):
            raise UserError(f"“{name}” was approved as a keyword of “{under}”. Undo that approval instead.")
        raise UserError(f"{edits.FILE} has no such edit: approve “{name}”.")
    return Approval({one: [] for one in filed}, undo=True)


def preview(ws: Workspace, given: Approval) -> curation.Effect | None:
    """How the published labels would change, if there are any yet."""
    from interest_tasks.interests.labels import labels

    if not (pointer := pointers.model(ws)):
        return None
    choice = labels.preview(ws, edits.parse(_edited(ws, given)), saved.kept_label_ids(ws))
    if not choice.labels:
        raise UserError("That would leave no label at all.")
    return curation.effect_of(ws, read_labels(ws, pointer.version), choice)


def record(ws: Workspace, given: Approval, by: str | None = None) -> curation.Effect | None:
    """Write it to `labels.toml`. The next build applies it."""
    effect = preview(ws, given)
    label_file.rewrite(ws, lambda: _edited(ws, given), by)
    return effect


def _approved_under(ws: Workspace, text: str) -> str | None:
    """The name of the approval that has this text as its name or among its keywords."""
    filed = edits.read(ws).approve
    return next((name for name, words in filed.items() if fold(text) in map(fold, (name, *words))), None)


def _held_with_edits(ws: Workspace) -> list[Held]:
    from interest_tasks.interests.labels import labels

    return labels.preview(ws, edits.read(ws), saved.kept_label_ids(ws)).held


def _edited(ws: Workspace, given: Approval) -> str:
    found, document = label_file.read(ws)
    before, section = found.approve, document.setdefault("approve", tomlkit.table())
    for name, keywords in given.labels.items():
        if given.undo:
            section.pop(name, None)
        else:
            section[name] = [word for word in dict.fromkeys(before.get(name, []) + keywords) if word != name]
    return tomlkit.dumps(document)
