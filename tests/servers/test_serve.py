"""The compose file's `serve`, as a process of its own, on a workspace in S3."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from interest_tasks import Change, Workspace, pipeline, save, segments
from interest_tasks.operations.privacy.erasure import erase
from tests.servers.cluster import BUCKET, Cluster
from tests.servers.live import eventually
from tests.workspaces import workspace_of

pytestmark = pytest.mark.servers

TOPICS = [["sofa", "leather sofa", "corner sofa"], ["guitar", "bass guitar", "guitar amp"]]


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    import s3fs

    local = workspace_of(tmp_path, TOPICS)
    local.write("interest-tasks.toml", local.read("interest-tasks.toml") + b"[audiences]\nmin_size = 5\n")
    pipeline.run(local)
    save(local, "Sofas", "sofa")
    with Cluster(tmp_path) as cluster:
        for name, value in cluster.aws.items():
            monkeypatch.setenv(name, value)
        cluster.start_s3()
        s3fs.S3FileSystem.clear_instance_cache()
        store = s3fs.S3FileSystem()
        store.mkdir(BUCKET)
        store.pipe_file(f"{BUCKET}/first", b"The first writes wait for the server to make its volumes.")
        store.put(f"{local.root}/", cluster.workspace, recursive=True)
        yield cluster
        s3fs.S3FileSystem.clear_instance_cache()


def test_it_follows_a_workspace_in_s3_with_no_failed_request(cluster):
    ws, (url, token) = Workspace.open(cluster.workspace), cluster.start_serve()
    client = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=60)
    done, log = threading.Event(), cluster.folder / "serve.log"

    def data(user):
        return client.post("/segments", json={"user_id": user}).raise_for_status().json()["data"]

    def keep_asking():
        while not done.wait(0.02):
            assert data("0-2") == expected

    expected = segments(ws, "0-2")
    assert expected and cluster.is_healthy("serve")
    with client, ThreadPoolExecutor(1) as pool:
        asking = pool.submit(keep_asking)
        try:
            save(ws, "Guitars", "guitar")
            eventually(lambda: data("1-2"), "the new audience")

            pipeline.curate(ws, Change("rename", "guitar", ("music",)))
            eventually(lambda: log.read_text().count("Serving 2 segment(s)") > 1, "the new publication")

            assert data("0-5") and segments(ws, "0-5")
            erase(ws, ["0-5"])
            assert data("0-5") == segments(ws, "0-5") == []
        finally:
            done.set()
        asking.result()

        cluster.processes["s3"].send_signal(signal.SIGSTOP)
        eventually(lambda: client.get("/health").status_code == 503, "the outage to show")
        assert data("0-2") == []
        cluster.processes["s3"].send_signal(signal.SIGCONT)
        eventually(lambda: data("0-2") == expected, "the store to be back")
    assert not any(secret in log.read_text() for secret in (token, "/segments"))
