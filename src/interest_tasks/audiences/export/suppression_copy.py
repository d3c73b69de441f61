"""A copy of the suppression list at the destination, for a workspace that is restored from a backup.

A backup from before a `forget` holds those users and not their suppression, and would export them again.
The copy holds keyed hashes and never the key, so it tells a reader of the destination only how many there are.
"""

import json
import logging
import posixpath
from contextlib import suppress
from pathlib import PurePosixPath

from interest_tasks.errors import UserError
from interest_tasks.storage import suppression
from interest_tasks.storage.artifacts import fingerprint
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

RECOVERED = "privacy/recovered"
"""A marker: suppressed users' rows may be left. Lost parts of the list were put back, or an erasure is under way."""


def update(ws: Workspace, place: Workspace) -> None:
    folder, own = _folder(ws), _own(ws)
    for name in own.keys() - _copied(place, folder):
        place.write(f"{folder}/{name}", ws.read(own[name]) or b"")


def recover(ws: Workspace, place: Workspace) -> None:
    """Put back the parts of the list that the workspace has lost."""
    folder = _folder(ws)
    if lost := _copied(place, folder) - _own(ws).keys():
        ws.write(RECOVERED, b"1")
        for name in lost:
            suppression.write_list(ws, suppression.key_id(ws), _hashes(place, f"{folder}/{name}"))
        suppression.write_receipts(ws)
        log.warning(
            "This workspace is older than its last `forget`. Those users are suppressed again and will not "
            "be exported. Their rows go with the next `forget` or `expire`."
        )


def _folder(ws: Workspace) -> str:
    """Each hashing key has its own folder, as workspaces may share a destination."""
    return f".suppressed/{suppression.key_id(ws)[:16]}"


def _own(ws: Workspace) -> dict[str, str]:
    """The path of each of the list's files, by the fingerprint of its hashes, which is its name."""
    return {PurePosixPath(path).stem: path for path in suppression.lists(ws)}


def _hashes(place: Workspace, path: str) -> list[str]:
    with suppress(ValueError, LookupError, TypeError):
        hashes = json.loads(place.read(path) or b"")["hashes"]
        if fingerprint(hashes) == posixpath.basename(path):
            return hashes
    raise UserError(
        f"{place.location}/{path} is damaged. Delete it, and run `forget` again for everyone who was erased "
        "since this workspace's backup was made."
    )


def _copied(place: Workspace, folder: str) -> set[str]:
    names = map(posixpath.basename, place.fs.find(f"{place.root}/{folder}"))
    return {name for name in names if not name.startswith(".")}  # Drafts of a write that was killed.
