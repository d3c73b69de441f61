"""Run by the first release, in the current folder: fill a workspace, and keep a copy of each of its views."""

import shlex
from pathlib import Path

import pyarrow.parquet as pq

import interest_tasks as it
from interest_tasks.cli import app


def run(line):
    app([*shlex.split(line), "-w", "workspace"], standalone_mode=False)


run("ingest")
run("ingest --drop 2026-01-07")
run("run")
run("audience 'cycling OR gardening' --save 'Outdoor folk' --control-share 0.1")
run("audience cycling --export seeds.csv")
run("lookalike seeds.csv --size 120 --save 'Like cyclists'")
run("labels add 'road racing' peloton saddle")
run("clicks train")
run("clicks predict")
forgotten = Path("exports/outdoor-folk/members.csv").read_text().splitlines()[1].split(",")[0]
run(f"forget {forgotten}")
Path("forgotten.txt").write_text(forgotten)

ws = it.Workspace.open("workspace")
Path("views").mkdir()
for view in it.sql(ws, "SHOW TABLES")["name"].to_pylist():
    pq.write_table(it.sql(ws, f"FROM {view}"), f"views/{view}.parquet")
