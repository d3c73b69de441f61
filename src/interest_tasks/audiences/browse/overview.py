"""How each saved audience stands: what it selects today, what was last exported, and what is wrong."""

from dataclasses import dataclass

from interest_tasks.audiences.artifacts import Delivery
from interest_tasks.audiences.define import definitions, saved
from interest_tasks.audiences.define.saved import Saved
from interest_tasks.audiences.export import deliveries
from interest_tasks.audiences.rankings import publication
from interest_tasks.errors import UserError
from interest_tasks.storage.workspace import Workspace


@dataclass(frozen=True)
class Entry:
    audience: Saved
    definition: str
    users: int | None
    exported: Delivery | None
    """Its last delivery."""
    problem: str | None = None


def entries(ws: Workspace) -> list[Entry]:
    return [entry(ws, audience) for audience in saved.audiences(ws)]


def entry(ws: Workspace, audience: Saved) -> Entry:
    published = publication.load(ws)
    exported = deliveries.last_sent(ws, audience.segment_id)
    try:
        definition = definitions.define(published, audience)
    except UserError as error:
        return Entry(audience, definitions.as_saved(audience), None, exported, str(error))
    key = repr(definition)
    if key not in published.counts:
        published.counts[key] = len(definition.users(published.population))
    return Entry(audience, definition.spell(published), published.counts[key], exported)
