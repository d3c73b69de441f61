"""The package works from a new virtual environment, with no checkout in sight."""

import os
import subprocess
import sys

import pytest

from interest_tasks.resources import ROOT
from tests.servers.test_launcher import ui

pytestmark = pytest.mark.servers


def wheel(folder):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """Both installs have the same dependencies, so the second finds them there."""
    folder = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_the_main_job_and_the_page(source, venv, tmp_path):
    environment = {
        key: value for key, value in os.environ.items() if not key.startswith(("PYTHON", "AIRFLOW"))
    }

    def run(program, *arguments):
        command = [venv / "bin" / program, *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("pip", "uninstall", "--yes", "interest-tasks")
    package = wheel(tmp_path / "dist") if source == "wheel" else f"git+{ROOT.as_uri()}"
    run("pip", "install", "--quiet", "--no-compile", "--constraint", ROOT / "constraints.txt", package)
    run("interest-tasks", "simulate", "logs", "--scenario", "small")
    run(
        "interest-tasks",
        "init",
        "w",
        *(f"--{name}=logs/{name}.csv" for name in ("searches", "impressions", "ads")),
    )
    assert "Report: " in run("interest-tasks", "run", "-w", "w", "--holdout-days", "7")
    assert "fishing" in run("interest-tasks", "labels", "list", "-w", "w")
    if source == "wheel":
        environment |= {"XDG_STATE_HOME": str(tmp_path / "state"), "INTEREST_TASKS_WORKSPACE": "w"}
        shell = {"cwd": tmp_path, "env": environment, "text": True, "stdout": subprocess.PIPE}
        with ui(shell, [venv / "bin" / "interest-tasks"]) as (process, airflow, _):
            assert (
                "fishing" in airflow.request("GET", "/audiences/", user="viewer", follow_redirects=True).text
            )
            assert airflow.api("GET", "dags/build_interests")["fileloc"].startswith(str(venv))
            process.terminate()
