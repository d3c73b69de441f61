import csv
import re
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import interest_tasks
from interest_tasks.cli import app
from interest_tasks.errors import UserError


def run(ws, *arguments):
    result = CliRunner().invoke(app, [*map(str, arguments), "-w", ws.root], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_an_audience_is_described_exported_saved_and_used_as_seeds(workspace, tmp_path):
    target = tmp_path / "riders.csv"
    output = run(
        workspace,
        "audience",
        "cycling AND NOT motorcycle",
        "--size",
        110,
        "--export",
        target,
        "--save",
        "Riders",
    )
    assert "NOT motorcycle" in output
    rows = list(csv.DictReader(target.open()))
    assert (len(rows), rows[0]["segment_id"]) == (110, "riders")
    assert "cycling AND NOT motorcycle" in run(workspace, "saved", "list")
    assert "110" in run(workspace, "saved", "export", "--set", "audiences.export_to=../out")
    assert "Saved as more." in run(workspace, "lookalike", target, "--save", "More")
    assert "Lookalike: " in run(workspace, "saved", "show", "more")
    why = run(workspace, "why", rows[0]["user_id"])
    assert re.search(r"Riders +cycling +(member|runner-up) +\w.* \(\d+×, last 2026-", why)
    assert re.search("Riders +NOT motorcycle", why)


def test_a_small_audience_is_described_but_not_exported(built, tmp_path):
    with pytest.raises(UserError, match="under 100 is not exported"):
        run(built, "audience", "cycling", "--size", 99, "--export", tmp_path / "few.csv")
    assert list(tmp_path.iterdir()) == []


def test_labels_are_searched_shown_and_edited_for_later(workspace):
    assert "cycling" in run(workspace, "labels", "list", "bike")
    assert "Overlaps" in run(workspace, "labels", "show", "cycling")
    assert "gone" in run(workspace, "labels", "drop", "fishing", "--dry-run")
    assert workspace.read("labels.toml") is None
    run(workspace, "labels", "merge", "cycling", "motorcycle", "--later")
    assert b'cycling = ["motorcycle"]' in workspace.read("labels.toml")


def test_the_api_loads_only_when_it_is_used(built):
    check = "import interest_tasks, sys; assert not {'numpy', 'duckdb', 'pydantic'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", check], check=True)
    assert all(callable(getattr(interest_tasks, name)) for name in interest_tasks.__all__)
    assert interest_tasks.sql(built, "SELECT count(*) AS n FROM labels")["n"][0].as_py() == len(
        interest_tasks.labels(built)
    )
