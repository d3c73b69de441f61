"""A group of users' events, lined up with their searches."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from interest_tasks.interests import parameters
from interest_tasks.interests.label import Label
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles.events import Opened
from interest_tasks.storage import database, scratch
from interest_tasks.storage.database import Connection


@dataclass(frozen=True)
class Browsing:
    """Users are numbered: first those who searched, and then the `others`."""

    others: pa.Array
    """The ids of the users who have events and no searches."""
    last_day: np.ndarray
    """For each user, that of their latest event as Arrow counts days, or 0."""
    evidence: ds.Fragment | None
    """An open file, as an item is close to a dozen labels and the rows would outweigh the events themselves."""

    @classmethod
    def none(cls, searchers: int) -> Self:
        return cls(pa.array([], pa.string()), np.zeros(searchers, np.int32), None)

    @classmethod
    def read(cls, con: Connection, plan: Plan, searchers: pa.Array, labels: list[Label]) -> Self:
        """From `item_days` and `item_verdicts`. In the paper's method events make a user active, and no more."""
        last = database.query(con, "interests/profiles/last_events").to_arrow_table()
        others = last["user_id"].filter(pc.invert(pc.is_in(last["user_id"], searchers))).combine_chunks()
        users = pa.concat_arrays([searchers, others])
        day = last["day"].cast(pa.int32()).take(pc.index_in(users, last["user_id"])).fill_null(0).to_numpy()
        ids = pa.array(
            [] if plan.settings.method == "paper" else [one.label_id for one in labels], pa.string()
        )
        for name, values in (("user", users), ("label", ids)):
            numbers = np.arange(len(values), dtype=np.int32)
            con.register(f"numbered_{name}s", pa.table({f"{name}_id": values, f"{name}_number": numbers}))
        with scratch.folder() as folder:
            database.write_parquet(
                con,
                folder / "evidence.parquet",
                "interests/profiles/event_evidence",
                today=plan.as_of,
                days=parameters.EVIDENCE_DAYS,
                half_life=parameters.HALF_LIFE_DAYS,
                cart_weight=parameters.CART_WEIGHT,
                busy=parameters.BUSY_ITEMS,
            )
            # The file loses its name with the folder, and goes when it is closed.
            evidence = ds.ParquetFileFormat().make_fragment(pa.OSFile(str(folder / "evidence.parquet")))
            evidence.ensure_complete_metadata()
        return cls(others, day, evidence)

    def opened(self, first: int = 0, count: int | None = None) -> Opened:
        """Of a run of users, numbered afresh, or else of everyone."""
        if self.evidence is None:
            return Opened(*np.zeros((len(Opened._fields), 0), int))
        number, end = ds.field("user_number"), len(self.last_day) if count is None else first + count
        rows = self.evidence.to_table(filter=(number >= first) & (number < end))
        user, *columns = (column.to_numpy() for column in rows.columns)
        return Opened(user - first, *columns)
