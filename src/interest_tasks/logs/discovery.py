"""Find a source's files, and tell whether one has changed without opening it."""

import glob
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem
from fsspec.utils import glob_translate

from interest_tasks.errors import UserError
from interest_tasks.workspace import fingerprint

_DATE = re.compile(r"\{date(?::([^}]+))?\}")
_DATE_IN_NAME = re.compile(r"(?<!\d)(20\d\d)[-/_]?(\d\d)[-/_]?(\d\d)(?!\d)")
_UNFINISHED = (".tmp", ".part", ".partial", ".crdownload", ".crc", "._COPYING_")
_VERSION_FIELDS = ("size", "mtime", "ETag", "etag", "generation", "LastModified", "last_modified", "created")


@dataclass(frozen=True)
class SourceFile:
    fs: fsspec.AbstractFileSystem
    path: str
    stamp: str
    """Changes when the file does."""
    day: date | None = None
    """The date that `{date}` stands for in its path."""

    @property
    def url(self) -> str:
        return self.path if isinstance(self.fs, LocalFileSystem) else self.fs.unstrip_protocol(self.path)

    @property
    def named_day(self) -> date | None:
        """The day that the file is probably about, going by its name."""
        with suppress(ValueError, IndexError):
            return self.day or date(*map(int, _DATE_IN_NAME.findall(self.path)[-1]))
        return None

    def stamp_now(self) -> str:
        """Comparable only with itself: some stores describe a file differently in a listing."""
        return _stamp(self.fs.info(self.path))


def find(pattern: str, base: str) -> list[SourceFile]:
    """The files that a source's `path` matches, in name order. A relative path starts at `base`."""
    if "://" not in pattern and not pattern.startswith(("/", "~")):
        pattern = f"{base}/{pattern}"
    if "://" not in pattern:
        pattern = os.path.normpath(pattern)
    try:
        fs, path = fsspec.core.url_to_fs(pattern, use_listings_cache=False)
    except (ImportError, ValueError) as error:
        raise UserError(f"Cannot open {pattern}: {error}") from None
    wildcard = _DATE.sub(lambda match: re.sub("(%.)+", "*", match[1] or "%Y-%m-%d"), path)
    wildcard = re.sub(r"(?<=[^/*])\*+|\*+(?=[^/*])", "*", wildcard)
    is_literal = not glob.has_magic(wildcard) or fs.exists(path)
    matches = fs.find(path, detail=True) if is_literal else fs.glob(wildcard, detail=True)
    found = []
    for match, info in matches.items():
        day = _day_of(path, match)
        if _DATE.search(path) and day is None:
            continue
        inside = fs.find(match, detail=True) if info["type"] == "directory" else {match: info}
        for name, details in inside.items():
            if name == path or _is_data(name.removeprefix(path if is_literal else match.rpartition("/")[0])):
                current = fs.info(name) if details.get("islink") else details
                found.append(SourceFile(fs, name, _stamp(current), day))
    return sorted({file.path: file for file in found}.values(), key=lambda file: file.path)


def nothing_found(name: str, pattern: str) -> UserError:
    return UserError(f"No file matches {pattern}. Correct the path of the {name} (sources.{name}.path).")


def is_called(url: str, given: str) -> bool:
    """Whether a user means this file by `given`: its URL, its path from here, or the end of either."""
    return url in (given, os.path.abspath(given)) or url.endswith(f"/{given}")  # noqa: PTH100


def _is_data(relative: str) -> bool:
    """Not hidden, a marker such as `_SUCCESS`, a spreadsheet's lock or an unfinished download."""
    hidden = any(part.startswith((".", "_", "~$")) for part in relative.split("/"))
    return not hidden and not relative.endswith((*_UNFINISHED, "/"))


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
    if "%d" not in "".join(formats):
        raise UserError(f"The date in {pattern} names no day. Write it like {{date:%Y%m%d}}, or use a *.")
    with suppress(ValueError):
        return datetime.strptime(" ".join(parts.values()), " ".join(parts)).date() if parts else None
    return None
