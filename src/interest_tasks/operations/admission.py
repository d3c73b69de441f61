"""The checks that a build, an assignment and a click model all pass before they go live."""

import logging
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta

from interest_tasks.errors import UserError
from interest_tasks.ingest.artifacts import DAY, DROPPED_DAY, FILE, by_day
from interest_tasks.ingest.files import file_versions
from interest_tasks.operations import gate
from interest_tasks.sessions.health import DayHealth, day_health
from interest_tasks.sessions.snapshot import Log
from interest_tasks.storage import pointers
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

EVENING = "18:00"
MAX_FINDINGS = 5
MEND_THE_LOG = (
    "Correct the files and ingest them again, or take them out with `interest-tasks ingest --drop`, "
    "and start a new run."
)


@dataclass(frozen=True)
class Outcome:
    """What became of a version that the gate did not stop."""

    version: str
    report: str
    aside: str | None = None
    """Why it is kept without going live."""

    @property
    def is_live(self) -> bool:
        return self.aside is None

    def __str__(self) -> str:
        state = "is live." if self.is_live else f"did not go live, and is kept: {self.aside}"
        return f"Version {self.version} {state}\nReport: {self.report}"


def held(kind: pointers.Kind, version: str) -> str:
    return f"a rollback holds {version}, until `{kind.rollback_command} --release`."


def is_overtaken(ws: Workspace, read: Log, live: Log) -> bool:
    """Whether the live result was made from a newer log than `read`, which a slow or repeated run used."""
    stored, until, live_until = Log.read(ws), read.days[-1], live.days[-1]
    if live_until not in stored.days:
        stored = Log.read(ws, later_events=True)
    if until != live_until:
        return until < live_until and stored.days[-1] > until  # Later days may have been dropped.
    return read.fingerprint != live.fingerprint == stored.between(None, until).fingerprint


def new_faults(ws: Workspace, kind: pointers.Kind, read: Log) -> tuple[list[str], set[str]]:
    """Messages for the log's faults that no one has accepted, and the keys of all its faults, for `accept`.

    What was accepted for the audiences holds for click models too, but not the other way round.
    """
    faults = _faults(ws, read)
    known = accepted(ws, pointers.INTERESTS) | accepted(ws, kind)
    return [str(fault) for fault in gate.unaccepted(faults, known)], {fault.key() for fault in faults}


def accepted(ws: Workspace, kind: pointers.Kind) -> set[str]:
    return set(ws.read_json(kind.accepted_faults) or [])


def accept(ws: Workspace, kind: pointers.Kind, keys: set[str]) -> None:
    if keys:
        ws.write_json(kind.accepted_faults, sorted(accepted(ws, kind) | keys))


def enforce(name: str, findings: list[str], protected: str | None, advice: str) -> None:
    """Stop `name` from replacing `protected` if the gate found anything. With none to protect, only warn."""
    if not findings:
        return
    more = f"; and {len(findings) - MAX_FINDINGS} more" if len(findings) > MAX_FINDINGS else ""
    why = "; ".join(findings[:MAX_FINDINGS]) + more
    if protected:
        raise UserError(f"The gate stopped {name}, and {protected} stays live: {why}. {advice}")
    log.warning("The gate lets %s by, although %s.", name, why)


def how_to_force(command: str, dag_id: str) -> str:
    return f"If the data is right, run `interest-tasks {command} --force`, or trigger {dag_id} with Force on."


def _faults(ws: Workspace, read: Log) -> list[gate.Fault]:
    """The faults of the days as stored now, and as the run read them: they may have been corrected since."""
    until = read.days[-1]
    if read.has_events:  # They may be ahead of the searches, which are then late and not empty.
        until = min(until, file_versions.today(by_day(ws, DAY)) or until)
    as_read = [
        DayHealth(day.day, day.searches, 0, 0, 0, 0, 0, 0, 0, False, day.covered) for day in read.stored
    ]
    factor, filling = ws.settings.operations.volume_factor, _is_filling(ws, until)
    in_read, in_stored = (
        gate.broken_days(days, until, factor, filling) for days in (as_read, day_health(ws))
    )
    faults = {f.key(): replace(f, by_session=True) for f in in_read} | {f.key(): f for f in in_stored}
    # What the run read, and clicked impressions, are counted on the day on which their session closes.
    # So a flood just before midnight shows in those counts on the next day too.
    flooded = {f.day for f in in_stored if f.kind == "flooded" and f.source != "clicks"}
    dropped = set(by_day(ws, DROPPED_DAY))
    excused = {"flooded": {day + timedelta(1) for day in flooded} - flooded, "empty": dropped}
    return [fault for _, fault in sorted(faults.items()) if fault.day not in excused.get(fault.kind, ())]


def _is_filling(ws: Workspace, day: date) -> bool:
    """Whether the day's searches stop early because it is today, or because files are not cut at midnight."""
    stored = ws.manifest(DAY.at(day))
    searches = stored.facts.get("searches") if stored else None
    if stored is None or (searches and (searches.last or "")[11:] >= EVENING):
        return False
    spills = (
        {str(day - timedelta(1)), str(day)} <= file.facts.days.keys()
        for file in ws.manifests(FILE.at("searches"))
    )
    return day >= datetime.now(UTC).date() or any(spills)
