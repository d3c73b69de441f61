"""A place for caches when the account has no home that it can write to, as in many containers."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path


def ensure_writable() -> None:
    """numba, matplotlib and our own caches all follow XDG_CACHE_HOME, so that is what moves."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    if _can_make(usual):
        return
    # With no temporary folder either, the first step that needs one says so.
    with suppress(OSError):
        folder = _private_folder()
        os.environ["XDG_CACHE_HOME"] = str(folder)
        os.environ.setdefault("MPLCONFIGDIR", str(folder / "matplotlib"))


def _can_make(folder: Path) -> bool:
    """Whether we may write in the folder, or in the nearest one above it that exists."""
    if not folder.is_absolute():  # An account with no home at all leaves the `~` as it is.
        return False
    nearest = next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK))
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)


def _private_folder() -> Path:
    """numba runs what it finds in its cache, so a folder that someone else could fill will not do."""
    folder = Path(tempfile.gettempdir(), f"interest-tasks-cache-{os.getuid()}")
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    found = folder.lstat()
    if found.st_uid == os.getuid() and not found.st_mode & 0o077:
        return folder
    return Path(tempfile.mkdtemp(prefix=folder.name))
