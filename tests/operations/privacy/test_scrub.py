"""Erasure on hand-made commits, where each race can be staged exactly."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from interest_tasks.errors import UserError
from interest_tasks.operations.privacy import scrub
from interest_tasks.operations.privacy.erasure import Erased, erase
from interest_tasks.storage.artifacts import ANY
from interest_tasks.storage.workspace import Workspace

ROWS = pa.table({"user_id": ["ann", "bob", "ann", "cy"], "query": ["hers", "his", "hers too", "theirs"]})


@pytest.fixture
def ws(tmp_path):
    return Workspace.create(tmp_path / "ws")


def commit(ws, key, table, inputs=1):
    def write(folder):
        pq.write_table(table() if callable(table) else table, folder / "t.parquet", row_group_size=3)
        return {}

    return ws.commit(ANY.at(key), inputs, write)


def read(ws, manifest):
    with ws.fs.open(ws.url(manifest, "t.parquet")) as file:
        return pq.read_table(file)


def users(ws, manifest):
    return read(ws, manifest)["user_id"].to_pylist()


@given(st.lists(st.sampled_from(["a", "b", "c", None])), st.sets(st.sampled_from("abc"), min_size=1))
def test_every_other_row_stays_in_its_place(tmp_path_factory, column, forgotten):
    ws = Workspace.create(tmp_path_factory.mktemp("ws"))
    numbers = pa.array([[n] for n in range(len(column))], pa.list_(pa.uint64()))
    table = pa.table({"user_id": pa.array(column, pa.string()), "numbers": numbers})
    manifest = commit(ws, "rows", table)
    counts = erase(ws, forgotten)
    kept = [row for row in table.to_pylist() if row["user_id"] not in forgotten]
    assert read(ws, manifest).to_pylist() == kept
    assert read(ws, manifest).schema == table.schema
    assert (counts.found, counts.rows) == (len(forgotten & set(column)), len(column) - len(kept))
    assert ws.manifest(ANY.at("rows")) == manifest


def test_a_rewritten_files_names_can_still_be_read_as_dictionaries(ws):
    manifest = commit(ws, "rows", ROWS.rename_columns(["user_id", "label_id"]))
    erase(ws, ["ann"])
    kept = pq.read_table(ws.url(manifest, "t.parquet"), read_dictionary=["label_id"])
    assert kept["label_id"].to_pylist() == ["his", "theirs"]


def test_a_dry_run_counts_and_changes_nothing(ws):
    commit(ws, "rows", ROWS)
    before = {path: ws.fs.cat_file(path) for path in ws.fs.find(ws.root)}
    counts = erase(ws, ["ann", " ann ", "nobody"], dry_run=True)
    assert counts == Erased(requested=2, found=1, rows=2, files=1, removals=0)
    assert {path: ws.fs.cat_file(path) for path in ws.fs.find(ws.root)} == before


def test_no_id_is_refused(ws):
    with pytest.raises(UserError, match="user ids"):
        erase(ws, [" "])


def test_a_hundred_thousand_ids_go_in_one_pass(ws):
    manifest = commit(ws, "rows", ROWS)
    counts = erase(ws, ["ann", *map(str, range(99_999))])
    assert (counts.requested, counts.files) == (100_000, 1)
    assert users(ws, manifest) == ["bob", "cy"]


def test_works_on_a_store_that_is_not_a_disk():
    ws = Workspace.create("memory://scrubbed")
    manifest = commit(ws, "rows", ROWS)
    erase(ws, ["ann"])
    assert users(ws, manifest) == ["bob", "cy"]
    ws.fs.rm(ws.root, recursive=True)


def test_a_dictionary_column_keeps_no_trace(ws):
    manifest = commit(
        ws, "rows", pa.table({name: ROWS[name].dictionary_encode() for name in ROWS.column_names})
    )
    erase(ws, ["ann"])
    assert {
        word for chunk in read(ws, manifest)["query"].chunks for word in chunk.dictionary.to_pylist()
    } == {
        "his",
        "theirs",
    }


def test_replaced_commits_are_cleaned_and_stay_readable(ws):
    replaced, latest = commit(ws, "rows", ROWS, inputs=1), commit(ws, "rows", ROWS, inputs=2)
    erase(ws, ["ann"])
    assert users(ws, replaced) == users(ws, latest) == ["bob", "cy"]


def test_what_killed_tasks_left_half_written_is_deleted(ws):
    whole = Path(ws.url(commit(ws, "rows", ROWS), "t.parquet")).read_bytes()
    leftovers = ["data/rows/killed/t.parquet", "data/rows/killed/.0123.tmp", "data/rows/killed/empty.parquet"]
    for path, length in zip(leftovers, (-20, -100, 0), strict=True):
        ws.write(path, whole[:length])
    erase(ws, ["ann"])
    assert [ws.read(path) for path in leftovers] == [None] * 3


def test_a_damaged_file_is_reported_after_the_rest_are_done(ws):
    damaged, sound = commit(ws, "damaged", ROWS), commit(ws, "sound", ROWS)
    ws.write(f"{damaged.folder}/t.parquet", b"PAR1 ann")
    with pytest.raises(UserError, match=r"damaged/.* is damaged"):
        erase(ws, ["ann"])
    assert users(ws, sound) == ["bob", "cy"]


def test_a_task_that_read_before_the_erasure_starts_again(ws):
    source = commit(ws, "source", ROWS)
    has_read, erased = threading.Event(), threading.Event()

    def slow_copy():
        table = read(ws, source)
        has_read.set()
        assert erased.wait(30)
        return table

    with ThreadPoolExecutor() as pool:
        task = pool.submit(commit, ws, "copy", slow_copy)
        assert has_read.wait(30)
        erase(ws, ["ann"])
        erased.set()
        assert users(ws, task.result()) == ["bob", "cy"]


def test_a_task_that_starts_and_ends_in_the_middle_of_a_pass_is_cleaned(ws, monkeypatch):
    source, copies, without = commit(ws, "source", ROWS), [], scrub._write_without

    def copy_first(*arguments):
        if not copies:
            copies.append(commit(ws, "copy", read(ws, source)))
        return without(*arguments)

    monkeypatch.setattr(scrub, "_write_without", copy_first)
    erase(ws, ["ann"])
    assert users(ws, copies[0]) == ["bob", "cy"]


def test_erasures_at_once_do_not_undo_each_other(ws):
    manifests = [commit(ws, f"rows/{number}", ROWS) for number in range(20)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda user: erase(ws, [user]), ["ann", "bob"]))
    assert all(users(ws, manifest) == ["cy"] for manifest in manifests)


def test_a_full_disk_loses_nothing_and_a_rerun_finishes(ws, monkeypatch):
    manifest = commit(ws, "rows", ROWS)

    def full(source, target):
        target.write_bytes(source.read_bytes()[:20])
        raise OSError("No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(shutil, "move", full)
        erase(ws, ["ann"])
    assert read(ws, manifest) == ROWS
    erase(ws, ["ann"])
    assert users(ws, manifest) == ["bob", "cy"]
