"""A publication's large files, each sorted by what is asked of it, so that an answer reads only its own rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow.compute as pc

from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.workspace import Workspace

if TYPE_CHECKING:
    from pyarrow.dataset import Dataset


@dataclass(frozen=True, eq=False)
class SortedFiles:
    ws: Workspace
    manifest: Manifest

    def read(self, name: str, columns: list[str], where: pc.Expression) -> list[np.ndarray]:
        """From every file of that name, in their order."""
        with self.ws.explaining_losses():
            return [column.to_numpy() for column in self._open(name).to_table(columns, filter=where).columns]

    @cached_property
    def _open(self) -> Callable[[str], "Dataset"]:
        """A dataset keeps its files' footers, which take longer to read than most answers' rows."""
        from pyarrow.dataset import dataset  # Slow to import.

        def open_files(name: str) -> "Dataset":
            paths = [f"{self.ws.root}/{x}" for x in self.manifest.paths if x.endswith(f"/{name}.parquet")]
            return dataset(paths, filesystem=None if self.ws.is_local else self.ws.fs)

        return cache(open_files)
