"""Whole runs: from log files to evaluated audiences, and then one more day."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from benchmarks.harness import measure
from benchmarks.speed.row import Row
from interest_tasks import pipeline
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles import profile
from interest_tasks.sessions.refresh import refresh
from interest_tasks.stages import each_shard
from interest_tasks.storage import database, pointers
from interest_tasks.storage.workspace import Workspace

ACTIVE_SHARE = 0.05


def set_last_day_aside(log: Path, users: int) -> list[Path]:
    """Move the last day's files out of the sources' folders, with the rows of only 5% of all users."""
    moved, active = [], None
    for source in ("searches", "impressions"):
        path = max((log / source).iterdir())
        is_csv = path.suffix == ".csv"
        rows = (pyarrow.csv.read_csv if is_csv else pyarrow.parquet.read_table)(path)
        active = active or pa.array(sorted(rows["user_id"].unique().to_pylist())[: int(users * ACTIVE_SHARE)])
        moved.append(log / f"{source}_{path.name}")
        write = pyarrow.csv.write_csv if is_csv else pyarrow.parquet.write_table
        write(rows.filter(pc.is_in(rows["user_id"], active)), moved[-1])
        path.unlink()
    return moved


def compare(ws: Workspace, peers: list[Row], last_day: list[Path]) -> list[Row]:
    """Beyond the three stages in `peers`, our run reads the ad log, finds labels, profiles and evaluates."""
    build = measure(_build, ws).cpu_seconds
    whole = Row(
        "Log files to evaluated audiences",
        "Those three in a row",
        build,
        sum(row.theirs for row in peers),
        10,
        all(row.agree for row in peers),
        "stage by stage, above",
    )

    full = build + measure(pipeline.assign, ws).cpu_seconds
    for path in last_day:
        path.rename(path.parent / path.name.replace("_", "/"))
    daily = measure(_one_more_day, ws).cpu_seconds
    plan = Plan.open(ws, str(pointers.publication(ws)))
    incremental = _scores(ws, plan)
    _profile_afresh(ws, plan)
    same = _scores(ws, plan) == incremental
    work = f"One more day after {len(plan.log.days) - 1}, {ACTIVE_SHARE:.0%} of users active"
    evidence = f"{incremental[0]:,} scores, against the same model's with nothing cached"
    return [whole, Row(work, "Our own full run", daily, full, 5, same, evidence)]


def _build(ws: Workspace) -> None:
    refresh(ws)
    pipeline.build(ws)


def _one_more_day(ws: Workspace) -> None:
    refresh(ws)
    pipeline.assign(ws, force=True)  # The gate would take so quiet a day for a broken one.


def _profile_afresh(ws: Workspace, plan: Plan) -> None:
    for other in Plan.stored(ws):
        ws.remove(f"profiles/{other.name}")
    each_shard(profile.profile, ws, plan)


def _scores(ws: Workspace, plan: Plan) -> tuple[int, int]:
    """How many there are, and a checksum."""
    with database.connect(ws) as con:
        profile.attach(ws, con, plan)
        return con.execute(
            "SELECT count(*), sum(hash(user_id, label_id, score, member)) FROM scores"
        ).fetchall()[0]
