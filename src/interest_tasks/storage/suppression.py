"""The suppression list: keyed hashes of the users who were forgotten or opted out.

Each request adds its own files, so that two requests at once cannot overwrite each other. A file is named
after its contents and never changes. Nothing can rebuild one, so each has an empty receipt in another folder,
by which its loss is noticed.
"""

import hashlib
import os
import posixpath
import re
import secrets
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any

from interest_tasks.errors import UserError
from interest_tasks.storage.artifacts import fingerprint
from interest_tasks.storage.workspace import Workspace

if TYPE_CHECKING:
    import numpy as np

    from interest_tasks.storage.database import Connection

KEY_VARIABLE = "INTEREST_TASKS_SUPPRESSION_KEY"
"""Not a setting, because settings are stored with each model and this key is best kept elsewhere."""

HASHES_A_FILE = 100_000
"""A file is parsed whole, which takes about 250 bytes a hash."""

MASK = " forgotten "
"""A forgotten id's *mask* is this and its keyed hash. No id starts with a space."""

_CLAIMED = " claimed"
_KEY = "privacy/key"
_LISTS = "privacy/suppressed"
_RECEIPTS = "current/suppressed"
_WIDTH = 16
"""The bytes of each hash that are compared, and so the memory that a suppressed user takes."""

_loading = threading.Lock()
_last_loaded: dict[str, "np.ndarray"] = {}


def add(ws: Workspace, user_ids: Iterable[str]) -> None:
    import numpy as np

    key = _make_key(ws)
    known = _load(ws, key)
    for some in _batches(user_ids):
        hashes = sorted({_hash(key, user_id) for user_id in some})
        new = np.flatnonzero(~_among(_packed(hashes), known))
        write_list(ws, _hash(key, ""), [hashes[index] for index in new])
    write_receipts(ws)


def claim(ws: Workspace, devices: Iterable[str]) -> None:
    """Note that these forgotten devices, given as ids or masks, had known owners, so a later one is someone else.

    It is noted on the list because the links that show it can expire, or be taken out of their file.
    """
    key = _make_key(ws)
    add(ws, (_CLAIMED + (one if one.startswith(MASK) else MASK + _hash(key, one)) for one in devices))


def listed(ws: Workspace, user_ids: Iterable[str]) -> "np.ndarray":
    """Whether each of these ids is on the list."""
    import numpy as np

    key = _key(ws)
    known = _load(ws, key)
    found = (_among(_packed([_hash(key, one) for one in some]), known) for some in _batches(user_ids))
    return np.concatenate([np.zeros(0, bool), *found])


def lookup(ws: Workspace) -> Callable[[str], bool]:
    """Tells in microseconds whether an id is on the list as it stands now."""
    _refuse_lost(ws)
    key = _key(ws)
    known = _load(ws, key)
    return lambda user_id: bool(len(known) and _among(_packed([_hash(key, user_id)]), known)[0])


def attach(ws: Workspace, con: "Connection") -> bool:
    """Create the macros `is_suppressed(id)`, `is_claimed(id)`, `masked(id)` and `is_mask(id)`. Say if anyone is listed.

    Call this inside a commit's `write`, so that a commit that an erasure restarts sees the new list.
    """
    import duckdb
    import numpy as np
    import pyarrow as pa
    from duckdb.func import PythonUDFType

    _refuse_lost(ws)
    key = _key(ws)
    known = _load(ws, key)
    con.execute(f"CREATE OR REPLACE MACRO is_mask(id) AS prefix(id, '{MASK}')")
    if not len(known):
        con.execute("CREATE OR REPLACE MACRO is_suppressed(id) AS false")
        con.execute("CREATE OR REPLACE MACRO is_claimed(id) AS false")
        con.execute("CREATE OR REPLACE MACRO masked(id) AS id")
        return False

    # As a join, the list would be hashed again by every query, and held once for each connection.
    def is_listed(hashes: pa.ChunkedArray) -> pa.Array:
        return pa.array(_among(np.array(hashes.to_pylist(), known.dtype), known))

    with suppress(duckdb.InvalidInputException):
        con.remove_function("is_listed")
    con.create_function("is_listed", is_listed, ["BLOB"], "BOOLEAN", type=PythonUDFType.ARROW)
    con.execute("SET VARIABLE suppression_key = $key", {"key": key})
    con.execute(
        "CREATE OR REPLACE MACRO is_suppressed(id) AS id IS NOT NULL "
        "AND is_listed(unhex(sha256(getvariable('suppression_key') || id)))"
    )
    # An id of zeros names no one, and must stay readable to be known for a placeholder.
    con.execute(
        "CREATE OR REPLACE MACRO masked(id) AS CASE WHEN is_suppressed(id) AND trim(id, '0') <> '' "
        f"THEN '{MASK}' || sha256(getvariable('suppression_key') || id) ELSE id END"
    )
    con.execute(f"CREATE OR REPLACE MACRO is_claimed(id) AS is_suppressed('{_CLAIMED}' || masked(id))")
    return True


def digest(ws: Workspace) -> str:
    """Changes whenever the list does."""
    _refuse_lost(ws)
    return fingerprint(lists(ws))


def lists(ws: Workspace) -> list[str]:
    """The list's files, relative to the workspace."""
    return sorted(_sizes(ws))


def key_id(ws: Workspace) -> str:
    """Names the key without giving it away. The key is made if there is none yet."""
    return _hash(_make_key(ws), "")


def write_list(ws: Workspace, key_check: str, hashes: list[str]) -> None:
    for some in _batches(hashes):
        ws.write_json(f"{_LISTS}/{fingerprint(some)}.json", {"key_check": key_check, "hashes": some})


def write_receipts(ws: Workspace) -> None:
    for path in _sizes(ws).keys() - _receipted(ws):
        ws.write(f"{_RECEIPTS}/{posixpath.basename(path).removesuffix('.json')}", b"")


def _receipted(ws: Workspace) -> set[str]:
    names = map(posixpath.basename, ws.fs.find(f"{ws.root}/{_RECEIPTS}"))
    return {f"{_LISTS}/{name}.json" for name in names if re.fullmatch("[0-9a-f]{16}", name)}


def _refuse_lost(ws: Workspace) -> None:
    # Receipts are written last and listed first, so a request that is under way never looks like a loss.
    if lost := sorted(_receipted(ws) - _sizes(ws).keys()):
        raise UserError(
            f"{ws.location}/{lost[0]} is missing. It is part of the suppression list, and without it forgotten "
            "users would come back. Restore it from a backup. If there is none, run `interest-tasks forget` "
            f"again on everyone who was forgotten, and then delete the folder {_RECEIPTS}."
        )


def _sizes(ws: Workspace) -> dict[str, int]:
    found = ws.fs.find(f"{ws.root}/{_LISTS}", detail=True)
    return {path.removeprefix(f"{ws.root}/"): found[path]["size"] for path in found if path.endswith(".json")}


def _key(ws: Workspace) -> str:
    return os.environ.get(KEY_VARIABLE) or (ws.read(_KEY) or b"").decode(errors="replace")


def _make_key(ws: Workspace) -> str:
    if not _key(ws) and not lists(ws):
        with suppress(FileExistsError):
            ws.write(_KEY, secrets.token_hex(16).encode(), exclusive=True)
        if not _key(ws):
            raise UserError(f"{ws.location}/{_KEY} is empty. Restore it from a backup, or delete it.")
    return _key(ws)


def _load(ws: Workspace, key: str) -> "np.ndarray":
    """The hashes, sorted. A process's threads share one copy, which is read again only if the list changes."""
    import numpy as np

    sizes = _sizes(ws)
    state = fingerprint([ws.location, key, sizes])
    with _loading:
        if state not in _last_loaded:
            _last_loaded.clear()
            hashes = np.concatenate([_packed([]), *(_read(ws, path, key) for path in sizes)])
            hashes.sort(kind="stable")  # Quickest here, as each file is sorted already.
            _last_loaded[state] = hashes
        return _last_loaded[state]


def _read(ws: Workspace, path: str, key: str) -> "np.ndarray":
    """A wrong key would match no one and let them all back in, so it is refused."""

    def parse(stored: dict[str, Any]) -> "np.ndarray":
        if not key:
            raise UserError(
                f"{ws.location}/{_KEY} is missing or empty, and the suppression list cannot be applied with "
                f"another key. Restore it from a backup, or if the key is kept elsewhere, set {KEY_VARIABLE}."
            )
        if stored["key_check"] != _hash(key, ""):
            raise UserError(
                f"The suppression list in {ws.location} was made with another key, so it cannot be applied. "
                f"Set {KEY_VARIABLE} to that key, or unset it to use the workspace's own {_KEY}."
            )
        return _packed(stored["hashes"])

    return ws.read_json(path, parse)


def _packed(hashes: list[str]) -> "np.ndarray":
    import numpy as np

    return np.frombuffer(bytes.fromhex("".join(hashes)), "S32").astype(f"S{_WIDTH}")


def _among(hashes: "np.ndarray", known: "np.ndarray") -> "np.ndarray":
    import numpy as np

    return (
        known.take(known.searchsorted(hashes), mode="clip") == hashes
        if len(known)
        else np.zeros(len(hashes), bool)
    )


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    remaining = iter(texts)
    while some := list(islice(remaining, HASHES_A_FILE)):
        yield some


def _hash(key: str, user_id: str) -> str:
    return hashlib.sha256((key + user_id).encode()).hexdigest()
