"""Search logs in, named and evaluated ad audiences out. docs/audiences.md describes these exports."""

from importlib import import_module
from typing import TYPE_CHECKING

from interest_tasks import caches

if TYPE_CHECKING:
    from interest_tasks.api import *  # noqa: F403

caches.ensure_writable()  # Before any module loads numba or matplotlib.


def __getattr__(name: str) -> object:
    # Airflow and `--help` import this package too, and must not wait for DuckDB and NumPy.
    if name in __all__:
        return getattr(import_module("interest_tasks.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


__all__ = [  # noqa: F405
    "Change",
    "UserError",
    "Workspace",
    "click_probability",
    "curate",
    "delete_saved",
    "estimate",
    "explain",
    "export_saved",
    "label_details",
    "labels",
    "lookalike",
    "members",
    "preview",
    "rank_ads",
    "read_saved",
    "rename_saved",
    "save",
    "saved_audiences",
    "segments",
    "send_to",
    "sql",
]
