"""Every user's segments, in memory, as OpenRTB's `user.data`.

It takes 12 bytes an id, 4 a person and 4 a membership, and holds the ids only as hashes.
"""

import hashlib
import threading
import time
from bisect import bisect_left
from dataclasses import dataclass
from datetime import date
from typing import NotRequired, Self

import numpy as np
from scipy import sparse
from typing_extensions import TypedDict

from interest_tasks.audiences.artifacts import MEMBERS
from interest_tasks.audiences.define import saved
from interest_tasks.audiences.rankings import publication
from interest_tasks.serve import members
from interest_tasks.storage import database, pointers, suppression
from interest_tasks.storage.workspace import ERASURE_MARK, MARK_TRUSTED_SECONDS, Workspace

IAB_AUDIENCE_TAXONOMY = 4
"""Version 1.1's number in AdCOM's list of taxonomies, which is what `segtax` takes."""


class Segment(TypedDict):
    id: str
    name: NotRequired[str]


class Extension(TypedDict):
    segtax: int


class Data(TypedDict):
    """OpenRTB's Data object. With no `ext`, the ids are the provider's own."""

    name: str
    ext: NotRequired[Extension]
    segment: list[Segment]


@dataclass(frozen=True)
class Index:
    """It never changes, so threads can share one. Its arrays are memory views, which are quicker to index."""

    stamp: object
    """Of what it was loaded from."""
    provider: str
    as_of: date | None
    """None while nothing is published."""
    segments: list[tuple[str, str | None]]
    """Each one's id and name. A node has no name."""
    digests: memoryview
    """Of the ids, in order."""
    numbers: memoryview
    """Beside `digests`: whose id each is."""
    offsets: memoryview
    """Person `i` is in the segments whose places in `segments` are `places[offsets[i] : offsets[i + 1]]`."""
    places: memoryview

    @classmethod
    def load(cls, ws: Workspace) -> Self:
        stamp, provider = _stamp(ws), ws.settings.audiences.provider
        try:
            published = publication.load(ws)
        except publication.NothingPublished:
            return cls(stamp, provider, None, [], *[memoryview(b"")] * 4)
        with database.connect(ws) as con:
            suppression.attach(ws, con)
            published.attach_users(con)
            digests, numbers = database.query(con, "serve/ids").fetchnumpy().values()
            found = list(members.served(ws, con, published, published.population.mask(numbers)))
        users = np.concatenate([np.zeros(0, np.int32), *(one.users for one in found)])
        ends = np.cumsum([0, *(len(one.users) for one in found)], dtype=np.int32)
        shape = published.today.facts.users, len(found)
        by_user = sparse.csc_array((np.ones(len(users), bool), users, ends), shape).tocsr()
        arrays = (array.data for array in (digests, numbers, by_user.indptr, by_user.indices))
        return cls(stamp, provider, published.as_of, [(one.id, one.name) for one in found], *arrays)

    def is_stale(self, ws: Workspace) -> bool:
        return _stamp(ws) != self.stamp

    def data(self, user_id: str) -> list[Data]:
        digest = int.from_bytes(hashlib.md5(user_id.encode(), usedforsecurity=False).digest()[8:], "little")
        at = bisect_left(self.digests, digest)
        if at == len(self.digests) or self.digests[at] != digest:
            return []
        number = self.numbers[at]
        own = [self.segments[place] for place in self.places[self.offsets[number] : self.offsets[number + 1]]]
        audiences: list[Segment] = [{"id": id_, "name": name} for id_, name in own if name]
        nodes: list[Segment] = [{"id": id_} for id_, name in own if not name]
        both: list[Data] = [
            {"name": self.provider, "segment": audiences},
            {"name": self.provider, "ext": {"segtax": IAB_AUDIENCE_TAXONOMY}, "segment": nodes},
        ]
        return [data for data in both if data["segment"]]


def _stamp(ws: Workspace) -> object:
    name = pointers.publication(ws)
    published = name and ws.read(f"manifests/{MEMBERS.at(name).key}.json")
    return ws.location, ws.settings.audiences, published, ws.read(ERASURE_MARK), ws.stamps(saved.FOLDER)


_loading = threading.Lock()
_latest: list[tuple[Workspace, Index, float]] = []
"""The last one used, and when it was last known to be current."""


def segments(ws: Workspace, user_id: str) -> list[Data]:
    """OpenRTB's `user.data` for any of a person's ids: their saved audiences, and their nodes of the IAB's taxonomy.

    It is empty for someone who is unknown or forgotten. The first call loads everyone's segments, and so does the
    first after a new publication, an edit of a saved audience or an erasure.
    """
    asked = time.monotonic()
    with _loading:
        last_ws, index, checked = _latest[0] if _latest else (None, None, 0.0)
        if index is None or ws.is_local or ws is not last_ws or asked - checked >= MARK_TRUSTED_SECONDS:
            if index is None or index.is_stale(ws):
                index = Index.load(ws)
            _latest[:] = [(ws, index, asked)]
    return index.data(str(user_id))
