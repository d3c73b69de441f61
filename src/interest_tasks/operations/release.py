"""Makes a build the current version, and an assignment the current publication, if the gate lets them by."""

import logging
from datetime import UTC, date, datetime, timedelta

from interest_tasks.audiences.rankings.publish import publish
from interest_tasks.errors import UserError
from interest_tasks.interests import edits
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles import profile
from interest_tasks.operations import gate, versions
from interest_tasks.sessions.health import DayHealth, day_health
from interest_tasks.sessions.snapshot import Log
from interest_tasks.storage import pointers
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

ACCEPTED = "current/accepted-faults.json"
"""Faults that were forced past the gate, and so never stop it again."""
EVENING = "18:00"
SHOWN_FINDINGS = 5


def promote(ws: Workspace, plan_name: str, force: bool = False) -> bool:
    """Make an evaluated build the current version. Return whether it now is."""
    plan = Plan.open(ws, plan_name)
    ws.require(f"models/{plan.version}/evaluate")
    pointer = pointers.model(ws)
    live = Plan.open(ws, pointer.version) if pointer else None
    if plan.historic:
        reason = "it was built for a past date"
    elif pointer and pointer.held:
        reason = f"a rollback holds {pointer.version}, until `interest-tasks rollback --release`"
    elif live and _is_overtaken(ws, plan, live):
        reason = f"{live.version} was built on a newer log or newer label edits. Start a new build."
    else:
        _pass_gate(ws, plan, live, force)
        if pointers.model(ws) != pointer:  # A rollback or another build came in between.
            return promote(ws, plan_name, force)
        versions.make_current(ws, plan.version)
        log.info("Version %s is current", plan.version)
        versions.prune(ws)
        return True
    if pointer and pointer.version == plan.version:
        return True
    log.warning("Version %s is kept, but does not become current: %s", plan.version, reason)
    versions.prune(ws)
    return False


def release(ws: Workspace, plan_name: str, force: bool = False) -> bool:
    """Publish an assignment. Return whether it is now the current publication."""
    plan = Plan.open(ws, plan_name)
    published = pointers.publication(ws)
    if published and published != plan.name:
        live = Plan.open(ws, published)
        pointer = pointers.model(ws)
        rolled_back = pointer is not None and pointer.held and live.version != plan.version
        _pass_gate(ws, plan, live, force, compare_sizes=not rolled_back)
    publish(ws, plan.name)
    published = pointers.publication(ws)
    if pointers.require_version(ws) != plan.version or (
        published and _is_overtaken(ws, plan, Plan.open(ws, published))
    ):
        log.warning("%s is not published: a newer version or a newer log came first", plan.name)
        return False
    pointers.set_publication(ws, plan.name)
    log.info("Published %s", plan.name)
    versions.prune(ws)
    return True


def _is_overtaken(ws: Workspace, plan: Plan, live: Plan) -> bool:
    """Whether `live` is nearer than `plan` to the workspace as it is now: a slow or repeated run is not."""
    if plan.kind == "build" and plan.edits != live.edits == edits.read(ws):
        return True
    stored = Log.read(ws)
    if plan.until != live.until:
        return plan.until < live.until and stored.days[-1] > plan.until  # Later days may have been dropped.
    return plan.log.fingerprint != live.log.fingerprint == stored.between(None, live.until).fingerprint


def _is_filling(ws: Workspace, day: date) -> bool:
    """Whether the day's searches stop early because it is today, or because files are not cut at midnight."""
    stored = ws.manifest(f"days/{day}")
    if stored is None or stored.facts.get("searches", {}).get("last", "")[11:] >= EVENING:
        return False
    spills = (
        {str(day - timedelta(1)), str(day)} <= file.facts["days"].keys()
        for file in ws.manifests("files/searches")
    )
    return day >= datetime.now(UTC).date() or any(spills)


def _faults(ws: Workspace, plan: Plan) -> list[gate.Fault]:
    """In the stored days, and in the searches that the plan read: those may have been corrected since."""
    read = [
        DayHealth(day.day, day.searches, 0, 0, 0, 0, 0, 0, 0, False, day.covered) for day in plan.log.stored
    ]
    factor, filling = ws.settings.operations.volume_factor, _is_filling(ws, plan.until)
    faults = {
        f.key(): f
        for days in (read, day_health(ws))
        for f in gate.broken_days(days, plan.until, factor, filling)
    }
    dropped = {manifest.key.removeprefix("dropped/") for manifest in ws.manifests("dropped")}
    return [f for _, f in sorted(faults.items()) if f.kind != "empty" or str(f.day) not in dropped]


def _pass_gate(ws: Workspace, plan: Plan, live: Plan | None, force: bool, compare_sizes: bool = True) -> None:
    """With nothing `live` there is nothing to protect, so the log's faults so far are accepted."""
    limits = ws.settings.operations
    faults = _faults(ws, plan)
    accepted = set(ws.read_json(ACCEPTED) or [])
    findings = [str(fault) for fault in gate.unaccepted(faults, accepted)]
    if live and compare_sizes and plan.settings.method == live.settings.method:
        before, after = profile.sizes(ws, live), profile.sizes(ws, plan)
        findings += gate.swinging_sizes(before, after, limits.size_factor)
    more = f"; and {len(findings) - SHOWN_FINDINGS} more" if len(findings) > SHOWN_FINDINGS else ""
    why = "; ".join(findings[:SHOWN_FINDINGS]) + more
    if force or live is None or not findings:
        if findings:
            log.warning("%s goes live although %s", plan.name, why)
        if faults:
            ws.write_json(ACCEPTED, sorted(accepted | {fault.key() for fault in faults}))
        return
    command, dag = ("build", "build_interests") if plan.kind == "build" else ("assign", "assign_interests")
    raise UserError(
        f"The gate stopped {plan.name}, and {live.name} stays current: {why}. "
        "Correct the files and ingest them again, or take them out with `interest-tasks ingest --drop`, "
        "and start a new run. "
        f"If the data is right, run `interest-tasks {command} --force`, or trigger {dag} with `force` on."
    )
