"""A workspace: a folder with settings, and the one function that commits results to it.

interest-tasks.toml, labels.toml    what people edit
format.json                         the format version
manifests/<key>.json                what a stage last committed under <key>
data/<key>/<fingerprint>-<random>/  that commit's files; readers open only what a manifest lists or borrows
"""

import json
import os
import posixpath
import re
import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from interest_tasks import settings
from interest_tasks.errors import UserError
from interest_tasks.storage import damage, scratch
from interest_tasks.storage.artifacts import ANY, LOST, Artifact, F, Manifest, Wanted, fingerprint, to_json
from interest_tasks.storage.folder import Folder, locate, workspace_connection

FORMAT = 2
ERASURE_MARK = "privacy/erasure-mark"
"""Changed by every erasure. A commit that sees it change may have read forgotten rows, and starts again."""
MARK_TRUSTED_SECONDS = 1.0
"""On an object store, a server goes by its last reading of the mark for this long, and an erasure outlasts that."""

P = ParamSpec("P")
K = TypeVar("K")


@dataclass(frozen=True)
class Workspace(Folder):
    settings: settings.Settings

    @classmethod
    def create(cls, location: str | Path, settings_text: str = "") -> Self:
        ws = cls(*locate(location, workspace_connection()), settings.load(settings_text))
        if ws.read(settings.FILE) is not None:
            raise UserError(f"{ws.location} is already a workspace. Edit its {settings.FILE} instead.")
        ws.write_json("format.json", {"format": FORMAT})
        ws.write(settings.FILE, settings_text.encode())
        return ws

    @classmethod
    def open(cls, location: str | Path, overrides: Iterable[str] = ()) -> Self:
        fs, root = locate(location, workspace_connection())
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

    def url(self, manifest: Manifest, name: str) -> str:
        """Where DuckDB or fsspec finds a committed file."""
        return f"{self.location}/{manifest.folder}/{name}"

    def read_json(self, path: str, parse: Callable[[Any], Any] = lambda stored: stored) -> Any:
        """What `parse` makes of a JSON file, or None if there is none. A commit's file must be there."""
        data = self.read(path)
        if data is None and path.startswith("data/"):
            raise self._unusable(path, missing=True)
        return None if data is None else self._parsed(path, data, parse)

    def write_json(self, path: str, value: object) -> None:
        self.write(path, to_json(value).encode())

    def manifest(self, artifact: Artifact[F]) -> Manifest[F] | None:
        return self.manifests_at({0: artifact}).get(0)

    def manifests_at(self, artifacts: Mapping[K, Artifact[F]]) -> dict[K, Manifest[F]]:
        """The manifests of those that have one."""
        paths = [f"manifests/{artifact.key}.json" for artifact in artifacts.values()]
        found = {
            name: self._parsed(path, text, partial(_parse, artifacts[name]))
            for name, path, text in zip(artifacts, paths, self.read_all(paths), strict=True)
            if text is not None
        }
        return dict(zip(found, self._checked(list(found.values())), strict=True))

    def require(self, artifact: Artifact[F]) -> Manifest[F]:
        """The manifest of a stage that must already have run. Its files are not looked for."""
        found = self.read_json(f"manifests/{artifact.key}.json", partial(_parse, artifact))
        if found is None:
            raise UserError(
                f"{artifact.key} is not in the workspace: it never ran, or was pruned. Start a new run."
            )
        return found

    def manifests(self, artifact: Artifact[F] | str = "") -> list[Manifest[F]]:
        """Every manifest that fits the artifact's blanks, in key order. Given a folder, all in it, untyped."""
        prefix = artifact if isinstance(artifact, str) else artifact.folder
        parse = partial(_parse, ANY if isinstance(artifact, str) else artifact)
        paths = [path for path in self.paths(f"manifests/{prefix}") if path.endswith(".json")]
        if isinstance(artifact, Artifact):
            paths = [
                path for path in paths if artifact.blanks(path[len("manifests/") : -len(".json")]) is not None
            ]
        texts = zip(paths, self.read_all(paths), strict=True)
        found = (self._parsed(path, text, parse) for path, text in texts if text is not None)
        return self._checked(sorted(found, key=lambda manifest: manifest.key))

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
            manifest = named and self.manifest(ANY.at(named[1].removeprefix("data/").rsplit("/", 2)[0]))
            if named and manifest and manifest.lost:
                raise self._unusable(named[1], missing=True) from error
            raise

    def commit(
        self,
        artifact: Artifact[F],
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
        wanted = {artifact.key: Wanted(artifact, inputs)}

        def write_one(folders: dict[str, Path]) -> dict[str, F]:
            return {artifact.key: write(folders[artifact.key], *args, **kwargs)}

        return self.commit_each(wanted, write_one)[artifact.key]

    def commit_each(
        self, wanted: Mapping[K, Wanted[F]], write: Callable[[dict[K, Path]], Mapping[K, F]]
    ) -> dict[K, Manifest[F]]:
        """`commit`, for results that are cheaper to make together. `write` gets a folder for each stale one."""
        digests = {name: fingerprint(one.inputs) for name, one in wanted.items()}
        stored = self.manifests_at({name: one.artifact for name, one in wanted.items()})
        done = {name: found for name, found in stored.items() if found.fingerprint == digests[name]}
        stale = [name for name in wanted if name not in done]
        if not stale:
            return done
        from interest_tasks import threads  # Slow to import, and not needed until there is work.

        while True:
            mark = self.read(ERASURE_MARK)
            # The random ending keeps two tasks with the same work out of each other's files.
            ending = f"{int(time.time())}.{secrets.token_hex(4)}"
            folders = {name: f"data/{wanted[name].artifact.key}/{digests[name]}-{ending}" for name in stale}
            with scratch.folder() as parent:
                written = {name: parent / str(number) for number, name in enumerate(stale)}
                try:
                    for folder in written.values():
                        folder.mkdir()
                    with threads.within(self.settings.task_memory), self.explaining_losses():
                        results = write(written)
                    if self.read(ERASURE_MARK) != mark:
                        continue
                    files = {name: self._store(written[name], folders[name]) for name in stale}
                except Exception:
                    # An erasure replaces files while they are being read, and deletes half-written ones.
                    if self.read(ERASURE_MARK) == mark:
                        raise
            if self.read(ERASURE_MARK) == mark:
                break
            self.delete(*folders.values())
        for name in stale:
            artifact, borrowed = wanted[name].artifact, list(wanted[name].borrowed)
            facts = json.loads(to_json(results[name]))
            made = Manifest(
                artifact.key, digests[name], folders[name], files[name], facts, time.time(), borrowed
            )
            done[name] = _parse(artifact, vars(made))
            self.amend(done[name])
        return done

    def record(self, artifact: Artifact[F], inputs: object, facts: F) -> Manifest[F]:
        """Commit facts alone, with no files."""
        return self.commit(artifact, inputs, lambda _: facts)

    def amend(self, manifest: Manifest) -> None:
        """Write a manifest over the one with its key."""
        self.write_json(f"manifests/{manifest.key}.json", vars(manifest))

    def remove(self, prefix: str) -> None:
        """Delete the commit with this key, and every commit in the folder of that name."""
        self.delete(f"manifests/{prefix}.json", f"manifests/{prefix}")
        self.delete(f"data/{prefix}")

    def collect_garbage(self, grace_seconds: float = 24 * 3600) -> int:
        """Delete files of crashed and replaced commits, once no running task can still be using them."""
        listed = {manifest.key: manifest for manifest in self.manifests()}
        borrowed = {path for manifest in listed.values() for path in manifest.borrowed}
        spare: dict[str, list[str]] = defaultdict(list)
        for path in set(self.paths("data")) - borrowed:
            spare[posixpath.dirname(path)].append(path)
        lenders, deleted = set(map(posixpath.dirname, borrowed)), 0
        for folder, paths in spare.items():
            key, _, name = folder.removeprefix("data/").rpartition("/")
            ours = re.fullmatch(r"[0-9a-f]{16}-(\d+)\.[0-9a-f]{8}", name)
            latest = listed.get(key)
            if not ours or (latest and latest.folder == folder):
                continue
            if time.time() - max(int(ours[1]), latest.written_at if latest else 0) >= grace_seconds:
                self.delete(*(paths if folder in lenders else [folder]))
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

    def _parsed(self, path: str, data: bytes, parse: Callable[[Any], Any]) -> Any:
        try:
            return parse(json.loads(data))
        except (ValueError, TypeError, KeyError):
            raise self._unusable(path, missing=False) from None

    def _unusable(self, path: str, missing: bool) -> UserError:
        state = "missing" if missing else "damaged"
        return UserError(f"{self.location}/{path} is {state}. {damage.advice(path, missing=missing)}")

    def _checked(self, manifests: list[Manifest]) -> list[Manifest]:
        """Mark those that are lost."""
        own = [f"{manifest.folder}/{name}" for manifest in manifests for name in manifest.files]
        present = self.present(own) | self.present([path for one in manifests for path in one.borrowed])
        return [one if present.issuperset(one.paths) else replace(one, fingerprint=LOST) for one in manifests]

    def _store(self, written: Path, folder: str) -> list[str]:
        names = sorted(path.name for path in written.iterdir())
        for name in names:
            self.put(f"{folder}/{name}", written / name)
        return names


def _parse(artifact: Artifact, stored: dict[str, Any]) -> Manifest:
    return Manifest(**stored | {"facts": artifact.validator.validate_python(stored["facts"])})
