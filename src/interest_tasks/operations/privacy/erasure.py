"""Forget users: for good, in every table, and wherever they were exported."""

import logging
import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.audiences.artifacts import DELIVERY
from interest_tasks.audiences.export import courier, exports
from interest_tasks.audiences.export.slots import Slot
from interest_tasks.audiences.export.suppression_copy import RECOVERED
from interest_tasks.errors import UserError
from interest_tasks.ingest import id_lists
from interest_tasks.ingest.sources import GUEST
from interest_tasks.operations.privacy import linked, scrub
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
    already: int = 0
    """How many of the requested ids had no rows because they were forgotten before."""
    linked: int = 0
    """Other ids and e-mail hashes of the same people."""
    crowds: int = 0
    """Requested ids whose links were not followed."""

    def summary(self, dry_run: bool) -> str:
        """For whoever asked for it. It holds no id."""
        absent = self.requested - self.found - self.already
        parts = [
            (self.found, f"{self.found:,} of {self.requested:,} id(s) matched."),
            (not self.found and not self.already, "No one matched."),
            (self.already, f"{self.already:,} id(s) were already forgotten."),
            (self.linked, f"Their links lead to {self.linked:,} more id(s) and address(es), which go too."),
            (self.crowds, f"{self.crowds:,} id(s) are linked to a crowd, whose other ids stay."),
            (absent, f"{absent:,} id(s) had no rows here. If they should, check them against the log's."),
            (dry_run, "This was a dry run, which changed nothing."),
            (
                not dry_run,
                f"Suppressed {self.requested + self.linked:,} id(s), and sent {self.removals:,} removal(s).",
            ),
        ]
        return " ".join(text for applies, text in parts if applies)


def erase(ws: Workspace, user_ids: Iterable[str], dry_run: bool = False) -> Erased:
    """Suppress these people and delete their rows. Safe to repeat, and complete only once it returns.

    A person is named by any of their ids, or by their e-mail address. An id that is not found is suppressed
    all the same, which opts someone out before their first search.
    """
    given = id_lists.as_stored(user_ids)
    if not 0 < len(given) <= MAX_USERS:
        raise UserError(f"Give from 1 to {MAX_USERS:,} user ids to forget at once, not {len(given):,}.")
    _refuse_joined(ws, given)
    spellings = id_lists.spellings(given)
    named = spellings["id"].unique()
    known = named.filter(suppression.listed(ws, (one.as_py() for one in named)))
    reached, crowds, claimed = linked.reach(ws, named)
    others = reached.filter(pc.invert(scrub.one_of(reached, named)))
    ids = pa.concat_arrays([named, others])
    if dry_run:
        found, removals = scrub.find(ws, _rows_of(ids)), 0
    else:
        found, removals = _forget(ws, ids, claimed, by_links=bool(others))
        catch_up(ws)

    def given_as(stored: pa.Array) -> pa.Array:
        return spellings["given"].filter(pc.is_in(spellings["id"], stored)).unique()

    matched = given_as(users_in(found))
    already = len(given_as(pa.concat_arrays([users_in(found), known]))) - len(matched)
    rows = sum(file.rows for file in found)
    verb, level = (
        "Would erase" if dry_run else "Erased",
        logging.INFO if found or already else logging.WARNING,
    )
    log.log(level, "%s %d of %d id(s): %d rows in %d files", verb, len(matched), len(given), rows, len(found))
    more = len(others.filter(pc.invert(pc.starts_with(others, GUEST))))
    return Erased(len(given), len(matched), rows, len(found), removals, already, more, len(given_as(crowds)))


def catch_up(ws: Workspace) -> None:
    """Erase what has come in of people who were forgotten: with a backup, or through a new link to them."""
    _erase_restored(ws)
    if linked.settle(ws):
        ids, _, claimed = linked.reach(ws, linked.NO_ONE)
        _, removals = _forget(ws, ids, claimed, by_links=True)
        linked.settle(ws)
        log.info(
            "Erased %d id(s) newly linked to forgotten people, and sent %d removal(s)", len(ids), removals
        )


def _forget(ws: Workspace, ids: pa.Array, claimed: pa.Array, by_links: bool) -> tuple[list[scrub.Found], int]:
    """Erasing takes away the links that led to these ids. If it is cut short, a marker has it finished."""
    was_marked, marker = ws.read(RECOVERED) is not None, secrets.token_bytes(8)
    if by_links:
        ws.write(RECOVERED, marker)
    suppression.add(ws, (one.as_py() for one in ids))
    suppression.claim(ws, (one.as_py() for one in claimed))
    removed = _remove_suppressed(ws, ids)
    if not was_marked and ws.read(RECOVERED) == marker:
        ws.delete(RECOVERED)
    return removed


def _remove_suppressed(ws: Workspace, ids: pa.Array) -> tuple[list[scrub.Found], int]:
    if former := linked.former_keys(ws, ids):
        with lock.held(ws, "erasure"):
            scrub.remove(ws, replace(_rows_of(former), within=linked.BY_KEY))
    return remove(ws, ids, replace(_rows_of(ids), leaves=partial(linked.masked, ws)))


def remove(ws: Workspace, users: pa.Array, rule: scrub.Rule) -> tuple[list[scrub.Found], int]:
    """Take users out of every export, then a rule's rows out of every file. Also counts the removals sent."""
    with lock.held(ws, "erasure"):
        try:
            removals, failures = exports.withdraw(ws, users)
        except Exception:
            scrub.remove(ws, replace(rule, spared=(DELIVERY.folder,)))
            raise
        # A segment that failed keeps its record of members: the next try needs it to know whom to remove.
        spared = tuple(slot.artifact.key for slot in failures if isinstance(slot, Slot))
        found = scrub.remove(ws, replace(rule, spared=spared))
    if failures:
        log.error("The last removals were not all sent, so this is not complete. Run it again.")
        raise courier.combined(failures)
    return found, removals


def _erase_restored(ws: Workspace) -> None:
    """If the rows of suppressed users may be left, as a backup brought them back, erase them again."""
    if ws.read(RECOVERED) is None:
        return
    everyone = users_in(scrub.find(ws, scrub.Rule(scrub.LINK_IDS, lambda batch: batch["user_id"].is_valid())))
    with database.connect(ws) as con:
        suppression.attach(ws, con)
        restored = con.from_arrow(pa.table({"user_id": everyone})).filter("is_suppressed(user_id)")
        users = restored.to_arrow_table()[0].combine_chunks()
    _remove_suppressed(ws, users)
    ws.delete(RECOVERED)
    log.info("Erased %d forgotten user(s) whose rows were still stored", len(users))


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
    return scrub.Rule(scrub.LINK_IDS, linked.any_of(scrub.LINK_IDS, lambda ids: scrub.one_of(ids, users)))
