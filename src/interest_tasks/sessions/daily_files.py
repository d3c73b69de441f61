"""Split the rows of a batch of days into each day's files."""

from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa

from interest_tasks.sessions.artifacts import COLUMNS


def each_day(rows: pa.Table, name: str, folders: Mapping[date, Path]) -> Iterator[tuple[Path, pa.Table]]:
    """For each of these days, the path of its file with that name in `COLUMNS`, and its part of the rows.

    The rows are in order of `day`.
    """
    days, stored = rows["day"].to_numpy(), rows.select(COLUMNS[name])
    for day, folder in folders.items():
        start, end = np.searchsorted(days, np.datetime64(day) + np.arange(2))
        yield folder / f"{name}.parquet", stored[start:end]
