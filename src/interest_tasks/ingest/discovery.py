"""Find a source's files, and tell whether one has changed without opening it."""

import glob
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem
from fsspec.utils import glob_translate

from interest_tasks.errors import UserError
from interest_tasks.storage.workspace import fingerprint, locate

_DATE = re.compile(r"\{date(?::([^}]+))?\}")
_DATE_IN_NAME = re.compile(r"(?<!\d)(20\d\d)[-/_]?(\d\d)[-/_]?(\d\d)(?!\d)")
_LITTER = re.compile(
    r"(^|/)([._]|~\$|readme[^/]*$|thumbs\.db$|desktop\.ini$)"
    r"|(\.(tmp|part|partial|crdownload|_copying_|crc|md5|sha1|sha256|md)|/)$",
    re.IGNORECASE,
)
_OF_A_WORKSPACE = r"/((audiences|current|data|exports|locks|manifests|privacy)/|format\.json$|[^/]*\.toml$)"
_VERSION_FIELDS = ("size", "mtime", "ETag", "etag", "generation", "LastModified", "last_modified", "created")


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

    @property
    def named_day(self) -> date | None:
        """The day that the file is probably about, going by its name."""
        with suppress(ValueError, IndexError):
            return self.day or date(*map(int, _DATE_IN_NAME.findall(self.path)[-1]))
        return None

    def stamp_now(self) -> str:
        """Comparable only with itself: some stores describe a file differently in a listing."""
        return _stamp(self.fs.info(self.path))


def absolute(pattern: str, base: str) -> str:
    """A relative pattern starts at `base`, whose own brackets and stars are no part of the glob."""
    if _is_relative(pattern):
        is_glob = "*" in pattern or "?" in pattern or _DATE.search(pattern)
        pattern = f"{glob.escape(base) if is_glob else base}/{pattern}"
    return pattern if "://" in pattern else os.path.normpath(pattern)


def find(pattern: str, workspace: str) -> list[SourceFile]:
    """The files that a source's `path` matches, in name order, other than the workspace's own."""
    whole = absolute(pattern, workspace)
    if f"{whole}/".startswith(f"{workspace}/data/"):
        raise UserError(f"{whole} is in the workspace's own data folder. Move the logs out of it.")
    own = re.compile(re.escape(workspace) + _OF_A_WORKSPACE)
    fs, path = locate(whole)
    found = []
    for match, (stamp, day) in sorted(_matches(fs, path).items()):
        url = match if isinstance(fs, LocalFileSystem) else fs.unstrip_protocol(match)
        if own.match(f"{whole}/") or not own.match(url):
            name = os.path.relpath(url, workspace) if _is_relative(pattern) else url
            found.append(SourceFile(fs, match, name, stamp, day))
    return found


def _matches(fs: fsspec.AbstractFileSystem, path: str) -> dict[str, tuple[str, date | None]]:
    """The stamp and day of each file."""
    wildcard = _DATE.sub(lambda match: re.sub("(%.)+", "*", match[1] or "%Y-%m-%d"), path)
    wildcard = re.sub(r"(?<=[^/*])\*+|\*+(?=[^/*])", "*", wildcard)
    is_literal = not glob.has_magic(wildcard) or fs.exists(path)
    matches = fs.find(path, detail=True) if is_literal else fs.glob(wildcard, detail=True)
    found = {}
    for match, info in matches.items():
        day = _day_of(path, match)
        if _DATE.search(path) and day is None:
            continue
        inside = fs.find(match, detail=True) if info["type"] == "directory" else {match: info}
        for name, details in inside.items():
            if name == path or is_data(name.removeprefix(path if is_literal else match.rpartition("/")[0])):
                current = fs.info(name) if details.get("islink") else details
                found[name] = _stamp(current), day
    return found


def nothing_found(name: str, pattern: str) -> UserError:
    return UserError(f"No file matches {pattern}. Correct the path of the {name} (sources.{name}.path).")


def is_called(name: str, given: str, workspace: str) -> bool:
    """Whether a user means this file by `given`: its name, its path from here, or the end of its path."""
    url = absolute(name, workspace)
    return given == name or url == absolute(given, str(Path.cwd())) or url.endswith(f"/{given}")


def is_data(relative: str) -> bool:
    """Not hidden, a marker such as `_SUCCESS`, a lock, a checksum, a README or an unfinished download."""
    return not _LITTER.search(relative)


def _is_relative(pattern: str) -> bool:
    return "://" not in pattern and not pattern.startswith(("/", "~"))


def _stamp(info: dict[str, Any]) -> str:
    # A local file's "created" moves with chmod. Stores that have no "mtime" need it.
    fields = _VERSION_FIELDS[:2] if "mtime" in info else _VERSION_FIELDS
    return fingerprint([info.get(name) for name in fields])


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
