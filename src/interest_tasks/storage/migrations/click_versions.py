"""Format 1 had one click evaluation, and committing it switched models. It becomes the current version."""

from pathlib import Path

from interest_tasks.storage import pointers
from interest_tasks.storage.artifacts import ANY, Manifest
from interest_tasks.storage.pointers import CLICKS
from interest_tasks.storage.workspace import Workspace

_OLD_KEY = "clicks/evaluation"


def name_the_click_version(ws: Workspace) -> None:
    old = ws.manifest(ANY.at(_OLD_KEY))
    if old is None:
        return
    version = old.facts["plan"]
    ws.commit(ANY.at(CLICKS.evaluation_key.format(version)), old.fingerprint, _copy, ws, old)
    ws.write_json(CLICKS.history, [version])
    pointers.set_model(ws, pointers.CurrentModel(version), CLICKS)
    ws.remove(_OLD_KEY)


def _copy(folder: Path, ws: Workspace, old: Manifest) -> dict:
    for name in old.files:
        ws.fs.get_file(f"{ws.root}/{old.folder}/{name}", str(folder / name))
    return old.facts | {"version": old.facts["plan"]}
