"""One visit to the destinations. Each is opened once, and a slot that fails holds up no other."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from interest_tasks.audiences.artifacts import Delivery, Route
from interest_tasks.audiences.export import deliveries, routes, slots, status, suppression_copy
from interest_tasks.audiences.export.destinations import ADAPTERS, Adapter, Folders
from interest_tasks.audiences.export.slots import Slot
from interest_tasks.errors import UserError
from interest_tasks.settings.audiences import Destination
from interest_tasks.storage import lock
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

Failures = dict[Slot | str, Exception]
"""By slot, or by the name of what else failed."""


class Courier:
    def __init__(self, ws: Workspace) -> None:
        self.ws = ws
        self.failures: Failures = {}
        self.recorded = slots.recorded(ws)
        self._opened: dict[Destination, Adapter | Exception] = {}
        self._copied: set[Destination] = set()

    def last(self, slot: Slot) -> Delivery | None:
        """The slot's record when the visit began."""
        return self.recorded[slot].facts if slot in self.recorded else None

    def live(self) -> list[Slot]:
        """The slots that may be targeting someone, by our record."""
        return [
            slot
            for slot, last in self.recorded.items()
            if deliveries.is_live(self.ws, last) and not routes.is_the_originals(self.ws, slot, last.facts)
        ]

    def found(self, names: Collection[str]) -> list[Slot]:
        """The slots that these destinations say we have sent, of which a restored workspace may have no record."""
        found = []
        for name, to in self.ws.settings.audiences.every_destination.items():
            with self.noting(f"the destination {name}"):
                if name in names:
                    found += [slots.at(self.ws, name, there) for there in self._open(to).segments()]
        return found

    def advance(self, slot: Slot, route: Route, source: object, select: deliveries.Select) -> Delivery:
        to = routes.end(self.ws, route)
        adapter = self._open(to)
        sent = deliveries.advance(self.ws, slot, route, adapter, source, select)
        if sent.number and isinstance(adapter, Folders) and to not in self._copied:
            suppression_copy.update(self.ws, adapter.place)
            self._copied.add(to)
        return sent

    @contextmanager
    def noting(self, what: Slot | str) -> Iterator[None]:
        """Note a failure for this run, and store a slot's reason for the page."""
        try:
            yield
        except Exception as error:  # Each store's library has errors of its own.
            self.failures[what] = (
                error if isinstance(error, UserError) else OSError(str(error) or repr(error))
            )
            log.debug("%s was not exported", what, exc_info=True)
            if isinstance(what, Slot):
                status.record(self.ws, what, error=self.failures[what])

    def close(self) -> None:
        for adapter in self._opened.values():
            if isinstance(adapter, Adapter):
                adapter.close()

    def _open(self, to: Destination) -> Adapter:
        """A failure is kept too, so that a server that is down costs one timeout."""
        if to not in self._opened:
            try:
                adapter = ADAPTERS[to.type](self.ws, to)
                if isinstance(adapter, Folders):
                    suppression_copy.recover(self.ws, adapter.place)
                self._opened[to] = adapter
            except Exception as error:
                self._opened[to] = error
        if isinstance(opened := self._opened[to], Exception):
            raise opened
        return opened


@contextmanager
def visit(ws: Workspace) -> Iterator[Courier]:
    with lock.held(ws, "exports"):
        courier = Courier(ws)
        try:
            yield courier
        finally:
            courier.close()


def combined(failures: Failures) -> Exception:
    """One error for them all, with each reason once. It is an OSError, which Airflow retries, if that might help."""
    kind = OSError if any(isinstance(error, OSError) for error in failures.values()) else UserError
    by_reason: dict[str, list[str]] = {}
    for what, error in failures.items():
        by_reason.setdefault(str(error), []).append(str(what))
    reasons = "\n".join(f"{', '.join(names)}: {reason}" for reason, names in by_reason.items())
    return kind(f"Not everything could be exported.\n{reasons}")
