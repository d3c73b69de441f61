"""Makes a build the current version, and an assignment the current publication, if the gate lets them by."""

import logging
from datetime import timedelta

from interest_tasks import current
from interest_tasks.audiences.publish import publish
from interest_tasks.errors import UserError
from interest_tasks.interests import profiles
from interest_tasks.interests.plan import Plan
from interest_tasks.logs.health import day_health
from interest_tasks.logs.log import Log
from interest_tasks.operations import gate, versions
from interest_tasks.workspace import Workspace

log = logging.getLogger(__name__)

SHOWN_FINDINGS = 5


def promote(ws: Workspace, plan_name: str, force: bool = False) -> bool:
    """Make an evaluated build the current version. Return whether it now is."""
    plan = Plan.open(ws, plan_name)
    ws.require(f"models/{plan.version}/evaluate")
    pointer = current.model(ws)
    live = Plan.open(ws, pointer.version) if pointer else None
    if plan.historic:
        reason = "it was built for a past date"
    elif pointer and pointer.held:
        reason = f"a rollback holds {pointer.version}, until `interest-tasks rollback --release`"
    elif live and _is_overtaken(ws, plan, live):
        reason = f"{live.version} was built on later days"
    else:
        if live:
            _pass_gate(ws, plan, live, force, compare_sizes=True)
        if current.model(ws) != pointer:  # A rollback or another build came in between.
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
    published = current.publication(ws)
    if published and published != plan.name:
        live = Plan.open(ws, published)
        pointer = current.model(ws)
        rolled_back = pointer is not None and pointer.held and live.version != plan.version
        _pass_gate(ws, plan, live, force, compare_sizes=not rolled_back)
    publish(ws, plan.name)
    published = current.publication(ws)
    if current.require_version(ws) != plan.version or (
        published and _is_overtaken(ws, plan, Plan.open(ws, published))
    ):
        log.warning("%s is not published: a newer version or a later day came first", plan.name)
        return False
    current.set_publication(ws, plan.name)
    log.info("Published %s", plan.name)
    versions.prune(ws)
    return True


def _is_overtaken(ws: Workspace, plan: Plan, live: Plan) -> bool:
    """Whether `live` read later days than `plan`, and they have not been dropped since."""
    return plan.until < live.until and Log.read(ws).days[-1] > plan.until


def _pass_gate(ws: Workspace, plan: Plan, live: Plan, force: bool, compare_sizes: bool) -> None:
    limits = ws.settings.operations
    # Days that were still filling in when `live` passed have not been judged yet.
    judged = max([*live.log.covered_days, live.until - timedelta(max(gate.LAG_DAYS.values()))])
    findings = gate.broken_days(day_health(ws), judged, plan.until, limits.volume_factor)
    if compare_sizes and plan.settings.method == live.settings.method:
        before, after = profiles.sizes(ws, live), profiles.sizes(ws, plan)
        findings += gate.swinging_sizes(before, after, limits.size_factor)
    if not findings:
        return
    more = f"; and {len(findings) - SHOWN_FINDINGS} more" if len(findings) > SHOWN_FINDINGS else ""
    why = "; ".join(findings[:SHOWN_FINDINGS]) + more
    if force:
        log.warning("Forced past the gate: %s", why)
        return
    command, dag = ("build", "build_interests") if plan.kind == "build" else ("assign", "assign_interests")
    raise UserError(
        f"The gate stopped {plan.name}, and {live.name} stays current: {why}. "
        "Correct the files and ingest them again, or take them out with `interest-tasks ingest --drop`. "
        f"If the data is right, run `interest-tasks {command} --force`, or trigger {dag} with `force` on."
    )
