"""Find a source's files, and tell whether one has changed without opening it."""

import glob
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import fsspec
from fsspec.implementations.local import LocalFileSystem
from fsspec.utils import glob_translate

from interest_tasks.errors import UserError
from interest_tasks.ingest import lake_tables
from interest_tasks.storage.artifacts import fingerprint
from interest_tasks.storage.folder import locate, workspace_connection

if TYPE_CHECKING:
    from interest_tasks.ingest.formats.table import Table

_DATE = re.compile(r"\{date(?::([^}]+))?\}")
_WILDCARD = re.compile(r"[*?]|\{date")
_DATE_IN_NAME = re.compile(r"(?<!\d)(20\d\d)[-/_]?(\d\d)[-/_]?(\d\d)(?!\d)")
_LITTER = re.compile(
    r"(^|/)([._]|~\$|readme[^/]*$|thumbs\.db$|desktop\.ini$)"
    r"|(\.(tmp|part|partial|crdownload|_copying_|crc|md5|sha1|sha256|md)|/)$",
    re.IGNORECASE,
)
_OF_A_WORKSPACE = r"/((audiences|current|data|exports|locks|manifests|privacy)/|format\.json$|[^/]*\.toml$)"
_VERSION_FIELDS = ("size", "mtime", "ETag", "etag", "generation", "LastModified", "last_modified", "created")
_HTTP_VERSION_FIELDS = ("ETag", "Last-Modified", "Content-MD5", "Digest")


@dataclass(frozen=True)
class SourceFile:
    fs: fsspec.AbstractFileSystem
    path: str
    name: str
    """What the workspace knows it by. Relative if its source's path is, so that both can move together."""
    stamp: str
    """Changes when the file does."""
    day: date | None = None
    """The date that `{date}` stands for in its path."""
    named_day: date | None = None
    """The day that the file is about, going by its name or by a folder inside its source."""

    def is_near(self, first: date, last: date) -> bool:
        """Whether it may have rows of these UTC days. A file cut at local midnight has some of the next one's."""
        return not self.day or (self.day + timedelta(1) >= first and self.day - timedelta(1) <= last)

    def stamp_now(self) -> str:
        """Comparable only with itself: some stores describe a file differently in a listing."""
        with _explained(self.name):
            return _stamp(self.fs.info(self.path))

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The file's bytes, which can be read in any order."""
        if not _is_web(self.path):
            with self.fs.open(self.path, "rb") as file:
                yield file
            return
        # Many web servers cannot send a part of a file. The copy has no name, so no crash leaves it behind.
        with tempfile.TemporaryFile() as copy:
            self.fs.get_file(self.path, copy)
            copy.seek(0)
            yield copy


@dataclass(frozen=True, kw_only=True)
class TablePart(SourceFile):
    """Some of a warehouse table's rows, at one moment. The parts listed together have each row once."""

    fs: None = None
    path: str = ""
    table: Callable[[], "Table"]
    rows: int
    days: tuple[date, date] = (date.min, date.max)
    """Its rows lie within these UTC days."""

    def is_near(self, first: date, last: date) -> bool:
        return self.days[0] <= last and first <= self.days[1]

    def stamp_now(self) -> str:
        return self.stamp


def absolute(pattern: str, base: str) -> str:
    """A relative pattern starts at `base`, whose own brackets and stars are no part of the glob."""
    if _is_relative(pattern):
        is_glob = "*" in pattern or "?" in pattern or _DATE.search(pattern)
        pattern = f"{glob.escape(base) if is_glob else base}/{pattern}"
    return pattern if "://" in pattern else os.path.normpath(pattern)


def delta_table(pattern: str, workspace: str, connection: str | None = None) -> SourceFile | None:
    """The Delta table's folder, if that is what a source's `path` is."""
    fs, path = _locate(pattern, workspace, connection)
    with _explained(pattern):
        if _is_web(path) or _WILDCARD.search(pattern) or not fs.exists(f"{path}/_delta_log"):
            return None
    return SourceFile(fs, path, pattern.rstrip("/"), "")


def _locate(pattern: str, workspace: str, connection: str | None) -> tuple[fsspec.AbstractFileSystem, str]:
    """A relative path is in the workspace's own store."""
    own = workspace_connection() if _is_relative(pattern) else None
    return locate(absolute(pattern, workspace), connection or own)


def find(pattern: str, workspace: str, connection: str | None = None) -> list[SourceFile]:
    """The files that a source's `path` matches, in name order, other than the workspace's own."""
    whole = absolute(pattern, workspace)
    if f"{whole}/".startswith(f"{workspace}/data/"):
        raise UserError(f"{whole} is in the workspace's own data folder. Move the logs out of it.")
    own = re.compile(re.escape(workspace) + _OF_A_WORKSPACE)
    fs, path = _locate(pattern, workspace, connection)
    with _explained(pattern):
        matches = _matches(fs, path)
    # A date in a folder that the pattern spells out, such as a release's, says nothing about the files.
    fixed = (path if path in matches else _WILDCARD.split(f"{path}/")[0]).rpartition("/")[0]
    found = []
    for match, (stamp, day) in sorted(matches.items()):
        url = match if isinstance(fs, LocalFileSystem) else fs.unstrip_protocol(match)
        if own.match(f"{whole}/") or not own.match(url):
            name = os.path.relpath(url, workspace) if _is_relative(pattern) else url
            found.append(SourceFile(fs, match, name, stamp, day, day or date_in(match.removeprefix(fixed))))
    return found


def _matches(fs: fsspec.AbstractFileSystem, path: str) -> dict[str, tuple[str, date | None]]:
    """The stamp and day of each file."""
    wildcard = _DATE.sub(lambda match: re.sub("(%.)+", "*", match[1] or "%Y-%m-%d"), path)
    wildcard = re.sub(r"(?<=[^/*])\*+|\*+(?=[^/*])", "*", wildcard)
    is_literal = not glob.has_magic(wildcard) or fs.exists(path)
    matches = _info(fs, path) if is_literal else fs.glob(wildcard, detail=True)
    found, listed = {}, []
    for match, info in matches.items():
        day = _day_of(path, match)
        if _DATE.search(path) and day is None:
            continue
        inside = fs.find(match, detail=True) if info["type"] == "directory" else {match: info}
        listed += [match, *inside]
        for name, details in inside.items():
            if name == path or is_data(name.removeprefix(path if is_literal else match.rpartition("/")[0])):
                found[name] = _listed_stamp(fs, name, details), day
    if not _is_web(path):
        lake_tables.refuse(fs, matches, listed)
    return found


def _info(fs: fsspec.AbstractFileSystem, path: str) -> dict[str, dict[str, Any]]:
    """The path, if it is there. `find` will not do for a single file: Azure's and HTTP's give no details."""
    try:
        info = fs.info(path)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    # A web server calls everything a file, and shows a folder as a page of links.
    return {
        path: info | {"type": "directory"} if info.get("mimetype") == "text/html" and fs.isdir(path) else info
    }


def _listed_stamp(fs: fsspec.AbstractFileSystem, path: str, listed: dict[str, Any]) -> str:
    info = fs.info(path) if listed.get("islink") or listed.get("size") is None else listed
    if _is_web(path) and info.keys().isdisjoint(_HTTP_VERSION_FIELDS):
        # The server does not say when the file changes, so it always may have.
        return fingerprint(time.time())
    return _stamp(info)


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise UserError(
            f"Access to {path} is denied. Check the keys, and the right to list and read there."
        ) from None


def nothing_found(name: str, pattern: str) -> UserError:
    return UserError(f"No file matches {pattern}. Correct the path of the {name} (sources.{name}.path).")


def is_called(name: str, given: str, workspace: str) -> bool:
    """Whether a user means this file by `given`: its name, its path from here, or the end of its path."""
    url = absolute(name, workspace)
    return given == name or url == absolute(given, str(Path.cwd())) or url.endswith(f"/{given}")


def is_data(relative: str) -> bool:
    """Not hidden, a marker such as `_SUCCESS`, a lock, a checksum, a README or an unfinished download."""
    return not _LITTER.search(relative)


def _is_web(path: str) -> bool:
    return path.startswith(("http://", "https://"))


def date_in(name: str) -> date | None:
    with suppress(ValueError, IndexError):
        return date(*map(int, _DATE_IN_NAME.findall(name)[-1]))
    return None


def _is_relative(pattern: str) -> bool:
    return "://" not in pattern and not pattern.startswith(("/", "~"))


def _stamp(info: dict[str, Any]) -> str:
    # A local file's "created" moves with chmod. Stores that have no "mtime" need it.
    fields = _VERSION_FIELDS[:2] if "mtime" in info else _VERSION_FIELDS
    return fingerprint(
        [*map(info.get, fields), *(info[name] for name in _HTTP_VERSION_FIELDS[1:] if name in info)]
    )


def _day_of(pattern: str, path: str) -> date | None:
    formats = [found or "%Y-%m-%d" for found in _DATE.findall(pattern)]
    if not formats:
        return None
    expression = glob_translate(_DATE.sub("\0", pattern))
    parts: dict[str, str] = {}
    for text in formats:
        digits = re.sub("%(.)", lambda match: r"(\d{4})" if match[1] == "Y" else r"(\d\d)", re.escape(text))
        expression = expression.replace("\0", digits, 1)
    if match := re.match(expression, path):
        parts = dict(zip(re.findall("%.", "".join(formats)), match.groups(), strict=True))
    if "%d" not in "".join(formats) or re.search("%[^YymdHMS]", "".join(formats)):
        raise UserError(
            f"The date in {pattern} must name a day, in digits. Write it like {{date:%Y%m%d}}, or use a *."
        )
    with suppress(ValueError):
        return datetime.strptime(" ".join(parts.values()), " ".join(parts)).date() if parts else None
    return None
