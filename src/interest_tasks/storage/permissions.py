"""Who may open the local files and folders that we make: their owner, and never every account.

A folder is *shared* if it singles out its group, by the setgid bit or by giving the group rights that others
lack: modes 750, 770, 775 and 2755 do, and 755 and 777 do not. What is made in a shared folder belongs to
that group, with the folder's rights less the umask.
"""

import os
import stat
from contextlib import suppress
from pathlib import Path


def make_folders(path: Path) -> None:
    """Make a folder and its missing parents. Folders that are already there stay as they are."""
    if path.is_dir():
        return
    make_folders(path.parent)
    with suppress(FileExistsError):
        path.mkdir(_allowed(path.parent.stat()))
        restrict(path, path.parent)


def make_file(path: Path) -> None:
    """Make an empty file, which others cannot open even for a moment."""
    path.touch(_allowed(path.parent.stat()) & 0o666, exist_ok=False)
    restrict(path, path.parent)


def restrict(path: Path, folder: Path) -> None:
    """Give a file or folder no more rights than it may have in `folder`."""
    own, parent = path.stat(), folder.stat()
    allowed = _allowed(parent)
    if allowed & stat.S_IRWXG and own.st_gid != parent.st_gid:
        try:
            os.chown(path, -1, parent.st_gid)
        except OSError:  # This account is not in the folder's group, and its own group was not invited.
            allowed = stat.S_IRWXU
    if extra := own.st_mode & 0o777 & ~allowed:
        # Only the owner may change a mode, and some mounts, such as Windows shares, have none to change.
        with suppress(PermissionError):
            path.chmod(stat.S_IMODE(own.st_mode) & ~extra)


def _allowed(folder: os.stat_result) -> int:
    group, others = folder.st_mode & stat.S_IRWXG, folder.st_mode & stat.S_IRWXO
    shared = folder.st_mode & stat.S_ISGID or group >> 3 != others
    return stat.S_IRWXU | (group if shared else 0)
