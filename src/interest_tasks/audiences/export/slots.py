"""A *slot* is one segment id at one destination. Each has its own record of deliveries.

A saved audience claims a slot at each of its destinations. A slot that none claims should hold no one, whether
its audience was deleted, was given another segment id, or was taken off the destination, or the destination was
taken out of the settings.
"""

from dataclasses import dataclass, field

from interest_tasks.audiences.artifacts import DELIVERY, Delivery
from interest_tasks.audiences.define import choices
from interest_tasks.audiences.define.saved import Saved
from interest_tasks.settings.audiences import FILES, Destination, Ids
from interest_tasks.storage.artifacts import Artifact, Manifest, fingerprint
from interest_tasks.storage.workspace import Workspace


@dataclass(frozen=True)
class Slot:
    destination: str
    """Its name."""
    segment_id: str
    to: Destination | None
    """None for `export_to`, whose record follows it from folder to folder."""
    audience: str | None = field(default=None, compare=False)
    """The own segment id of the saved audience that claims it, or last did."""

    @property
    def key(self) -> str:
        return f"{self.segment_id}@{fingerprint(self.to.place)}" if self.to else self.segment_id

    @property
    def artifact(self) -> Artifact[Delivery]:
        return DELIVERY.at(self.key)

    @property
    def ids(self) -> Ids:
        return self.to.sends if self.to else "user_id"

    def __str__(self) -> str:
        return f"{self.segment_id} at {self.destination}" if self.to else self.segment_id


def at(ws: Workspace, name: str, segment_id: str, audience: str | None = None) -> Slot:
    return Slot(name, segment_id, ws.settings.audiences.destinations.get(name), audience)


def claimed(ws: Workspace, audience: Saved) -> list[Slot]:
    """With no destination in the settings at all, `export_to` counts as one: it may be given by `--set` alone."""
    chosen = choices.segment_ids(ws.settings.audiences, audience)
    names = ws.settings.audiences.every_destination or [FILES]
    return [at(ws, name, chosen[name], audience.segment_id) for name in names if name in chosen]


def recorded(ws: Workspace) -> dict[Slot, Manifest[Delivery]]:
    """Every slot that has a record, by today's settings for its place or, if it has none, by the recorded ones."""
    names = {to.place: name for name, to in ws.settings.audiences.destinations.items()}
    found = {}
    for last in ws.manifests(DELIVERY):
        segment_id, to = last.key.rpartition("/")[2].partition("@")[0], last.facts.to
        audience = last.facts.audience or segment_id
        if to and to.place in names:
            found[at(ws, names[to.place], segment_id, audience)] = last
        else:
            found[Slot(last.facts.name, segment_id, to, audience)] = last
    return found


def is_configured(ws: Workspace, slot: Slot) -> bool:
    settings = ws.settings.audiences
    return settings.destinations.get(slot.destination) == slot.to if slot.to else bool(settings.export_to)
