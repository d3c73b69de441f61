"""What the features read, as `count_ads` commits it: the ads, everyone's counts, and people's timelines."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks import ragged
from interest_tasks.clicks.ads import records
from interest_tasks.clicks.ads.counts import COUNT
from interest_tasks.clicks.ads.features import features
from interest_tasks.clicks.ads.records import IMPRESSION, QUERY, SPELLING, Pages, Timeline
from interest_tasks.clicks.artifacts import AD_COUNTS, LATEST_AD_COUNTS, AdCounts
from interest_tasks.storage import database
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.workspace import Workspace

COUNTS_FILE = "counts.bin"
_FLAGS = [name for name in IMPRESSION.names or () if IMPRESSION[name] == np.bool_]


@dataclass(frozen=True)
class Catalog:
    rows: dict[str, int]
    ads: np.ndarray
    names: np.ndarray
    language: str

    @classmethod
    def of(cls, table: pa.Table, language: str) -> Self:
        """From the rows of catalog.sql."""
        columns = table.to_pydict()
        rows = {ad_id: row for row, ad_id in enumerate(columns["ad_id"])}
        return cls(rows, *records.encode_ads(zip(*columns.values(), strict=True), language), language)

    def describe(self, ad_ids: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each one's AD and name. An ad that is not listed has only its id."""
        rows = np.array([self.rows.get(ad_id, -1) for ad_id in ad_ids], int)
        ads, names, listed = np.empty(len(rows), records.AD), np.empty(len(rows), SPELLING), rows >= 0
        if listed.all():
            return self.ads.take(rows), self.names.take(rows)
        ads[listed], names[listed] = self.ads.take(rows[listed]), self.names.take(rows[listed])
        unlisted = [(ad_ids[at], None, None, None) for at in np.flatnonzero(~listed).tolist()]
        ads[~listed], names[~listed] = records.encode_ads(unlisted, self.language)
        return ads, names


@dataclass(frozen=True)
class Shard:
    """Some people's rows of timeline.sql, beside the same as records."""

    table: pa.Table
    timeline: Timeline
    firsts: np.ndarray
    ad_rows: np.ndarray
    ads: np.ndarray
    names: np.ndarray

    @classmethod
    def of(cls, table: pa.Table, catalog: Catalog) -> Self:
        """`table` has been through `encoded`."""
        shown = pc.list_flatten(table["ads"]).combine_chunks()
        coded = shown.field("ad_id").dictionary_encode()
        ads, names = catalog.describe(coded.dictionary.to_pylist())
        ad_rows = coded.indices.to_numpy().astype(np.int64)
        flags = {name: shown.field(name).to_numpy(zero_copy_only=False) for name in _FLAGS}
        timeline = Timeline(
            table["ts"].to_numpy().astype(np.int64),
            _records(table["query"], QUERY),
            ragged.offsets_of(pc.list_value_length(table["ads"]).to_numpy()),
            records.impressions_of(ads, ad_rows, shown.field("position").fill_null(-1).to_numpy(), **flags),
        )
        people = ragged.runs(table["user_id"].combine_chunks().dictionary_encode().indices.to_numpy())
        return cls(table, timeline, people[ragged.owners(people)], ad_rows, ads, names)

    def pages(self, searches: np.ndarray) -> Pages:
        _, impressions = ragged.take(self.timeline.offsets, searches)
        return Pages(
            searches,
            self.firsts[searches],
            self.table["page"].fill_null(0).to_numpy()[searches].astype(np.int64),
            _records(self.table["spelling"].take(searches), SPELLING),
            self.ad_rows[impressions],
            self.ads,
            self.names,
        )

    def with_ads(self, chosen: np.ndarray) -> np.ndarray:
        """The chosen searches that showed an ad."""
        return np.flatnonzero(chosen & (np.diff(self.timeline.offsets) > 0))


@dataclass(frozen=True)
class Store:
    ws: Workspace
    manifest: Manifest[AdCounts]
    catalog: Catalog
    counts: np.ndarray
    """Mapped from disk, so memory need not hold them."""
    usual: np.ndarray

    @classmethod
    def open(cls, ws: Workspace, manifest: Manifest[AdCounts]) -> Self:
        facts = manifest.facts
        catalog = Catalog.of(database.read_parquet(ws, manifest, "ads.parquet"), facts.language)
        with ws.explaining_losses():
            path = ws.local_path(manifest, COUNTS_FILE)
            counts = (
                np.asarray(np.memmap(path, COUNT, "r")) if path.stat().st_size else np.frombuffer(b"", COUNT)
            )
        return cls(ws, manifest, catalog, counts, np.array(facts.slot_rates))

    def table(self, shard: int) -> pa.Table:
        return database.read_parquet(self.ws, self.manifest, timeline_file(shard))

    def shard(self, shard: int) -> Shard:
        return Shard.of(self.table(shard), self.catalog)

    def features(self, timeline: Timeline, pages: Pages) -> np.ndarray:
        return features(timeline, pages, self.counts, self.usual)


def latest_counts(ws: Workspace, plan_name: str) -> Manifest[AdCounts]:
    """Those of the last `clicks predict`, or else those of training."""
    return ws.manifest(LATEST_AD_COUNTS.at(plan_name)) or ws.require(AD_COUNTS.at(plan_name))


def timeline_file(shard: int) -> str:
    return f"timeline-{shard}.parquet"


def encoded(table: pa.Table, language: str) -> pa.Table:
    """Rows of timeline.sql, with the bytes of each query's two records in place of its text."""
    coded = table["query"].combine_chunks().dictionary_encode()
    table = table.drop_columns("query")
    for name, values in zip(
        ("query", "spelling"), records.encode_queries(coded.dictionary.to_pylist(), language), strict=True
    ):
        column = pa.Array.from_buffers(
            pa.binary(values.itemsize), len(values), [None, pa.py_buffer(values.tobytes())]
        )
        table = table.append_column(name, column.take(coded.indices))
    return table


def _records(column: pa.ChunkedArray, dtype: np.dtype) -> np.ndarray:
    values = column.combine_chunks()
    return np.frombuffer(
        bytearray(values.buffers()[1] or b""), dtype, len(values), values.offset * dtype.itemsize
    )
