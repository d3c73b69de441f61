"""Where the top-level `dags/`, `plugins/` and `sql/` folders are, in a checkout and in a wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parent

# An editable install leaves stale copies of the folders in site-packages, so only `__file__` can be trusted.
ROOT = _PACKAGE if (_PACKAGE / "sql").is_dir() else _PACKAGE.parents[1]
