"""What each experiment has shown so far. It is worked out from today's log, so late files and erasures count."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import zip_longest

import numpy as np
import pyarrow as pa

from interest_tasks.audiences.control import attach as attach_control
from interest_tasks.audiences.define.saved import Saved
from interest_tasks.audiences.experiments import actions, inference, sides
from interest_tasks.audiences.experiments.artifacts import Experiment
from interest_tasks.audiences.experiments.inference import Effect, Stratum
from interest_tasks.reports.html import FEW
from interest_tasks.sessions.snapshot import Log
from interest_tasks.storage import database
from interest_tasks.storage.artifacts import Manifest, fingerprint
from interest_tasks.storage.scans import tagged, view_select
from interest_tasks.storage.workspace import ERASURE_MARK, Workspace


@dataclass(frozen=True)
class Measure:
    name: str
    treated: float
    control: float
    """Each side's total."""
    is_sparse: bool
    """Whether one of the totals comes from only a few people, or none."""
    effect: Effect | None


@dataclass(frozen=True)
class Result:
    segment_id: str
    treated_users: int
    control_users: int
    """People, on the sides that they were last measured on."""
    reached_users: int
    """Those of the control group who were exported in another segment."""
    reached_through: dict[str, int]
    first_day: date
    last_day: date | None
    """None until the log has a day after the first delivery."""
    measures: list[Measure]
    facts: Experiment

    @property
    def is_running(self) -> bool:
        return bool(self.facts.phases[-1].share)

    @property
    def notes(self) -> list[str]:
        """What a reader must know of how it ran."""
        shares = [f"{100 * share:g}%" for share in dict.fromkeys(x.share for x in self.facts.phases) if share]
        redefined = [day for day in self.facts.redefined_on if day > self.first_day]
        notes = []
        if len(shares) > 1:
            notes.append(
                f"The control share has been {' and '.join(shares)}. Each stretch of days is compared apart."
            )
        if redefined:
            notes.append(
                f"The audience was redefined as of {redefined[-1]}. Its earlier members still count."
            )
        if self.facts.extended_by:
            notes.append(
                f"The lift includes any ads on {', '.join(self.facts.extended_by)}: an audience that builds on "
                "this one leaves out its control group too."
            )
        return notes


_latest: dict[str, tuple[str, Result]] = {}
"""By segment id, the last result and a fingerprint of its inputs: a page and its card ask for the same one."""


def of(ws: Workspace, audience: Saved) -> Result | None:
    """None unless the audience has been exported with a control share."""
    return next(iter(results(ws, audience.segment_id)), None)


def results(ws: Workspace, segment_id: str | None = None) -> list[Result]:
    """Of every experiment, those of deleted audiences too, or of one."""
    wanted = {name: one for name, one in sides.readable(ws).items() if segment_id in (None, name)}
    if not wanted:
        return []
    log = Log.read(ws, later_events=True)
    shared = [ws.location, log.fingerprint, ws.read(ERASURE_MARK), actions.measures(ws)]
    inputs = {name: fingerprint([shared, one.folder, one.facts]) for name, one in wanted.items()}
    if stale := {name: one for name, one in wanted.items() if _latest.get(name, [None])[0] != inputs[name]}:
        with database.connect(ws) as con:
            actions.attach(
                ws, con, log.between(min(x.facts.phases[0].first_day for x in stale.values()), None)
            )
            attach_sides(ws, con, stale)
            for name, one in stale.items():
                _latest[name] = inputs[name], _result(ws, con, name, one, log.days or [date.min])
    return [_latest[name][1] for name in wanted]


def attach_sides(ws: Workspace, con: database.Connection, stored: Mapping[str, Manifest[Experiment]]) -> None:
    """Create the view `sides` of these experiments. It needs `links`."""
    phases = [
        {
            "segment_id": segment_id,
            "phase": number,
            "share": phase.share,
            "first_day": phase.first_day,
            "last_day": following and following.first_day - timedelta(1),
            "exported_at": phase.exported_at.replace(tzinfo=None),
        }
        for segment_id, one in stored.items()
        for number, (phase, following) in enumerate(zip_longest(one.facts.phases, one.facts.phases[1:]))
        if phase.share
    ]
    con.from_arrow(pa.Table.from_pylist(phases)).project("* REPLACE (last_day::DATE AS last_day)").create(
        "phases"
    )
    files = {segment_id: [ws.url(one, "entries.parquet")] for segment_id, one in stored.items()}
    view_select(con, "entries", tagged("segment_id", files))
    attach_control(con)
    database.create_view(con, "sides", "audiences/experiments/sides")


def _result(
    ws: Workspace, con: database.Connection, segment_id: str, stored: Manifest[Experiment], days: list[date]
) -> Result:
    phases, today = stored.facts.phases, days[-1]
    # Retention may have taken its first days.
    first_day = max(days[0], next(phase.first_day for phase in phases if phase.share))
    end = today if phases[-1].share else min(today, phases[-1].first_day - timedelta(1))
    database.view_parquet(con, "reached", [ws.url(stored, "reached.parquet")])
    [(treated, control, reached, through)] = database.query(
        con, "audiences/experiments/groups", segment_id=segment_id, today=max(today, first_day)
    ).fetchall()
    rows = database.query(
        con, "audiences/experiments/outcomes", segment_id=segment_id, today=today
    ).to_arrow_table()
    measures = [_measure(name, rows) for name in actions.measures(ws)]
    last_day = end if first_day <= end else None
    return Result(
        segment_id, treated, control, reached, through or {}, first_day, last_day, measures, stored.facts
    )


def _measure(name: str, rows: pa.Table) -> Measure:
    phases, people, control, outcomes = (rows[x].to_numpy() for x in ("phase", "person", "is_control", name))
    in_each = (phases == phase for phase in np.unique(phases))
    effect = inference.effect([Stratum(people[own], control[own], outcomes[own]) for own in in_each])
    fewest = min(len(np.unique(people[side & (outcomes > 0)])) for side in (control, ~control))
    return Measure(
        name, float(outcomes[~control].sum()), float(outcomes[control].sum()), fewest < FEW, effect
    )
