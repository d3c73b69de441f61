"""Forget users: for good, in every table, and wherever they were exported."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.audiences.artifacts import DELIVERY
from interest_tasks.audiences.export import exports
from interest_tasks.audiences.export.suppression_copy import RECOVERED
from interest_tasks.errors import UserError
from interest_tasks.ingest.id_lists import as_stored
from interest_tasks.operations.privacy import scrub
from interest_tasks.storage import database, lock, suppression
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

MAX_USERS = 2_000_000
_BETWEEN_IDS = r"[,;\s]+"


@dataclass(frozen=True)
class Erased:
    requested: int
    found: int
    """How many of the requested ids had rows."""
    rows: int
    files: int
    removals: int
    """Sent to the destinations of exported audiences."""

    def summary(self, dry_run: bool) -> str:
        """For whoever asked for it. It holds no id."""
        parts = [f"{self.found:,} of {self.requested:,} id(s) matched." if self.found else "No one matched."]
        if absent := self.requested - self.found:
            parts.append(f"{absent:,} id(s) had no rows here. If they should, check them against the log's.")
        if dry_run:
            parts.append("This was a dry run, which changed nothing.")
        else:
            parts.append(f"Suppressed {self.requested:,} id(s), and sent {self.removals:,} removal(s).")
        return " ".join(parts)


def erase(ws: Workspace, user_ids: Iterable[str], dry_run: bool = False) -> Erased:
    """Suppress these users and delete their rows. Safe to repeat, and complete only once it returns.

    An id that is not found is suppressed all the same, which opts someone out before their first search.
    """
    ids = as_stored(user_ids)
    if not 0 < len(ids) <= MAX_USERS:
        raise UserError(f"Give from 1 to {MAX_USERS:,} user ids to forget at once, not {len(ids):,}.")
    _refuse_joined(ws, ids)
    if dry_run:
        found, removals = scrub.find(ws, _rows_of(ids)), 0
    else:
        suppression.add(ws, (one.as_py() for one in ids))
        found, removals = remove(ws, ids, _rows_of(ids))
        erase_restored(ws)
    counts = Erased(len(ids), len(users_in(found)), sum(file.rows for file in found), len(found), removals)
    verb, numbers = "Would erase" if dry_run else "Erased", (counts.found, len(ids), counts.rows)
    level = logging.INFO if found else logging.WARNING
    log.log(level, "%s %d of %d user(s): %d rows in %d files", verb, *numbers, len(found))
    return counts


def remove(ws: Workspace, users: pa.Array, rule: scrub.Rule) -> tuple[list[scrub.Found], int]:
    """Take users out of every export, then a rule's rows out of every file. Also counts the removals sent."""
    with lock.held(ws, "erasure"):
        try:
            removals, failures = exports.withdraw(ws, users)
        except Exception:
            scrub.remove(ws, replace(rule, spared=(DELIVERY.folder,)))
            raise
        # A segment that failed keeps its record of members: the next try needs it to know whom to remove.
        found = scrub.remove(ws, replace(rule, spared=tuple(DELIVERY.at(name).key for name in failures)))
    if failures:
        log.error("The last removals were not all sent, so this is not complete. Run it again.")
        raise exports.combined(failures)
    return found, removals


def erase_restored(ws: Workspace) -> None:
    """If a backup has brought back the rows of users who were forgotten since, erase them again."""
    if ws.read(RECOVERED) is None:
        return
    everyone = users_in(scrub.find(ws, scrub.Rule(("user_id",), lambda batch: batch["user_id"].is_valid())))
    with database.connect(ws) as con:
        suppression.attach(ws, con)
        restored = con.from_arrow(pa.table({"user_id": everyone})).filter("is_suppressed(user_id)")
        users = restored.to_arrow_table()[0].combine_chunks()
    remove(ws, users, _rows_of(users))
    ws.delete(RECOVERED)
    log.info("Erased %d forgotten user(s) whom a backup had brought back", len(users))


def users_in(found: list[scrub.Found]) -> pa.Array:
    return pa.chunked_array([file.users for file in found], pa.string()).unique()


def _refuse_joined(ws: Workspace, ids: pa.Array) -> None:
    """An id may hold a comma or a space, so only the log can show that `a,b` is two."""
    doubtful = ids.filter(pc.match_substring_regex(ids, _BETWEEN_IDS)).to_pylist()
    parts = {whole: set(re.split(_BETWEEN_IDS, whole)) for whole in doubtful}
    if not parts:
        return
    wanted = pa.array(list(set(parts).union(*parts.values())), pa.string())
    known = set(users_in(scrub.find(ws, _rows_of(wanted))).to_pylist())
    for whole in parts.keys() - known:
        # One word of a name such as "Ann Lee" may well be someone else's id.
        if len(parts[whole] & known) >= (1 if re.search("[,;]", whole) else 2):
            raise UserError(
                "One of the ids is several, joined by a comma, semicolon or space. No one was forgotten. "
                "Give each id as an argument, or on a line, of its own."
            )


def _rows_of(users: pa.Array) -> scrub.Rule:
    return scrub.Rule(("user_id",), lambda batch: scrub.one_of(batch["user_id"], users))
