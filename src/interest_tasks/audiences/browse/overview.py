"""How each saved audience stands: what it selects today, what was last exported, and what is wrong."""

from dataclasses import dataclass

from interest_tasks.audiences.define import definitions, rules, saved
from interest_tasks.audiences.define.saved import Saved
from interest_tasks.audiences.export.status import Status, status
from interest_tasks.audiences.rankings import publication
from interest_tasks.errors import UserError
from interest_tasks.storage.workspace import Workspace


@dataclass(frozen=True)
class Entry:
    audience: Saved
    definition: str
    users: int | None
    export: Status
    problem: str | None = None


def entries(ws: Workspace) -> list[Entry]:
    return [entry(ws, audience) for audience in saved.audiences(ws)]


def entry(ws: Workspace, audience: Saved) -> Entry:
    published = publication.load(ws)
    try:
        definition = definitions.define(published, audience)
    except UserError as error:
        export = status(ws, published, audience, None, deleted=isinstance(error, rules.Refused))
        return Entry(audience, definitions.as_saved(audience), None, export, str(error))
    key = repr(definition)
    if key not in published.counts:
        published.counts[key] = len(definition.users(published.population))
    export = status(ws, published, audience, definition)
    return Entry(audience, definition.spell(published), published.counts[key], export)


def wording(ws: Workspace, audience: Saved) -> str:
    """Its definition, in today's spellings if it still has all its labels."""
    published = publication.load(ws)
    try:
        return definitions.define(published, audience).spell(published)
    except UserError:
        return definitions.as_saved(audience)


def deleted(ws: Workspace) -> list[Entry]:
    """The deleted audiences, whose members stay live until an export removes them."""
    published = publication.load(ws)
    return [
        Entry(one, definitions.as_saved(one), None, status(ws, published, one, None, deleted=True))
        for one in saved.deleted(ws)
    ]
