"""Format 1 stored each request to forget as one file, however large, and kept no receipt for it."""

from interest_tasks.storage import suppression
from interest_tasks.storage.workspace import Workspace


def split(ws: Workspace) -> None:
    for path in suppression.lists(ws):
        key_check, hashes = ws.read_json(path, lambda stored: (stored["key_check"], stored["hashes"]))
        if len(hashes) > suppression.HASHES_A_FILE:
            suppression.write_list(ws, key_check, hashes)
            ws.delete(path)
    suppression.write_receipts(ws)
