"""How each saved audience stands: what it selects today, what was last exported, and what is wrong."""

from dataclasses import dataclass

from interest_tasks.audiences.define import definitions, rules, saved
from interest_tasks.audiences.define.saved import Saved
from interest_tasks.audiences.export.status import Board, Status
from interest_tasks.audiences.rankings import publication
from interest_tasks.errors import UserError
from interest_tasks.storage.workspace import Workspace


@dataclass(frozen=True)
class Entry:
    audience: Saved
    definition: str
    users: int | None
    exports: list[Status]
    """At each of its destinations, and wherever else it is still live."""
    problem: str | None = None

    @property
    def live(self) -> int:
        """The most users that any destination holds."""
        return max((export.live for export in self.exports), default=0)


def entries(ws: Workspace) -> list[Entry]:
    board = Board(ws)
    return [entry(ws, audience, board) for audience in saved.audiences(ws)]


def entry(ws: Workspace, audience: Saved, board: Board | None = None) -> Entry:
    published, board = publication.load(ws), board or Board(ws)
    try:
        definition = definitions.define(published, audience)
    except UserError as error:
        exports = board.of(published, audience, None, leaving=isinstance(error, rules.Refused))
        return Entry(audience, definitions.as_saved(audience), None, exports, str(error))
    key = repr(definition)
    if key not in published.counts:
        published.counts[key] = len(definition.users(published.population))
    exports = board.of(published, audience, definition)
    return Entry(audience, definition.spell(published), published.counts[key], exports)


def wording(ws: Workspace, audience: Saved) -> str:
    """Its definition, in today's spellings if it still has all its labels."""
    published = publication.load(ws)
    try:
        return definitions.define(published, audience).spell(published)
    except UserError:
        return definitions.as_saved(audience)


def deleted(ws: Workspace) -> list[Entry]:
    """The deleted audiences, whose members stay live until an export removes them."""
    published, board = publication.load(ws), Board(ws)
    return [
        Entry(one, definitions.as_saved(one), None, board.of(published, one, None))
        for one in saved.deleted(ws)
    ]
