"""What the `dpmi` stage stored, opened for the stages that follow it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.interests.artifacts import DPMI
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.terms.similarity import Similarity
from interest_tasks.storage import database
from interest_tasks.storage.workspace import Workspace


@dataclass(frozen=True)
class Vocabulary:
    ws: Workspace
    plan: Plan

    @cached_property
    def table(self) -> pa.Table:
        """Term, spelling and users. A term's id is its row."""
        return database.read_parquet(
            self.ws, self.ws.require(DPMI.at(self.plan.corpus)), "vocabulary.parquet"
        )

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def terms(self) -> list[str]:
        return self.table["term"].to_pylist()

    @cached_property
    def spellings(self) -> list[str]:
        return self.table["spelling"].to_pylist()

    @cached_property
    def index(self) -> dict[str, int]:
        return {term: i for i, term in enumerate(self.terms)}

    def ids(self, terms: list[str]) -> np.ndarray:
        """Each term's id. An unknown term gets one of its own, past the vocabulary's end."""
        known = pc.index_in(pa.array(terms, pa.string()), self.table["term"]).fill_null(-1).to_numpy()
        return np.where(known >= 0, known, len(self) - 1 + np.cumsum(known < 0)).astype(np.int32)

    def pairs(self) -> pa.Table:
        """Memory-mapped, so that a machine's tasks share one copy."""
        path = self.ws.local_path(self.ws.require(DPMI.at(self.plan.corpus)), "dpmi.arrow")
        return pa.ipc.open_file(pa.memory_map(str(path))).read_all()

    def similarity(self) -> Similarity:
        pairs = self.pairs()
        offsets = np.searchsorted(pairs["rarer"].to_numpy(), np.arange(len(self) + 1, dtype=np.int32))
        unknown = np.float32(self.ws.require(DPMI.at(self.plan.corpus)).facts.unknown_dpmi)
        own = np.append(self.table["own_dpmi"].to_numpy(), unknown)
        return Similarity(offsets, pairs["commoner"].to_numpy(), pairs["dpmi"].to_numpy(), own)
