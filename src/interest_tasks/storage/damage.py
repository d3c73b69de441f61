"""What to tell someone whose workspace has a missing or damaged file. It depends on what the file held."""

_RESTORE = "Restore it from a backup."
_REREAD = (
    "Restore it from a backup, or put its source file back and run `interest-tasks ingest`. "
    "To go on without those rows: interest-tasks ingest --drop SOURCE_FILE"
)
_REBUILT_BY = {
    "`interest-tasks ingest`": ("catalogs", "days", "robots", "sessions"),
    "`interest-tasks run`": ("activity", "corpora", "models", "plans", "profiles", "publications"),
    "`interest-tasks clicks train`": ("clicks",),
}


def advice(path: str, *, missing: bool) -> str:
    """`path` is relative to the workspace. What is not known to be rebuildable is taken not to be."""
    stage = path.removeprefix("manifests/").removeprefix("data/").partition("/")[0]
    for command, stages in _REBUILT_BY.items():
        if stage in stages:
            return f"{'Run' if missing else 'Delete it, and run'} {command} to make it again."
    if stage == "files":
        return (
            _REREAD
            if missing
            else f"{_RESTORE} If its source file is still there, delete it and ingest again."
        )
    if path in ("current/model.json", "current/publication.json", "current/history.json"):
        return f"{_RESTORE} Or delete it, and `interest-tasks run` makes a new version current."
    if path == "format.json":
        return "Delete it, and it is made again."
    return f"It cannot be made again from other files. {_RESTORE}"
