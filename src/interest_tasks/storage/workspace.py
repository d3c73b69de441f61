"""A workspace: a folder, local or on an object store, and the one function that commits to it.

interest-tasks.toml, labels.toml    what people edit
format.json                         the format version
manifests/<key>.json                what a stage last committed under <key>
data/<key>/<fingerprint>-<nonce>/   that commit's files; readers open only what a manifest lists
"""

import json
import os
import re
import secrets
import shutil
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self

import fsspec
from fsspec.implementations.local import LocalFileSystem

from interest_tasks import settings
from interest_tasks.errors import UserError
from interest_tasks.storage import damage, permissions, scratch
from interest_tasks.storage.artifacts import LOST, Artifact, F, Manifest, fingerprint, to_json

FORMAT = 2
ERASURE_MARK = "privacy/erasure-mark"
"""Changed by every erasure. A commit that sees it change may have read forgotten rows, and starts again."""
WRITE_CHECKS: ContextVar[tuple[Callable[[], None], ...]] = ContextVar("write_checks", default=())
"""Called before each write and delete, to raise if this task has lost a lock that it took."""

Facts = dict[str, Any]
P = ParamSpec("P")


@dataclass(frozen=True)
class Workspace:
    fs: fsspec.AbstractFileSystem
    root: str
    settings: settings.Settings

    @classmethod
    def create(cls, location: str | Path, settings_text: str = "") -> Self:
        ws = cls(*locate(location), settings.load(settings_text))
        if ws.read(settings.FILE) is not None:
            raise UserError(f"{ws.location} is already a workspace. Edit its {settings.FILE} instead.")
        ws.write_json("format.json", {"format": FORMAT})
        ws.write(settings.FILE, settings_text.encode())
        return ws

    @classmethod
    def open(cls, location: str | Path, overrides: Iterable[str] = ()) -> Self:
        fs, root = locate(location)
        try:
            text = fs.read_text(f"{root}/{settings.FILE}", encoding="utf-8-sig")
        except (FileNotFoundError, NotADirectoryError):
            raise UserError(
                f"{location} is not a workspace: it has no {settings.FILE}. "
                "Name one with -w, or make one with `interest-tasks init`."
            ) from None
        except UnicodeDecodeError:
            raise UserError(f"{settings.FILE} is not UTF-8 text. Save it as UTF-8.") from None
        ws = cls(fs, root, settings.load(text, overrides))
        stored = ws.stored_format()
        if stored > FORMAT:
            raise UserError(f"{location} was written by a newer release. Upgrade interest-tasks.")
        if stored < FORMAT:
            from interest_tasks.storage import migrations

            migrations.upgrade(ws)
        return ws

    def stored_format(self) -> int:
        """With no record, the oldest is assumed: upgrading twice does no harm."""
        return self.read_json("format.json", lambda stored: int(stored["format"])) or 1

    @property
    def is_local(self) -> bool:
        return isinstance(self.fs, LocalFileSystem)

    @property
    def location(self) -> str:
        return self.root if self.is_local else self.fs.unstrip_protocol(self.root)

    def url(self, manifest: Manifest, name: str) -> str:
        """Where DuckDB or fsspec finds a committed file."""
        return f"{self.location}/{manifest.folder}/{name}"

    def read(self, path: str) -> bytes | None:
        try:
            return self.fs.cat_file(f"{self.root}/{path}")
        except FileNotFoundError:
            return None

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

    def read_json(self, path: str, parse: Callable[[Any], Any] = lambda stored: stored) -> Any:
        """What `parse` makes of a JSON file, or None if there is none. A commit's file must be there."""
        data = self.read(path)
        if data is None and path.startswith("data/"):
            raise self._unusable(path, missing=True)
        return None if data is None else self._parsed(path, data, parse)

    def write_json(self, path: str, value: object) -> None:
        self.write(path, to_json(value).encode())

    def manifest(self, artifact: Artifact[F] | str) -> Manifest[F] | None:
        found = self._read_manifest(artifact)
        return found and self._checked([found], found.folder)[0]

    def require(self, artifact: Artifact[F] | str) -> Manifest[F]:
        """The manifest of a stage that must already have run. Its files are not looked for."""
        found = self._read_manifest(artifact)
        if found is None:
            raise UserError(
                f"{_key(artifact)} is not in the workspace: it never ran, or was pruned. Start a new run."
            )
        return found

    def manifests(self, artifact: Artifact[F] | str = "") -> list[Manifest[F]]:
        """Every manifest that fits the artifact's blanks, in key order. Given a folder, all in it, untyped."""
        prefix = artifact if isinstance(artifact, str) else artifact.folder
        top = f"{self.root}/manifests/"
        paths = [path for path in self.fs.find(top + prefix) if path.endswith(".json")]
        if isinstance(artifact, Artifact):
            paths = [path for path in paths if artifact.blanks(path[len(top) : -len(".json")]) is not None]
        texts = self.fs.cat_ranges(paths, None, None, on_error="return") if paths else []
        found = []
        for path, text in zip(paths, texts, strict=True):
            if isinstance(text, bytes):
                found.append(
                    self._parsed(path.removeprefix(f"{self.root}/"), text, partial(_parse, artifact))
                )
            elif not isinstance(text, FileNotFoundError):
                raise text
        return self._checked(sorted(found, key=lambda manifest: manifest.key), f"data/{prefix}")

    @contextmanager
    def explaining_losses(self) -> Iterator[None]:
        """If the block fails on a committed file that has been deleted, say what to do about it."""
        try:
            yield
        except UserError:
            raise
        except Exception as error:
            # Each library has its own error for this, but they all name the file.
            named = re.search(rf"{re.escape(self.root)}/(data/[^\s'\"]+\w)", str(error))
            manifest = named and self.manifest(named[1].removeprefix("data/").rsplit("/", 2)[0])
            if named and manifest and manifest.lost:
                raise self._unusable(named[1], missing=True) from error
            raise

    def commit(
        self,
        artifact: Artifact[F] | str,
        inputs: object,
        write: Callable[Concatenate[Path, P], F],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> Manifest[F]:
        """Make the artifact hold what `write(folder, *args)` puts in an empty folder, unless it already does.

        `inputs` is everything that the result depends on: the stage's version, its settings and the
        fingerprints of what it reads. The manifest is written last, so a crash changes nothing.
        """
        key, digest = _key(artifact), fingerprint(inputs)
        existing = self.manifest(artifact)
        if existing and existing.fingerprint == digest:
            return existing
        from interest_tasks import threads  # Slow to import, and not needed until there is work.

        while True:
            mark = self.read(ERASURE_MARK)
            # The nonce keeps two tasks with the same work out of each other's files.
            folder = f"data/{key}/{digest}-{int(time.time())}.{secrets.token_hex(4)}"
            with scratch.folder() as written:
                try:
                    with threads.within(self.settings.task_memory), self.explaining_losses():
                        facts = json.loads(to_json(write(written, *args, **kwargs)))
                    if self.read(ERASURE_MARK) != mark:
                        continue
                    files = self._store(written, folder)
                except Exception:
                    # An erasure replaces files while they are being read, and deletes half-written ones.
                    if self.read(ERASURE_MARK) == mark:
                        raise
            if self.read(ERASURE_MARK) == mark:
                break
            self.delete(folder)
        stored = asdict(Manifest(key, digest, folder, files, facts, time.time()))
        manifest = _parse(artifact, stored)
        self.write_json(f"manifests/{key}.json", stored)
        return manifest

    def record(self, artifact: Artifact[F] | str, inputs: object, facts: F) -> Manifest[F]:
        """Commit facts alone, with no files."""
        return self.commit(artifact, inputs, lambda _: facts)

    def remove(self, prefix: str) -> None:
        """Delete the commit with this key, and every commit in the folder of that name."""
        self.delete(f"manifests/{prefix}.json", f"manifests/{prefix}")
        self.delete(f"data/{prefix}")

    def collect_garbage(self, grace_seconds: float = 24 * 3600) -> int:
        """Delete files of crashed and replaced commits, once no running task can still be using them."""
        listed = {manifest.key: manifest for manifest in self.manifests()}
        paths = (path.removeprefix(f"{self.root}/") for path in self.fs.find(f"{self.root}/data"))
        deleted = 0
        for folder in {path.rpartition("/")[0] for path in paths}:
            key, _, name = folder.removeprefix("data/").rpartition("/")
            ours = re.fullmatch(r"[0-9a-f]{16}-(\d+)\.[0-9a-f]{8}", name)
            latest = listed.get(key)
            if not ours or (latest and latest.folder == folder):
                continue
            if time.time() - max(int(ours[1]), latest.written_at if latest else 0) >= grace_seconds:
                self.delete(folder)
                deleted += 1
        return deleted

    def local_path(self, manifest: Manifest, name: str) -> Path:
        """A committed file on this machine's disk, for memory mapping. Not for per-user files."""
        if self.is_local:
            return Path(self.url(manifest, name))
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "interest-tasks")
        target = cache / fingerprint(self.url(manifest, name))
        if not target.exists():
            cache.mkdir(parents=True, exist_ok=True, mode=0o700)
            for old in cache.iterdir():
                with suppress(FileNotFoundError):
                    if time.time() - old.stat().st_mtime > 14 * 24 * 3600:
                        old.unlink()
            draft = target.with_suffix(f".{secrets.token_hex(4)}")
            draft.touch(0o600)
            self.fs.get_file(f"{self.root}/{manifest.folder}/{name}", str(draft))
            draft.replace(target)
        return target

    def _read_manifest(self, artifact: Artifact[F] | str) -> Manifest[F] | None:
        return self.read_json(f"manifests/{_key(artifact)}.json", partial(_parse, artifact))

    def _parsed(self, path: str, data: bytes, parse: Callable[[Any], Any]) -> Any:
        try:
            return parse(json.loads(data))
        except (ValueError, TypeError, KeyError):
            raise self._unusable(path, missing=False) from None

    def _unusable(self, path: str, missing: bool) -> UserError:
        state = "missing" if missing else "damaged"
        return UserError(f"{self.location}/{path} is {state}. {damage.advice(path, missing=missing)}")

    def _checked(self, manifests: list[Manifest], folder: str) -> list[Manifest]:
        """Mark those that are lost. All their files are in `folder`, so one listing is enough."""
        if not any(manifest.files for manifest in manifests):
            return manifests
        present = set(self.fs.find(f"{self.root}/{folder}"))
        return [
            manifest
            if all(f"{self.root}/{manifest.folder}/{name}" in present for name in manifest.files)
            else replace(manifest, fingerprint=LOST)
            for manifest in manifests
        ]

    def _store(self, written: Path, folder: str) -> list[str]:
        names = sorted(path.name for path in written.iterdir())
        for name in names:
            self.put(f"{folder}/{name}", written / name)
        return names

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


def _key(artifact: Artifact | str) -> str:
    return artifact if isinstance(artifact, str) else artifact.key


def _parse(artifact: Artifact | str, stored: dict[str, Any]) -> Manifest:
    if isinstance(artifact, Artifact):
        stored = stored | {"facts": artifact.facts.model_validate(stored["facts"])}
    return Manifest(**stored)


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


def locate(location: str | Path) -> tuple[fsspec.AbstractFileSystem, str]:
    try:
        # Other machines write here too, so a cached listing would be a wrong one.
        fs, root = fsspec.core.url_to_fs(str(location), use_listings_cache=False)
    except (ImportError, ValueError) as error:
        raise UserError(f"Cannot open {location}: {error}") from None
    return fs, (os.path.normpath(root) if isinstance(fs, LocalFileSystem) else root).rstrip("/")
