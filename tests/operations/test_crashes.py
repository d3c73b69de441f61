"""A run that is killed, fills the disk or meets its twin leaves the last good result."""

import json
import os
import random
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from interest_tasks import pipeline
from interest_tasks.audiences.define import saved
from interest_tasks.audiences.export import members
from interest_tasks.audiences.rankings import publication
from interest_tasks.sessions.refresh import refresh
from interest_tasks.storage import pointers
from tests.operations.outcome import published

pytestmark = pytest.mark.servers  # They start dozens of processes.

COMMAND = [sys.executable, "-m", "interest_tasks"]


def sabotage(site, *arguments, **options):
    command = [
        sys.executable,
        Path(__file__).with_name("sabotage.py"),
        site.open().root,
        *map(str, arguments),
    ]
    return subprocess.run(command, capture_output=True, text=True, **options)


def outcome(site):
    """All that a reader can see: the views, what the page reads, and the export."""
    ws = site.open()
    return published(ws) | {
        "page": (publication.load(ws).as_of, len(members.members(ws, saved.read(ws, "Cyclists")))),
        "export": (site.folder / "exports/cyclists/members.csv").read_text(),
    }


@pytest.fixture(scope="module")
def undisturbed(restore_site):
    """The outcome before and after the late day, and how many changes each stage makes in between."""
    site = restore_site()
    before = outcome(site)
    site.deliver()
    run = sabotage(site, "record")
    assert run.returncode == 0, run.stderr
    after = outcome(site)
    assert before["profiles"] != after["profiles"]
    return before, after, json.loads((site.folder / "changes.json").read_text())


def assert_whole(site, undisturbed):
    before, after, _ = undisturbed
    for name, seen in outcome(site).items():
        assert seen in (before[name], after[name]), name


def assert_a_rerun_finishes(site, undisturbed):
    pipeline.run(site.open())
    assert outcome(site) == undisturbed[1]


def test_a_kill_at_a_random_point_of_every_stage_loses_nothing(undisturbed, site, restore_site):
    site.deliver()
    chance = random.Random(0)
    for stage, changes in undisturbed[2].items():
        point = chance.randint(1, changes)
        # Each run carries on from the last one's wreck, unless that one had already passed this point.
        if sabotage(site, "kill", stage, point).returncode != -signal.SIGKILL:
            assert outcome(site) == undisturbed[1]
            restore_site().deliver()
            assert sabotage(site, "kill", stage, point).returncode == -signal.SIGKILL, stage
        assert_whole(site, undisturbed)
    assert_a_rerun_finishes(site, undisturbed)


def test_a_full_workspace_disk_gives_a_clear_error_and_loses_nothing(undisturbed, site):
    site.deliver()
    for stage in ("files/searches", "models/topics", "current/model", "publications/members"):
        run = sabotage(site, "fill", stage, 1)
        assert run.returncode == 1
        assert "No space left" in run.stderr and "Traceback" not in run.stderr
        assert_whole(site, undisturbed)
    assert_a_rerun_finishes(site, undisturbed)


def test_a_write_that_the_system_cuts_short_gives_a_clear_error_and_loses_nothing(undisturbed, site):
    site.deliver()
    for size in (2_000, 60_000):
        limit = lambda size=size: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))  # noqa: E731
        run = sabotage(site, "record", preexec_fn=limit)
        assert run.returncode == 1
        assert "File too large" in run.stderr and "Traceback" not in run.stderr
        assert_whole(site, undisturbed)
    assert_a_rerun_finishes(site, undisturbed)


def test_two_runs_at_once_give_what_one_does(undisturbed, site):
    site.deliver()
    runs = [subprocess.Popen([*COMMAND, "run", "-w", site.open().root]) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert outcome(site) == undisturbed[1]


def test_of_two_different_builds_at_once_one_becomes_current_whole(site):
    site.deliver()
    ws, before = site.open(), pointers.require_version(site.open())
    refresh(ws)
    runs = [subprocess.Popen([*COMMAND, "build", "-w", ws.root, "--holdout-days", days]) for days in "34"]
    assert [run.wait() for run in runs] == [0, 0]
    pipeline.assign(ws)
    assert publication.load(ws).version == pointers.require_version(ws) != before
    assert outcome(site)["page"][0] == site.last_day


def test_one_core_little_memory_and_many_shards_give_the_same_result(undisturbed, site):
    site.deliver()
    limits = ["--set", "memory_limit=1GB", "--set", "max_shard_searches=2000"]
    one_core = lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # noqa: E731
    subprocess.run([*COMMAND, "run", "-w", site.open().root, *limits], check=True, preexec_fn=one_core)
    assert outcome(site) == undisturbed[1]
