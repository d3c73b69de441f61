"""What a destination must do: say what it holds, and take a delivery. deliveries.py decides what to send."""

import posixpath
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from interest_tasks.settings.audiences import Destination
from interest_tasks.storage.artifacts import fingerprint
from interest_tasks.storage.workspace import Workspace


@dataclass(frozen=True)
class Held:
    """What a destination shows of one segment, whatever we have on record."""

    members: set[str] | None
    """None if there is no list, or a damaged one."""
    number: int = 0
    """The last delivery that it knows of, if it keeps count."""
    in_form: bool = True
    """Whether the list is in the form that the settings ask for now."""


@dataclass(frozen=True)
class Parcel:
    """One delivery's ids."""

    number: int
    added: pa.ChunkedArray
    removed: pa.ChunkedArray
    members: pa.ChunkedArray | None
    """The whole list afterwards. None if the one that is there must be left as it is."""


class Adapter(ABC):
    """One destination, for the length of one export. Its errors are stored and shown, so they hold no id."""

    in_sequence = False
    """Whether its consumers apply every numbered delivery in turn. If not, one that was cut short is given up."""

    def __init__(self, ws: Workspace, to: Destination) -> None:
        self.ws, self.to = ws, to

    @abstractmethod
    def segments(self) -> list[str]:
        """Those here that this workspace sent. Other workspaces may send here too."""

    @abstractmethod
    def held(self, segment_id: str) -> Held | None:
        """None if the destination cannot be read back."""

    @abstractmethod
    def send(self, segment_id: str, parcel: Parcel) -> None:
        """It may be cut short at any point, and may add ids that are there or remove ids that are not."""

    def confirm(self, segment_id: str, number: int) -> None:  # noqa: B027
        """The segment is found to be up to date, at this delivery."""

    def pass_over(self, segment_id: str, number: int) -> None:  # noqa: B027
        """The destination is at a delivery that we have no record of, and which may have been cut short."""

    def close(self) -> None:  # noqa: B027
        """Let go of a server."""


def sender(ws: Workspace, folder: str = "") -> str:
    """Identifies a workspace. It stays the same after a restore, or a move together with the `folder`."""
    searches = ws.settings.sources.searches
    return fingerprint([posixpath.relpath(f"/{ws.location}", f"/{folder}"), searches and searches.path])


def batches(ids: pa.ChunkedArray, size: int) -> Iterator[list[str]]:
    return (ids.slice(start, size).to_pylist() for start in range(0, len(ids), size))
