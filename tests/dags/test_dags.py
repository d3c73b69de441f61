"""The DAGs as Airflow parses them. tests/servers runs them."""

import json
import os
import re
import subprocess
import sys
from pkgutil import resolve_name

import pytest

from interest_tasks import pipeline
from interest_tasks.resources import ROOT

# In a process of its own: importing Airflow takes over logging, and reads its configuration once.
DESCRIBE = """
import json, runpy, sys
from pathlib import Path

def describe(path):
    dag = runpy.run_path(path)["dag"]
    dag.validate()
    tasks = {
        task.task_id: {
            "after": sorted(task.upstream_task_ids),
            "doc": task.doc_md,
            "retries": task.retries,
            "notifies": bool(task.on_failure_callback),
            "mapped": task.is_mapped,
        }
        for task in dag.tasks
    }
    params = {name: {"description": p.description, **p.schema} for name, p in dag.params.items()}
    return {"id": dag.dag_id, "runbook": dag.doc_md, "catchup": dag.catchup, "params": params, "tasks": tasks}

dags = {path.stem: describe(str(path)) for path in Path(sys.argv[1]).glob("*.py")}
Path(sys.argv[2]).write_text(json.dumps({"dags": dags, "modules": list(sys.modules)}))
"""


@pytest.fixture(scope="module")
def parsed(tmp_path_factory):
    home = tmp_path_factory.mktemp("airflow")
    environment = os.environ | {
        "AIRFLOW_HOME": str(home),
        "AIRFLOW__INTEREST_TASKS__ON_FAILURE": "builtins.print",
    }
    subprocess.run([sys.executable, "-c", DESCRIBE, ROOT / "dags", home / "out"], env=environment, check=True)
    return json.loads((home / "out").read_text())


def test_parsing_loads_no_heavy_library(parsed):
    assert not {"duckdb", "numba", "pandas", "pyarrow", "sklearn"} & set(parsed["modules"])


def test_airflow_finds_every_file(parsed):
    for name, dag in parsed["dags"].items():
        text = (ROOT / "dags" / f"{name}.py").read_text().lower()
        assert "airflow" in text and "dag" in text
        assert dag["id"] == name


def test_every_dag_has_a_runbook_a_described_form_retries_and_the_notifier(parsed):
    for dag in parsed["dags"].values():
        assert "### If it fails" in dag["runbook"]
        assert not dag["catchup"]
        assert all(param["type"] and param["description"] for param in dag["params"].values())
        assert all(task["retries"] == 2 and task["notifies"] for task in dag["tasks"].values())


def test_the_function_that_a_task_names_exists(parsed):
    docs = " ".join(task["doc"] or "" for dag in parsed["dags"].values() for task in dag["tasks"].values())
    paths = set(re.findall(r"`(interest_tasks\.[\w.]+)`", docs))
    assert len(paths) > 15
    assert all(callable(resolve_name(path)) for path in paths)


def test_a_stage_has_a_module_of_its_tasks_name():
    stages = (
        *pipeline.LEARN,
        *pipeline.APPLY,
        *pipeline.CLICK_INPUTS,
        *pipeline.CLICK_FEATURES,
        pipeline.TRAIN_CLICKS,
        *pipeline.CLICK_ADS,
    )
    for stage in stages:
        *_, module, function = stage.path.split(".")
        assert module == function


def test_a_build_maps_its_heavy_stages_and_ends_with_evaluate(parsed):
    tasks = parsed["dags"]["build_interests"]["tasks"]
    assert set(tasks) - {name for task in tasks.values() for name in task["after"]} == {"evaluate"}
    assert all(tasks[name]["mapped"] for name in ("sessionize", "count_pairs", "cluster", "profile"))
