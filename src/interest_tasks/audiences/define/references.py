"""Saved audiences that name each other: whom one depends on, and the changes that would break them."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from interest_tasks.audiences.define import expressions, parsing
from interest_tasks.errors import UserError

if TYPE_CHECKING:
    from interest_tasks.audiences.define.saved import Saved

MAX_DEPTH = 5
MAX_AUDIENCES = 50

Read = Callable[[str], "Saved | None"]
"""Gives the saved audience with a segment id."""


def named_by(audience: "Saved") -> set[str]:
    terms = expressions.terms(parsing.parse_stored(audience.expression)) if audience.expression else ()
    return {term.label for term, _ in terms if term.kind == "audience"}


def reached(segment_ids: Iterable[str], read: Read, start: "Saved | None" = None) -> "dict[str, Saved]":
    """These audiences and all that they depend on. `start` is the one that names them, if it is saved."""
    found: dict[str, Saved] = {}
    level = set(segment_ids)
    for _ in range(MAX_DEPTH):
        if start and start.segment_id in level:
            raise UserError(
                f"“{start.name}” would depend on itself. Take out the audience that leads back to it."
            )
        for segment_id in sorted(level - found.keys()):
            if not (audience := read(segment_id)):
                raise UserError(f"The saved audience {segment_id} is gone. Bring it back, or stop naming it.")
            found[segment_id] = audience
        level = {named for segment_id in level for named in named_by(found[segment_id])}
    if level or len(found) > MAX_AUDIENCES:
        raise UserError(
            f"An audience can build on {MAX_AUDIENCES} saved ones, in chains of up to {MAX_DEPTH}. "
            "Write one of them out in full."
        )
    return found


def require_sound(stored: "list[Saved]", segment_id: str, changed: "Saved | None") -> None:
    """Refuse to save an audience, or with None to delete it, if that would break it or another."""
    before = {one.segment_id: one for one in stored}
    if changed is None:
        if users := [f"“{one.name}”" for one in stored if segment_id in named_by(one)]:
            raise UserError(
                f"“{before[segment_id].name}” is part of {', '.join(users)}, so it cannot be deleted. "
                "Take it out there first."
            )
    elif named := named_by(changed):
        after = before | {segment_id: changed}
        reached(named, after.get, changed)
        for other in _sound(before):
            reached(named_by(after[other]), after.get, after[other])


def _sound(audiences: "dict[str, Saved]") -> list[str]:
    """One that is broken already must not stand in the way of other edits."""
    found = []
    for segment_id, audience in audiences.items():
        with suppress(UserError):
            reached(named_by(audience), audiences.get, audience)
            found.append(segment_id)
    return found
