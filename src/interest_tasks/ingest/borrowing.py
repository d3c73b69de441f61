"""A day holds no copy of its searches and ad events. It borrows their pieces."""

import time
from collections.abc import Mapping
from dataclasses import replace
from datetime import date

from interest_tasks.ingest.artifacts import Span, StoredDay
from interest_tasks.ingest.files.file_versions import Pieces
from interest_tasks.ingest.sources import SESSION_LOGS
from interest_tasks.storage.workspace import Workspace


def pieces(found: Pieces, name: str) -> dict[str, list[Span]]:
    """A source's, for `SourceDay.pieces`. The events have none, as later stages read them from a sorted file."""
    return {piece.path: piece.replaced for piece in found[name] if name in SESSION_LOGS}


def paths(found: Pieces) -> list[str]:
    return [path for name in found for path in pieces(found, name)]


def follow(ws: Workspace, unchanged: Mapping[date, StoredDay], days: Mapping[date, Pieces]) -> None:
    """Where a file was read again and gave a day the same rows, borrow the new piece, so that the old can go."""
    for day, stored in unchanged.items():
        own = {name: pieces(days[day], name) for name, facts in stored.facts.items() if facts.pieces}
        borrowed = [path for found in own.values() for path in found]
        if set(borrowed) != set(stored.borrowed) and ws.present(borrowed) == set(borrowed):
            facts = {name: stored.facts[name].model_copy(update={"pieces": own[name]}) for name in own}
            ws.amend(replace(stored, facts=stored.facts | facts, borrowed=borrowed, written_at=time.time()))
