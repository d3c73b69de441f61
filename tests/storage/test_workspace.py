import uuid

import pyarrow as pa
import pytest

from interest_tasks.errors import UserError
from interest_tasks.storage import database
from interest_tasks.storage.artifacts import ANY, Wanted
from interest_tasks.storage.workspace import ERASURE_MARK, FORMAT, Workspace


@pytest.fixture(params=["local", "object store"])
def ws(request, tmp_path):
    return Workspace.create(tmp_path / "w" if request.param == "local" else f"memory://{uuid.uuid4().hex}")


def write(folder, text, calls=None):
    if calls is not None:
        calls.append(text)
    (folder / "file.txt").write_text(text)
    return {"length": len(text)}


def stored(ws, key):
    return ws.read(f"{ws.require(ANY.at(key)).folder}/file.txt").decode()


def test_a_batch_writes_only_what_is_stale_and_starts_again_after_an_erasure(ws):
    ws.commit(ANY.at("a"), 1, write, "old")
    calls = []

    def write_all(folders):
        calls.append(sorted(folders))
        ws.write(ERASURE_MARK, b"once")
        return {name: write(folder, name) for name, folder in folders.items()}

    ws.commit_each({name: Wanted(ANY.at(name), 1) for name in "abc"}, write_all)
    assert calls == [["b", "c"]] * 2
    assert [stored(ws, name) for name in "abc"] == ["old", "b", "c"]


def test_a_borrowed_file_outlives_its_own_commit_and_its_loss_is_noticed(ws):
    [path] = ws.commit(ANY.at("lender"), 1, write, "lent").paths
    ws.commit_each({0: Wanted(ANY.at("borrower"), 1, [path])}, lambda _: {0: {}})
    ws.commit(ANY.at("lender"), 2, write, "new")
    ws.collect_garbage(grace_seconds=0)
    assert ws.read(path) == b"lent"
    assert not ws.manifest(ANY.at("borrower")).lost
    ws.delete(path)
    assert ws.manifest(ANY.at("borrower")).lost


def test_work_with_the_same_inputs_is_skipped(ws):
    calls = []
    first = ws.commit(ANY.at("a/b"), {"x": 1}, write, "one", calls)
    assert ws.commit(ANY.at("a/b"), {"x": 1}, write, "two", calls) == first
    assert (calls, stored(ws, "a/b"), first.facts) == (["one"], "one", {"length": 3})


def test_new_inputs_replace_the_result_and_leave_the_old_files_for_running_readers(ws):
    old = ws.commit(ANY.at("a/b"), 1, write, "one")
    ws.commit(ANY.at("a/b"), 2, write, "two")
    assert ws.collect_garbage() == 0
    assert ws.read(f"{old.folder}/file.txt") == b"one"
    assert ws.collect_garbage(grace_seconds=0) == 1
    assert (ws.read(f"{old.folder}/file.txt"), stored(ws, "a/b")) == (None, "two")


def test_garbage_is_only_what_a_commit_made(ws):
    ws.write("data/2026-03-01/mine.csv", b"kept")
    assert (ws.collect_garbage(grace_seconds=0), ws.read("data/2026-03-01/mine.csv")) == (0, b"kept")


def test_a_failed_stage_leaves_the_last_good_result(ws):
    def fail(folder):
        write(folder, "half")
        raise OSError("No space left on device")

    ws.commit(ANY.at("a"), 1, write, "good")
    with pytest.raises(OSError, match="No space"):
        ws.commit(ANY.at("a"), 2, fail)
    assert stored(ws, "a") == "good"


def test_a_commit_that_overlaps_an_erasure_starts_again(ws):
    texts = iter(["with the forgotten user", "without"])

    def overlapping(folder):
        ws.write(ERASURE_MARK, b"1")
        return write(folder, next(texts))

    ws.commit(ANY.at("a"), 1, overlapping)
    assert [ws.fs.cat_file(path) for path in ws.fs.find(f"{ws.root}/data")] == [b"without"]


def test_remove_takes_a_folder_of_commits_and_not_its_namesakes(ws):
    for key in ("a/1", "a/2", "ab/1"):
        ws.commit(ANY.at(key), 1, write, key)
    ws.remove("a")
    assert [manifest.key for manifest in ws.manifests()] == ["ab/1"]


def test_an_exclusive_write_has_one_winner(ws):
    ws.write("lock", b"first", exclusive=True)
    with pytest.raises(FileExistsError):
        ws.write("lock", b"second", exclusive=True)
    assert ws.read("lock") == b"first"


def test_a_workspace_is_not_made_twice(ws):
    with pytest.raises(UserError, match="already a workspace"):
        Workspace.create(ws.location)


def test_a_newer_format_is_refused(ws):
    ws.write_json("format.json", {"format": FORMAT + 1})
    with pytest.raises(UserError, match="newer release"):
        Workspace.open(ws.location)


def test_a_folder_that_is_no_workspace_says_how_to_make_one(tmp_path):
    with pytest.raises(UserError, match="interest-tasks init"):
        Workspace.open(tmp_path)


def test_a_commit_whose_file_was_deleted_is_stale_and_is_rebuilt(ws):
    first = ws.commit(ANY.at("days/1"), 1, write, "one")
    ws.commit(ANY.at("days/10"), 1, write, "ten")
    ws.delete(f"{first.folder}/file.txt")
    assert [manifest.fingerprint == first.fingerprint for manifest in ws.manifests("days")] == [False, True]
    assert ws.commit(ANY.at("days/1"), 1, write, "one").fingerprint == first.fingerprint
    assert stored(ws, "days/1") == "one"


@pytest.mark.parametrize(
    ("key", "advice"),
    [("days/1", "Run `interest-tasks ingest`"), ("exports/golf", "It cannot be made again")],
)
def test_reading_a_deleted_file_says_what_to_do(ws, key, advice):
    def write_rows(folder):
        database.write_table(folder / "rows.parquet", pa.table({"user_id": ["a"]}))
        return {}

    manifest = ws.commit(ANY.at(key), 1, write_rows)
    ws.delete(f"{manifest.folder}/rows.parquet")
    with pytest.raises(UserError, match=f"rows.parquet is missing. {advice}"):
        database.read_parquet(ws, manifest, "rows.parquet")
    with pytest.raises(UserError, match=f"rows.parquet is missing. {advice}"), database.connect(ws) as con:
        con.read_parquet(ws.url(manifest, "rows.parquet")).fetchall()


@pytest.mark.parametrize("left", [b"", b'{"key": "da', b"{}", b"null", b"[]", b"\0\0\xff"])
def test_a_damaged_manifest_is_named_with_its_cure(ws, left):
    ws.write("manifests/days/1.json", left)
    for read in (lambda: ws.manifest(ANY.at("days/1")), ws.manifests):
        with pytest.raises(UserError, match=r"manifests/days/1\.json is damaged\. Delete it, and run"):
            read()


def test_a_delete_that_the_store_ignores_is_an_error(monkeypatch):
    ws = Workspace.create(f"memory://{uuid.uuid4().hex}")
    ws.commit(ANY.at("a"), 1, write, "one")
    monkeypatch.setattr(ws.fs, "rm", lambda path, recursive: None)
    with pytest.raises(PermissionError, match=r"did not delete .*manifests/a\.json"):
        ws.remove("a")
