"""Bring a workspace that an earlier release stored up to this release's format, when it is first opened.

A step is a function of the workspace, in a module of this package. `format.json` is written after the last
step, so an upgrade that is killed starts again from the first: every step must be safe to repeat, also on
what it left half done.
"""

import logging
from collections.abc import Callable

from interest_tasks.errors import UserError
from interest_tasks.storage import lock
from interest_tasks.storage.migrations import (
    borrowed_pieces,
    click_versions,
    private_files,
    replaced_rows,
    suppression_files,
)
from interest_tasks.storage.workspace import FORMAT, Workspace

log = logging.getLogger(__name__)

STEPS: dict[int, list[Callable[[Workspace], None]]] = {
    2: [
        private_files.restrict,
        suppression_files.split,
        click_versions.name_the_click_version,
        replaced_rows.record,
        borrowed_pieces.free_copies,
    ],
}
"""The steps that lead to each format from the one before, in order."""


def upgrade(ws: Workspace) -> None:
    try:
        with lock.held(ws, "upgrade"):
            # The format is read under the lock, as another process may have done the work while we waited.
            for target in range(ws.stored_format() + 1, FORMAT + 1):
                log.info("Upgrading %s to format %d", ws.location, target)
                for step in STEPS[target]:
                    step(ws)
                ws.write_json("format.json", {"format": target})
    except OSError as error:
        raise UserError(
            f"{ws.location} was stored by an earlier release, and could not be upgraded: {error}. "
            "Run `interest-tasks status` on it from an account that can write to it."
        ) from error
