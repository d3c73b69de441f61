"""Locks, exclusive writes and deletes on a real S3 server."""

import time
import uuid
from dataclasses import replace

import pytest

from interest_tasks import threads
from interest_tasks.storage import lock, suppression
from interest_tasks.storage.artifacts import ANY
from interest_tasks.storage.workspace import Workspace
from tests.servers.cluster import BUCKET, Cluster

pytestmark = pytest.mark.servers


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    import s3fs

    with Cluster(tmp_path_factory.mktemp("s3")) as cluster, pytest.MonkeyPatch.context() as patch:
        for name, value in cluster.aws.items():
            patch.setenv(name, value)
        cluster.start_s3()
        s3fs.S3FileSystem.clear_instance_cache()
        store = s3fs.S3FileSystem()
        store.mkdir(BUCKET)
        store.pipe_file(f"{BUCKET}/first", b"The first writes wait for the server to make its volumes.")
        yield store
        s3fs.S3FileSystem.clear_instance_cache()


@pytest.fixture
def ws(s3):
    return Workspace.create(f"s3://{BUCKET}/{uuid.uuid4().hex}")


def write(folder):
    (folder / "rows").write_text("a user")
    return {}


def test_waiters_outlast_a_killed_holder_and_take_turns(ws, monkeypatch):
    monkeypatch.setattr(lock, "PATIENCE", 5.0)
    ws.write("locks/count", b"its holder was killed")

    def count(_):
        with lock.held(ws, "count"):
            before = ws.read_json("count") or 0
            time.sleep(0.02)
            ws.write_json("count", before + 1)

    threads.each(count, range(12), workers=4)
    assert (ws.read_json("count"), ws.read("locks/count")) == (12, None)


def test_an_exclusive_write_has_one_winner(ws):
    ws.write("name", b"first", exclusive=True)
    with pytest.raises(FileExistsError):
        ws.write("name", b"second", exclusive=True)
    assert len(set(threads.each(suppression.key_id, [ws] * 4, workers=4))) == 1


def test_a_deleted_file_is_rebuilt_and_a_removed_commit_is_gone(ws):
    ws.delete(ws.commit(ANY.at("days/1"), 1, write).folder)
    assert ws.manifests("days")[0].lost
    ws.commit(ANY.at("days/1"), 1, write)
    assert not ws.manifests()[0].lost
    ws.remove("days")
    ws.remove("days")
    assert ws.fs.glob(f"{ws.root}/data/**/rows") == ws.manifests() == []


def test_a_refused_delete_is_an_error(ws, s3):
    ws.commit(ANY.at("days/1"), 1, write)
    reader = type(s3)(key="reader", secret="reader", use_listings_cache=False)
    with pytest.raises(PermissionError):
        replace(ws, fs=reader).remove("days")
