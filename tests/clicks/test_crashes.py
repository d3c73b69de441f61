"""A training run that fails or is killed leaves the last good model, and a rerun finishes the job."""

import shutil
import signal
import subprocess
import sys

import pytest

from interest_tasks.clicks import views
from interest_tasks.clicks.live import click_probability
from interest_tasks.pipeline import train_click_model
from interest_tasks.storage.workspace import Workspace
from tests.clicks.trained import INTERESTS, view

CHANGES = [INTERESTS, "holdout_days=3", "concurrent_tasks=1"]  # So that no stage ends beside one that fails.
MODELS = ["boosted", "guess"]
STAGES = ["plans", "context", "features", "ad_counts", "ad_model", "models/boosted", "versions"]
KILLED_IN_THE_AD_MODEL = """
import os, signal, sys
from interest_tasks.pipeline import train_click_model
from interest_tasks.storage.workspace import Workspace

def kill(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith("/ad_model.json"):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(kill)
train_click_model(Workspace.open(sys.argv[1], sys.argv[3:]), sys.argv[2].split(","))
"""


def outcome(ws):
    """What a reader sees, and what the model says of a new search."""
    live = click_probability(ws, [{"ts": "2026-02-01T10:00", "query": "road bike"}])
    return [
        view(ws, name).to_dict("list") for name in ("click_evaluation", "click_predictions", "ad_predictions")
    ], live


def keys(ws):
    return [manifest.key for manifest in ws.manifests()]


@pytest.fixture(scope="module")
def undisturbed(trained, tmp_path_factory):
    ws = Workspace.open(shutil.copytree(trained.root, tmp_path_factory.mktemp("calm") / "copy"), CHANGES)
    train_click_model(ws, MODELS, force=True)
    assert outcome(ws) != outcome(trained)
    return ws


def fail(ws, monkeypatch, method, place):
    """Train, with a disk that fails when that method of the workspace is given a path that holds `place`."""
    working = getattr(Workspace, method)

    def failing(self, path, *arguments):
        if "clicks/" in path and f"/{place}" in path:
            raise OSError("The disk failed")
        working(self, path, *arguments)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="The disk failed"):
        patch.setattr(Workspace, method, failing)
        train_click_model(ws, MODELS, force=True)


def test_a_failure_at_every_stage_in_turn_loses_nothing(copy, undisturbed, monkeypatch):
    ws, before = Workspace.open(copy.root, CHANGES), outcome(copy)
    for stage in STAGES:
        fail(ws, monkeypatch, "write_json", stage)
        assert outcome(ws) == before, stage
    # The new model is now current, and pruning is cut short.
    fail(ws, monkeypatch, "remove", "features")
    assert outcome(ws) == outcome(undisturbed)
    train_click_model(ws, MODELS, force=True)
    assert (outcome(ws), keys(ws)) == (outcome(undisturbed), keys(undisturbed))


@pytest.mark.slow
def test_a_kill_loses_nothing_and_the_rerun_clears_up_after_it(copy, undisturbed):
    ws, before = Workspace.open(copy.root, CHANGES), (views.latest(copy), outcome(copy))
    command = [sys.executable, "-c", KILLED_IN_THE_AD_MODEL, ws.root, ",".join(MODELS), *CHANGES]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    assert (views.latest(ws), outcome(ws)) == before
    train_click_model(ws, MODELS, force=True)
    assert (outcome(ws), keys(ws)) == (outcome(undisturbed), keys(undisturbed))
