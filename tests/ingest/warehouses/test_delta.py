import json
import struct
import sys
import zlib
from datetime import UTC, date, datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from interest_tasks.errors import UserError
from interest_tasks.ingest import days, drops, ingest
from interest_tasks.ingest.artifacts import DAY, FILE
from interest_tasks.ingest.init import init
from interest_tasks.storage import database, suppression

START = datetime(2026, 3, 1, tzinfo=UTC)


def searches(*numbers, query="sofa"):
    """Three searches a day. Partition values with odd characters are escaped twice in the log."""
    return pa.table(
        {
            "user_id": [f"u{number}" for number in numbers],
            "ts": [START + timedelta(hours=8 * number) for number in numbers],
            "query": [f"{query} {number}" for number in numbers],
            "location": [f"São Paulo: {number // 3}0%/x" for number in numbers],
        }
    )


@pytest.fixture
def table(site):
    site.settings["sources"]["searches"] = {"path": "../table"}
    return site.root / "table"


def loaded(site):
    ingest.ingest(ws := site.ws)
    with database.connect(ws) as con:
        return rows_of(con.sql(days.select(ws, ws.manifests(DAY), "searches")).distinct().to_arrow_table())


def rows_of(*tables):
    return sorted(
        (row["user_id"], row["ts"].replace(tzinfo=None), row["query"], row.get("location"))
        for table in tables
        for row in table.to_pylist()
    )


@pytest.mark.parametrize("partitions", [None, ["location"]])
def test_the_days_equal_the_table_after_every_kind_of_change(site, table, partitions):
    def write(rows, mode):
        write_deltalake(table, rows, mode=mode, partition_by=partitions)

    def merge():
        merger = DeltaTable(table).merge(searches(3, 20, query="bed"), "s.user_id = t.user_id", "s", "t")
        merger.when_matched_update_all().when_not_matched_insert_all().execute()

    for change in (
        lambda: write(searches(*range(8)), "append"),
        lambda: write(searches(8, 9), "append"),
        lambda: DeltaTable(table).update({"ts": "ts + INTERVAL '2 days'"}, predicate="user_id = 'u4'"),
        lambda: DeltaTable(table).delete("ts < '2026-03-02T00:00:00Z'"),
        merge,
        lambda: DeltaTable(table).optimize.compact(),
        lambda: write(searches(30), "overwrite"),
        lambda: DeltaTable(table).restore(2),
        lambda: DeltaTable(table).delete(),
    ):
        change()
        assert loaded(site) == rows_of(pa.table(DeltaTable(table).scan().read_all()))


def test_an_unchanged_or_vacuumed_table_is_not_read_again(site, table):
    write_deltalake(table, searches(0, 1))
    DeltaTable(table).delete("user_id = 'u0'")
    before = loaded(site), site.ws.manifests()
    assert DeltaTable(table).vacuum(0, dry_run=False, enforce_retention_duration=False)
    assert (loaded(site), site.ws.manifests()) == before


def test_a_run_for_one_day_reads_only_its_files_and_those_that_replace_others(site, table):
    write_deltalake(table, searches(*range(12)), partition_by=["location"])
    assert ingest.arrived(site.ws, date(2026, 3, 2))
    assert not ingest.arrived(site.ws, date(2026, 3, 9))
    assert [list(one.facts.days) for one in site.ws.manifests(FILE)] == [["2026-03-02"]]
    DeltaTable(table).delete("user_id = 'u3'")
    ingest.ingest(site.ws, date(2026, 3, 4), date(2026, 3, 4))
    assert sorted(one.facts.rows for one in site.ws.manifests(FILE)) == [2, 3]


def test_a_rewrite_that_cannot_be_loaded_leaves_the_version_before(site, table):
    write_deltalake(table, searches(0, 1))
    loaded(site)
    write_deltalake(table, searches(0, 3, query="bed"), mode="overwrite")
    write_deltalake(table, searches(6), mode="append")
    max(table.glob("*.parquet"), key=lambda file: file.stat().st_mtime_ns).unlink()
    with pytest.raises(UserError, match="a file that its log lists has gone"):
        loaded(site)
    assert [(day.key, day.facts["searches"].rows) for day in site.ws.manifests(DAY)] == [
        ("days/2026-03-01", 2)
    ]


def test_times_that_are_numbers_are_placed_by_their_partition(site, table):
    times = [int(START.timestamp()) + 86_400 * day for day in (0, 4)]
    rows = {"user_id": ["a", "b"], "ts": times, "query": ["x", "y"], "dt": ["2026-03-01", "2026-03-05"]}
    write_deltalake(table, pa.table(rows), partition_by=["dt"])
    ingest.ingest(site.ws, date(2026, 3, 5), date(2026, 3, 5))
    assert [list(one.facts.days) for one in site.ws.manifests(FILE)] == [["2026-03-05"]]


def test_a_table_takes_the_place_of_the_files_whose_rows_it_has(site, table):
    site.searches("u0,2026-03-01 00:00:00,old", "u1,2026-03-01 08:00:00,old", path="../searches")
    loaded(site.searches("early,2026-02-28 00:00:00,old", file="b.csv"))
    write_deltalake(table, searches(0, 1))
    site.settings["sources"]["searches"] = {"path": "../table"}
    assert [row[2] for row in loaded(site)] == ["old", "sofa 0", "sofa 1"]


def test_a_dropped_day_stays_out_when_its_files_are_compacted(site, table):
    write_deltalake(table, searches(0, 3))
    write_deltalake(table, searches(4), mode="append")
    loaded(site)
    drops.drop(site.ws, "2026-03-02")
    DeltaTable(table).optimize.compact()
    assert loaded(site) == rows_of(searches(0))


def test_a_changed_setting_reads_the_same_files_again(site, table):
    write_deltalake(table, searches(0))
    loaded(site)
    site.settings["sources"]["searches"]["columns"] = {"query": "location"}
    assert [row[2] for row in loaded(site)] == searches(0)["location"].to_pylist()


def test_an_appended_bad_row_is_rejected_alone(site, table):
    write_deltalake(table, searches(0))
    write_deltalake(table, searches(1).set_column(0, "user_id", [[""]]), mode="append")
    assert site.load().rejects() == [(1, "no user id")]


def test_a_rewrite_brings_back_neither_a_suppressed_user_nor_an_expired_day(site, table):
    site.settings["privacy"] = {"retention_days": 2}
    write_deltalake(table, searches(*range(12)))
    loaded(site)
    suppression.add(site.ws, ["u7"])
    DeltaTable(table).delete("user_id = 'u8'")
    assert loaded(site) == rows_of(searches(6, 9, 10, 11))
    assert min(path.stem for path in site.root.rglob("2026-*.parquet")) == "2026-03-03"


def test_a_catalog_is_the_whole_table_and_no_more(site, table):
    site.searches("u,2026-03-01 10:00:00,sofa").settings["sources"] = {
        "searches": {"path": "../searches"},
        "ads": {"path": "../table"},
    }
    write_deltalake(table, pa.table({"ad_id": ["a", "b"], "keywords": ["sofa", "bed"]}))
    write_deltalake(table, pa.table({"ad_id": ["a"], "keywords": ["couch"]}), mode="append")
    ads = "SELECT ad_id, keywords FROM ads ORDER BY ad_id"
    assert site.load().rows(ads) == [("a", "couch, sofa"), ("b", "bed")]
    DeltaTable(table).delete("ad_id = 'a'")
    assert site.load().rows(ads) == [("b", "bed")]
    DeltaTable(table).delete()
    assert site.load().rows(ads) == []
    assert len(site.ws.manifests(FILE.at("ads"))) == 1


def by_hand(table, rows, features, fields, configuration=None, add=None, **writing):
    """A table of one file, with features that deltalake does not write."""
    (table / "_delta_log").mkdir(parents=True)
    pq.write_table(rows, table / "a.parquet", **writing)
    protocol = {"minReaderVersion": 3, "minWriterVersion": 7}
    metadata = {"id": "t", "format": {"provider": "parquet", "options": {}}, "partitionColumns": []}
    file = {"path": "a.parquet", "size": (table / "a.parquet").stat().st_size, "modificationTime": 0}
    file |= {"partitionValues": {}, "dataChange": True, "stats": json.dumps({"numRecords": len(rows)})}
    schema = json.dumps({"type": "struct", "fields": fields})
    actions = [
        {"protocol": protocol | {"readerFeatures": features, "writerFeatures": features}},
        {"metaData": metadata | {"schemaString": schema, "configuration": configuration or {}}},
        {"add": file | (add or {})},
    ]
    (table / f"_delta_log/{0:020}.json").write_text("\n".join(map(json.dumps, actions)))


FIELDS = [
    {"name": name, "type": "timestamp" if name == "ts" else "string", "nullable": True, "metadata": {}}
    for name in searches(0).column_names
]


def test_rows_that_a_deletion_vector_removes_stay_out(site, table):
    # A magic number, then a 64-bit Roaring bitmap whose one container holds the one row number 1.
    bitmap = struct.pack("<IQIIIHHIH", 1681511377, 1, 0, 12346, 1, 0, 0, 16, 1)
    file = table / "deleted.bin"
    vector = {"storageType": "p", "pathOrInlineDv": file.as_uri(), "offset": 1, "cardinality": 1}
    add = {"deletionVector": vector | {"sizeInBytes": len(bitmap)}}
    by_hand(table, searches(0, 1, 2), ["deletionVectors"], FIELDS, add=add)
    file.write_bytes(struct.pack(">BI", 1, len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap)))
    assert loaded(site) == rows_of(searches(0, 2))
    assert [one.facts.file for one in site.ws.manifests(FILE)] == ["../table/a.parquet"]
    [entry] = [json.loads(line) for line in next(table.glob("_delta_log/*")).read_text().splitlines()[-1:]]
    undone = [{"remove": entry["add"]}, {"add": entry["add"] | {"deletionVector": None}}]
    (table / f"_delta_log/{1:020}.json").write_text("\n".join(map(json.dumps, undone)))
    assert loaded(site) == rows_of(searches(0, 1, 2))


def test_mapped_columns_are_read_by_their_present_names(site, table):
    stored = ["query", "ts", "user_id", "col-4"]
    fields = [
        field | {"metadata": {"delta.columnMapping.id": id, "delta.columnMapping.physicalName": name}}
        for id, (field, name) in enumerate(zip(FIELDS, stored, strict=True), 1)
    ]
    rows = searches(0, 1).rename_columns(stored)
    by_hand(table, rows, ["columnMapping"], fields, {"delta.columnMapping.mode": "name"})
    assert loaded(site) == rows_of(searches(0, 1))


def test_sparks_timestamps_are_utc_whatever_the_sources_zone(site, table):
    site.settings["sources"]["searches"]["timezone"] = "Asia/Tokyo"
    by_hand(table, searches(0, 1), [], FIELDS, use_deprecated_int96_timestamps=True, store_schema=False)
    assert loaded(site) == rows_of(searches(0, 1))


def test_an_unknown_feature_is_refused(site, table):
    by_hand(table, searches(0), ["fromTheFuture"], FIELDS)
    with pytest.raises(UserError, match=r"Delta table.*fromTheFuture"):
        loaded(site)


def test_init_reads_a_table_with_nested_and_added_columns(site, table):
    rows = searches(0).drop_columns("query").append_column("context", [[{"query": "lamp"}]])
    write_deltalake(table, rows.drop_columns("location"))
    write_deltalake(table, rows, mode="append", schema_mode="merge")
    _, [preview] = init(site.root / "new", {"searches": str(table)})
    assert (preview.files, preview.rows[0]["query"]) == (None, "lamp")
    assert site.load().column("SELECT location FROM searches ORDER BY 1") == [
        rows["location"][0].as_py(),
        None,
    ]


def test_a_tables_folder_may_have_any_name(site, table):
    write_deltalake(table, searches(0))
    site.settings["sources"]["searches"]["path"] = str(table.rename(site.root / "my café's #1 50%"))
    assert loaded(site) == rows_of(searches(0))


def test_a_missing_extra_is_named(site, table, monkeypatch):
    write_deltalake(table, searches(0))
    monkeypatch.setitem(sys.modules, "deltalake", None)
    with pytest.raises(UserError, match=r"interest-tasks\[delta\]"):
        loaded(site)


def test_a_move_from_files_keeps_their_rows_once_until_they_are_dropped(site):
    rows = searches(0, 1, 2, 3, 4)
    (site.root / "files").mkdir()
    pq.write_table(rows[:4], site.root / "files/old.parquet")
    site.settings["sources"]["searches"] = {"path": "../files"}
    loaded(site)
    write_deltalake(site.root / "table", rows[2:])
    site.settings["sources"]["searches"] = {"path": "../table"}
    assert site.load().queries() == rows["query"].to_pylist()
    drops.drop(site.ws, "old.parquet")
    assert site.load().queries() == rows[2:]["query"].to_pylist()
