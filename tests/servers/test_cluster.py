import json
import signal
import subprocess

import pytest

from interest_tasks import pipeline, settings
from interest_tasks.resources import ROOT
from interest_tasks.runtime.client import run_path
from interest_tasks.runtime.launcher import kill_tree
from interest_tasks.simulate.logs import simulate
from interest_tasks.simulate.scenario import SMALL
from tests.operations.outcome import published
from tests.servers.cluster import BUCKET, Cluster, compose
from tests.servers.live import eventually
from tests.workspaces import create

pytestmark = pytest.mark.servers

WORKERS = ("worker-a", "worker-b")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, encoder):
    import s3fs

    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster, pytest.MonkeyPatch.context() as patch:
        for name, value in cluster.aws.items():
            patch.setenv(name, value)
        cluster.start_s3()
        s3fs.S3FileSystem.clear_instance_cache()
        s3fs.S3FileSystem().mkdir(BUCKET)
        sources = simulate(f"s3://{BUCKET}/logs", SMALL)
        cluster.ws = create(cluster.workspace, sources)
        own = f"max_shard_searches = 10_000\nlabels.encoder = '{encoder.model.parent}'\n"
        cluster.ws.write(settings.FILE, own.encode() + cluster.ws.read(settings.FILE))
        cluster.airflow = cluster.start_airflow(WORKERS)
        yield cluster
        s3fs.S3FileSystem.clear_instance_cache()


def test_the_compose_file_is_valid_and_has_no_default_password(tmp_path):
    env = tmp_path / "env"
    env.write_text("WORKSPACE=s3://bucket/workspace")
    assert compose(env, "config", "-q").returncode != 0
    make_env = [ROOT / "docker/make-env", "s3://bucket/workspace", env]
    assert subprocess.run(make_env, capture_output=True).returncode != 0, "it must not overwrite secrets"
    env.unlink()
    subprocess.run(make_env, check=True)
    assert env.stat().st_mode & 0o777 == 0o600
    services = json.loads(compose(env, "config", "--format", "json").stdout)["services"]
    assert [name for name, service in services.items() if "healthcheck" not in service] == ["migrate"]
    published = [port["host_ip"] for service in services.values() for port in service.get("ports", [])]
    assert published == ["127.0.0.1"] * 2


@pytest.mark.parametrize(
    ("lines", "region"),
    [("", "us-east-1"), ("AWS_DEFAULT_REGION=eu-west-1", "eu-west-1"), ("AWS_REGION=eu-west-2", "eu-west-2")],
)
def test_workers_get_the_session_token_and_a_region(tmp_path, lines, region):
    env = tmp_path / "env"
    subprocess.run([ROOT / "docker/make-env", "s3://bucket/workspace", env], check=True)
    env.write_text(env.read_text().replace("AWS_SESSION_TOKEN=", "AWS_SESSION_TOKEN=token") + lines)
    worker = json.loads(compose(env, "config", "--format", "json").stdout)["services"]["worker"][
        "environment"
    ]
    assert (worker["AWS_SESSION_TOKEN"], worker["AWS_DEFAULT_REGION"]) == ("token", region)


def test_every_health_check_passes(cluster):
    for service in ("postgres", "api-server", "scheduler", "dag-processor", "triggerer"):
        eventually(lambda service=service: cluster.is_healthy(service), service)
    eventually(lambda: cluster.is_healthy("worker", WORKERS[0]), "a worker")


def kill_a_worker_in_the_middle_of_a_shard(cluster):
    """Freeze S3 as soon as a `cluster` shard has a scratch folder, so that it cannot finish first."""

    def writing():
        if any(cluster.folder.glob("logs/dag_id=build_interests/*/task_id=cluster")):
            return [
                name for name in WORKERS if any(cluster.folder.glob(f"{name}/tmp/interest-tasks-scratch-*"))
            ]
        return []

    victim = eventually(writing, "a shard to be half done", pause=0.005)[0]
    cluster.processes["s3"].send_signal(signal.SIGSTOP)
    kill_tree(cluster.processes.pop(victim))
    cluster.processes["s3"].send_signal(signal.SIGCONT)


def test_two_workers_on_s3_match_one_local_process_though_one_is_killed(
    cluster, small_log, encoder, tmp_path
):
    airflow = cluster.airflow
    run = airflow.trigger("build_interests")
    kill_a_worker_in_the_middle_of_a_shard(cluster)
    airflow.finish(run)
    airflow.finish(airflow.next_run("assign_interests"))

    shards = [task for task in airflow.tasks(run) if task["task_id"] == "cluster"]
    assert len(shards) > 1
    assert any(task["try_number"] > 1 for task in shards)
    local = create(tmp_path / "workspace", small_log, f"labels.encoder={encoder.model.parent}")
    pipeline.run(local)
    assert published(cluster.ws) == published(local)

    for entry in airflow.api("GET", f"{run_path(run)}/taskInstances/~/xcomEntries")["xcom_entries"]:
        assert (entry["task_id"], entry["key"]) in {
            ("ingest", "return_value"),
            ("plan", "return_value"),
            ("plan", "name"),
        }
