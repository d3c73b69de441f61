"""What an edit would do to each saved audience: its size before and after, and whether that empties it."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from interest_tasks.audiences import trial
from interest_tasks.audiences.define import choices, definitions, references, saved
from interest_tasks.audiences.define.definitions import Definition
from interest_tasks.audiences.define.expressions import EVENTS
from interest_tasks.audiences.define.saved import Saved
from interest_tasks.audiences.export import members, slots
from interest_tasks.audiences.export.status import Board
from interest_tasks.audiences.rankings import publication
from interest_tasks.audiences.rankings.publication import Publication
from interest_tasks.errors import UserError
from interest_tasks.interests.label import Label
from interest_tasks.reports.html import people
from interest_tasks.storage import database, pointers
from interest_tasks.storage.workspace import Workspace

_Drafts = dict[str, Saved | None] | None


@dataclass(frozen=True)
class Size:
    users: int
    exported: int
    """Those outside the control group, or 0 if they are fewer than the minimum."""
    partly: dict[str, int] = field(default_factory=dict)
    """The same at each destination that takes ids which not everyone has."""

    @property
    def reaches_all(self) -> bool:
        return bool(self.exported) and all(self.partly.values())


@dataclass(frozen=True)
class Impact:
    name: str
    before: Size | None
    after: Size | None
    """None where the audience is not there, or lacks a label or an audience that it uses."""
    live: int
    """The most users that any of its destinations holds now."""
    certainty: Literal["exact", "estimate", "unknown"] = "exact"
    """Of `after`. A large log is sampled. Only publishing tells for the paper's method, or for rules on events."""
    deleted: bool = False
    taken_off: dict[str, int] = field(default_factory=dict)
    """How many users are live wherever it would no longer go."""

    @property
    def unchanged(self) -> bool:
        return self.before == self.after and self.certainty == "exact" and not self.taken_off

    @property
    def stops(self) -> bool:
        return bool(self.before) and not self.after and not self.deleted and self.certainty != "unknown"

    @property
    def empties(self) -> bool:
        """Whether it would select no one, or too few to export, and did not before."""
        if not self.after:
            return False
        had = self.before or Size(self.live, self.live)
        if any(had.partly.get(name) and not left for name, left in self.after.partly.items()):
            return True
        return bool(had.users and not self.after.users) or bool(had.exported and not self.after.exported)

    def warning(self, min_size: int, exact: bool = True) -> str:
        live = f" Its {people(self.live, exact)} live users" if self.live else ""
        if self.deleted:
            return "It is deleted." + (live and f"{live} are removed by the next export.")
        if self.stops:
            return "Its export stops, because something that it uses goes." + (live and f"{live} stay.")
        if self.after and not self.after.exported and self.after != self.before:
            why = f"Under {min_size:,} users are left to export"
            return f"{why}, so nothing goes out." + (live and f"{live} are removed by the next export.")
        short = [name for name, left in self.after.partly.items() if not left] if self.after else []
        notes = [f"Under {min_size:,} users have an id that {name} takes, so it gets none." for name in short]
        notes += [
            f"The next export removes the {people(n, exact)} users of {where}."
            for where, n in self.taken_off.items()
        ]
        return " ".join(notes if self.after != self.before or self.taken_off else [])


def size(ws: Workspace, audience: Saved) -> Size:
    published = publication.load(ws)
    return _size(ws, published, audience, definitions.define(published, audience))


def of_saving(ws: Workspace, before: Saved | None, after: Saved | None) -> list[Impact]:
    """For an audience that is saved, changed or deleted, and then for those that build on it."""
    published, stored, edited = publication.load(ws), saved.audiences(ws), after or before
    assert edited
    references.require_sound(stored, edited.segment_id, after)
    if after:
        choices.require_sound(ws.settings.audiences, after, before, stored)
    drafts, board = {edited.segment_id: after}, Board(ws)

    def between(old: Saved | None, new: Saved | None, shown: Saved) -> Impact:
        sizes = _size_if_defined(ws, published, old), _size_if_defined(ws, published, new, drafts)
        live, claimed = board.live(shown.segment_id), slots.claimed(ws, shown)
        off = {f"{s.segment_id} at {s.destination}": n for s, n in live.items() if s not in claimed}
        return Impact(shown.name, *sizes, max(live.values(), default=0), deleted=not new, taken_off=off)

    def builds_on_it(one: Saved) -> bool:
        found = _defined(published, one) or _defined(published, one, drafts)
        return found is not None and edited.segment_id in found.audiences

    others = [one for one in stored if references.named_by(one) and builds_on_it(one)]
    return [between(before, after, edited), *(between(one, one, one) for one in others)]


def of_labels(ws: Workspace, labels: list[Label] | None) -> list[Impact]:
    """For every saved audience, if these labels took the place of the published ones. None changes nothing."""
    if not (audiences := saved.audiences(ws)) or not pointers.publication(ws):
        return []
    published = publication.load(ws)
    tried = trial.of(published, labels, set(saved.kept_label_ids(ws)))
    board = Board(ws)
    live = {one.segment_id: max(board.live(one.segment_id).values(), default=0) for one in audiences}
    return [_under(ws, published, tried, one, live[one.segment_id]) for one in audiences]


def refuse_emptying(impacts: list[Impact]) -> None:
    if emptied := [f"“{one.name}”" for one in impacts if one.empties]:
        raise UserError(
            f"This would leave nothing to export of {', '.join(emptied)}, so nothing was changed. "
            "Change the saved audience first, or insist with --force (in Python, force=True)."
        )


def _under(ws: Workspace, published: Publication, tried: trial.Trial, audience: Saved, live: int) -> Impact:
    old, new = _defined(published, audience), _defined(tried.published, audience)
    before = _size_if_defined(ws, published, audience)
    if new is None:
        return Impact(audience.name, before, None, live)
    used, acted_on = set(new.label_ids()), _acted_on(new) & tried.changed
    if new == old and not used & tried.changed:
        return Impact(audience.name, before, before, live)
    if used & tried.unknown or acted_on - tried.merges.keys():
        return Impact(audience.name, before, None, live, "unknown")
    if tried.exact and not acted_on:
        return Impact(audience.name, before, _size(ws, tried.published, audience, new), live)

    # Today's size is known, so only the difference is scaled up from the sample.
    was = _reach(old, published) if old else np.zeros_like(tried.sampled)
    left = np.count_nonzero(_reach(new, tried.published) & tried.sampled)
    gained = (left - np.count_nonzero(was & tried.sampled)) / tried.share
    users = int(min(max(np.count_nonzero(was) + gained, left), new.size or np.inf)) if left else 0
    after = _at_least_minimum(ws, users, round(users * (1 - audience.control_share)))
    return Impact(audience.name, before, after, live, "estimate")


def _reach(definition: Definition, published: Publication) -> np.ndarray:
    """Whether each user is a member or, for an audience with a size, could be one."""
    depths = definition.depths(published.population)
    return np.isfinite(depths) if definition.size else depths <= 1


def _acted_on(definition: Definition) -> set[str]:
    """The labels in its rules about views, carts and purchases."""
    each = (definition, *(named.definition for named in definition.audiences.values()))
    return {term.label for one in each for term, _ in one.terms() if term.kind in EVENTS}


def _defined(published: Publication, audience: Saved, drafts: _Drafts = None) -> Definition | None:
    try:
        return definitions.define(published, audience, drafts=drafts)
    except UserError:
        return None


def _size_if_defined(
    ws: Workspace, published: Publication, audience: Saved | None, drafts: _Drafts = None
) -> Size | None:
    if audience and (definition := _defined(published, audience, drafts)):
        return _size(ws, published, audience, definition)
    return None


def _size(ws: Workspace, published: Publication, audience: Saved, definition: Definition) -> Size:
    users = outside_control = len(definition.users(published.population))
    if share := audience.control_share:
        with database.connect(ws) as con:
            devices = members.select(published, definition, audience.segment_id, share, con)
            outside_control = len(devices.select("key").distinct())
    partly = {}
    for slot in (slot for slot in slots.claimed(ws, audience) if slot.ids != "user_id"):
        with database.connect(ws) as con:
            members.as_sent(published, definition, audience, slot.ids, con).to_table("members")
            [(people,)] = database.query(con, "audiences/export/people").fetchall()
        partly[slot.destination] = _at_least_minimum(ws, users, people).exported
    return replace(_at_least_minimum(ws, users, outside_control), partly=partly)


def _at_least_minimum(ws: Workspace, users: int, exported: int) -> Size:
    return Size(users, exported if exported >= ws.settings.audiences.min_size else 0)
