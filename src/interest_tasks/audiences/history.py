"""What a file held before and after each edit. Every undo restores a state from here.

The caller holds the lock that guards the file.
"""

from collections.abc import Iterator
from datetime import UTC, datetime

from pydantic import BaseModel

from interest_tasks.storage.workspace import Workspace

FOLDER = "history"


class Step(BaseModel):
    number: int
    before: str | None
    """The file's text, or None if there was no file."""
    after: str | None
    at: datetime
    by: str | None
    """The login of whoever made the edit, if it was made on the page."""


def write(ws: Workspace, path: str, text: str | None, by: str | None = None) -> None:
    """Give the file this text, or with None delete it, and record the step."""
    if text == (before := read(ws, path)):
        return
    number = max(_numbers(ws, path), default=0) + 1
    step = Step(number=number, before=before, after=text, at=datetime.now(UTC), by=by)
    # The step goes first, so that a crash cannot lose the old text.
    ws.write(_step_path(path, number), step.model_dump_json().encode())
    _put(ws, path, text)


def take_back(ws: Workspace, path: str, step: Step | None, text: str | None) -> None:
    """Give the file the text that it has without this step, and forget the step."""
    _put(ws, path, text)
    if step:
        ws.delete(_step_path(path, step.number))


def read(ws: Workspace, path: str) -> str | None:
    data = ws.read(path)
    return None if data is None else data.decode()


def steps(ws: Workspace, path: str) -> Iterator[Step]:
    """The latest first."""
    for number in sorted(_numbers(ws, path), reverse=True):
        if step := ws.read_json(_step_path(path, number), Step.model_validate):
            yield step


def last_step(ws: Workspace, path: str) -> Step | None:
    """The step that left the file as it is. There is none if it was last changed by hand."""
    now = read(ws, path)
    return next((step for step in steps(ws, path) if step.after == now), None)


def paths(ws: Workspace, folder: str) -> list[str]:
    """The files in a folder that have any steps, whether or not they still exist."""
    root = f"{ws.root}/{FOLDER}/"
    return sorted({found.removeprefix(root).rpartition("/")[0] for found in ws.fs.find(root + folder)})


def _put(ws: Workspace, path: str, text: str | None) -> None:
    if text is None:
        ws.delete(path)
    else:
        ws.write(path, text.encode())


def _numbers(ws: Workspace, path: str) -> list[int]:
    names = (found.rpartition("/")[2] for found in ws.fs.find(f"{ws.root}/{FOLDER}/{path}"))
    return [int(number) for name in names if (number := name.removesuffix(".json")).isdecimal()]


def _step_path(path: str, number: int) -> str:
    return f"{FOLDER}/{path}/{number:06d}.json"
