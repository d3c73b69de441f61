"""Forget users: for good, in every table, and wherever they were exported."""

import logging
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.audiences.export import exports
from interest_tasks.errors import UserError
from interest_tasks.ingest.id_lists import as_stored
from interest_tasks.operations.privacy import scrub
from interest_tasks.storage import lock, suppression
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

MAX_USERS = 2_000_000


def erase(ws: Workspace, user_ids: Iterable[str], dry_run: bool = False) -> dict[str, int]:
    """Suppress these users and delete their rows. Safe to repeat, and complete only once it returns.

    Counts the ids `requested`, the users `found`, their `rows` and `files`, and the `removals` sent. An id
    that is not found is suppressed all the same, which is how to opt someone out before their first search.
    """
    ids = as_stored(user_ids)
    if not 0 < len(ids) <= MAX_USERS:
        raise UserError(f"Give from 1 to {MAX_USERS:,} user ids to forget at once, not {len(ids):,}.")
    wanted = pa.array(ids, pa.string())

    def theirs(batch: pa.RecordBatch) -> pa.Array:
        return pc.is_in(batch["user_id"], wanted)

    removals = 0
    if dry_run:
        found = scrub.find(ws, scrub.Rule(("user_id",), theirs))
    else:
        suppression.add(ws, ids)
        with lock.held(ws, "erasure"):
            try:
                removals = exports.remove_suppressed(ws)
            except Exception:
                # Only the record of what was exported waits: without it they would stay targeted for ever.
                scrub.remove(ws, scrub.Rule(("user_id",), theirs, spared=("exports",)))
                log.error("The last removals were not sent, so erasure is not complete. Run it again.")
                raise
            found = scrub.remove(ws, scrub.Rule(("user_id",), theirs))
    users = pa.chunked_array([file.users for file in found], pa.string()).unique()
    counts = {
        "requested": len(ids),
        "found": len(users),
        "rows": sum(file.rows for file in found),
        "files": len(found),
        "removals": removals,
    }
    verb = "Would erase" if dry_run else "Erased"
    log.info(
        "%s %d of %d user(s): %d rows in %d files", verb, len(users), len(ids), counts["rows"], len(found)
    )
    return counts
