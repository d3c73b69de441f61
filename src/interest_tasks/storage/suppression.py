"""The suppression list: keyed hashes of the users who were forgotten or opted out.

Each request adds its own file, so that two requests at once cannot overwrite each other.
"""

import hashlib
import os
import secrets
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from interest_tasks.errors import UserError
from interest_tasks.storage.workspace import Workspace, fingerprint

if TYPE_CHECKING:
    from interest_tasks.storage.database import Connection

KEY_VARIABLE = "INTEREST_TASKS_SUPPRESSION_KEY"
"""Not a setting, because settings are stored with each model and this key is best kept elsewhere."""

_KEY = "privacy/key"
_LISTS = "privacy/suppressed"


def add(ws: Workspace, user_ids: Iterable[str]) -> None:
    if not os.environ.get(KEY_VARIABLE) and not _lists(ws):
        with suppress(FileExistsError):
            ws.write(_KEY, secrets.token_hex(16).encode(), exclusive=True)
    key, known = _load(ws)
    new = sorted({_hash(key, user_id) for user_id in user_ids} - known)
    if new:
        ws.write_json(f"{_LISTS}/{fingerprint(new)}.json", {"key_check": _hash(key, ""), "hashes": new})


def attach(ws: Workspace, con: "Connection") -> bool:
    """Create the macro `is_suppressed(user_id)`, and say whether anyone is.

    Call this inside a commit's `write`, so that a commit that an erasure restarts sees the new list.
    """
    import pyarrow as pa

    key, hashes = _load(ws)
    if not hashes:
        con.execute("CREATE OR REPLACE MACRO is_suppressed(id) AS false")
        return False
    con.register("suppressed_hashes", pa.table({"digest": sorted(hashes)}))
    con.execute("SET VARIABLE suppression_key = $key", {"key": key})
    con.execute(
        "CREATE OR REPLACE MACRO is_suppressed(id) AS id IS NOT NULL "
        "AND sha256(getvariable('suppression_key') || id) IN (SELECT digest FROM suppressed_hashes)"
    )
    return True


def digest(ws: Workspace) -> str:
    """Changes whenever the list does."""
    return fingerprint(_lists(ws))


def _lists(ws: Workspace) -> list[str]:
    paths = ws.fs.find(f"{ws.root}/{_LISTS}")
    return sorted(path.removeprefix(f"{ws.root}/") for path in paths if path.endswith(".json"))


def _load(ws: Workspace) -> tuple[str, set[str]]:
    """The key and the hashes. A wrong key would match no one and let them all back in, so it is refused."""
    key = os.environ.get(KEY_VARIABLE) or (ws.read(_KEY) or b"").decode()
    lists = [ws.read_json(path) for path in _lists(ws)]
    if any(stored["key_check"] != _hash(key, "") for stored in lists):
        raise UserError(
            f"The suppression list in {ws.location} was made with another key, so it cannot be applied. "
            f"Set {KEY_VARIABLE} to that key, or unset it to use the workspace's own {_KEY}."
        )
    return key, {hashed for stored in lists for hashed in stored["hashes"]}


def _hash(key: str, user_id: str) -> str:
    return hashlib.sha256((key + user_id).encode()).hexdigest()
