"""A folder, local or on an object store, whose writes are atomic and whose deletes are checked."""

import os
import posixpath
import secrets
import shutil
import stat
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

import fsspec
from fsspec.implementations.local import LocalFileSystem

from interest_tasks.errors import UserError
from interest_tasks.storage import connections, permissions

WRITE_CHECKS: ContextVar[tuple[Callable[[], None], ...]] = ContextVar("write_checks", default=())
"""Called before each write and delete, to raise if this task has lost a lock that it took."""


@dataclass(frozen=True)
class Folder:
    fs: fsspec.AbstractFileSystem
    root: str

    @property
    def is_local(self) -> bool:
        return isinstance(self.fs, LocalFileSystem)

    @property
    def location(self) -> str:
        return self.root if self.is_local else self.fs.unstrip_protocol(self.root)

    def read(self, path: str) -> bytes | None:
        try:
            if self.is_local:
                with open(f"{self.root}/{path}", "rb", buffering=0) as file:  # noqa: PTH123
                    return file.read()
            return self.fs.cat_file(f"{self.root}/{path}")
        except FileNotFoundError:
            return None

    def paths(self, folder: str) -> list[str]:
        """Of every file in a folder, at any depth. fsspec takes ten times as long over a local one."""
        top = f"{self.root}/{folder}".rstrip("/")
        if self.is_local:
            found = [
                f"{parent}/{name}"
                for parent, _, names in os.walk(top, onerror=_unless_gone)
                for name in names
            ]
        else:
            found = self.fs.find(top)
        return [path.removeprefix(f"{self.root}/") for path in found]

    def stamps(self, folder: str) -> dict[str, object]:
        """For each file in a flat folder, something that changes when it does. No file is read."""
        if not self.is_local:
            return self.fs.find(f"{self.root}/{folder}", detail=True)
        found: dict[str, object] = {}
        with suppress(FileNotFoundError), os.scandir(f"{self.root}/{folder}") as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    facts = entry.stat()
                    found[entry.name] = facts.st_ino, facts.st_mtime_ns, facts.st_size
        return found

    def present(self, paths: Collection[str]) -> set[str]:
        """Those of these files that are there. An object store is asked for one listing."""
        if self.is_local or not paths:
            return {path for path in paths if os.path.exists(f"{self.root}/{path}")}  # noqa: PTH110
        return set(paths).intersection(self.paths(posixpath.commonpath(map(posixpath.dirname, paths))))

    def read_all(self, paths: list[str]) -> list[bytes | None]:
        """`read` for each. An object store is asked for all at once."""
        if self.is_local or len(paths) < 2:
            return [self.read(path) for path in paths]
        texts = self.fs.cat_ranges([f"{self.root}/{path}" for path in paths], None, None, on_error="return")
        for error in (text for text in texts if isinstance(text, Exception)):
            _unless_gone(error)
        return [text if isinstance(text, bytes) else None for text in texts]

    def write(self, path: str, data: bytes, *, exclusive: bool = False) -> None:
        """Replace a small file atomically. With `exclusive`, raise FileExistsError if it is there."""
        _check_locks()
        if self.is_local:
            with _draft(Path(self.root, path), exclusive) as draft:
                draft.write_bytes(data)
        elif exclusive:
            self._create_object(f"{self.root}/{path}", data)
        else:
            self.fs.pipe_file(f"{self.root}/{path}", data)

    def put(self, path: str, file: Path) -> None:
        """Replace a file of any size atomically with one from a scratch folder, which may be moved away."""
        _check_locks()
        if not self.is_local:
            self.fs.put_file(str(file), f"{self.root}/{path}")
            return
        with _draft(Path(self.root, path)) as draft:
            mode = draft.stat().st_mode
            if mode & stat.S_IRWXG:  # The draft has a shared folder's group and ACL, which a move would lose.
                shutil.copyfile(file, draft)
            else:
                file.chmod(mode)
                shutil.move(file, draft)

    def delete(self, *paths: str) -> None:
        """Delete these files and folders, if they are there. Raise OSError if the store keeps any file.

        A bulk delete on S3 reports no error for a file that it refuses, so we look again afterwards.
        """
        for path in paths:
            _check_locks()
            target = f"{self.root}/{path}"
            with suppress(FileNotFoundError):
                self.fs.rm(target, recursive=True)
            found = {} if self.is_local else self.fs.find(target, detail=True)
            # SeaweedFS goes on listing a folder for a while after it has been emptied.
            if kept := [name for name, entry in found.items() if entry["type"] == "file" and name[-1] != "/"]:
                raise PermissionError(
                    f"The store did not delete {self.fs.unstrip_protocol(kept[0])}. "
                    "Allow this account to delete there, and run this again."
                )

    def _create_object(self, target: str, data: bytes) -> None:
        """Stores differ in how they refuse an exclusive write, so after any refusal we look for the file.

        If it is not there, its owner has just deleted it, or two writes collided and both must try again.
        """
        for tries_left in reversed(range(8)):
            try:
                self.fs.pipe_file(target, data, mode="create")
                return
            except (FileExistsError, PermissionError):
                raise
            except OSError as error:
                if self.fs.exists(target):
                    raise FileExistsError(target) from error
                if not tries_left:
                    raise
            time.sleep(0.05)


def _unless_gone(error: Exception) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error


def _check_locks() -> None:
    for check in WRITE_CHECKS.get():
        check()


@contextmanager
def _draft(target: Path, exclusive: bool = False) -> Iterator[Path]:
    """A private file to fill, which then takes the target's place."""
    permissions.make_folders(target.parent)
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        permissions.make_file(draft)
        yield draft
        (os.link if exclusive else os.replace)(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def workspace_connection() -> str | None:
    """The workspace's own Connection cannot be a setting, as the settings are in the workspace."""
    return os.environ.get("INTEREST_TASKS_WORKSPACE_CONNECTION")


def locate(location: str | Path, connection: str | None = None) -> tuple[fsspec.AbstractFileSystem, str]:
    """A location's file system and its path there. An object store is logged in to with the `connection`."""
    protocol = fsspec.utils.get_protocol(str(location))
    login = connections.for_store(connection, protocol) if connection and protocol != "file" else {}
    try:
        # Other machines write here too, so a cached listing would be a wrong one.
        fs, root = fsspec.core.url_to_fs(str(location), use_listings_cache=False, **login)
    except (ImportError, ValueError) as error:
        raise UserError(f"Cannot open {location}: {error}") from None
    return fs, (os.path.normpath(root) if isinstance(fs, LocalFileSystem) else root).rstrip("/")
