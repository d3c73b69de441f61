"""Makes a build the current version, and an assignment the current publication, if the gate lets them by."""

import logging
from collections.abc import Callable

from interest_tasks.audiences.rankings.publish import write_rankings
from interest_tasks.evaluation.artifacts import EVALUATION
from interest_tasks.interests import edits
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles import profile
from interest_tasks.operations import admission, gate, versions
from interest_tasks.operations.admission import Outcome
from interest_tasks.storage import pointers
from interest_tasks.storage.pointers import INTERESTS
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

Approval = Callable[[Workspace, str, str | None], None]
"""Given a version and the live one that it is about to replace, raises a UserError to stop it."""


def promote(ws: Workspace, plan_name: str, force: bool = False, approve: Approval | None = None) -> Outcome:
    """Make an evaluated build the current version, unless it stays aside. The gate raises a UserError."""
    plan = Plan.open(ws, plan_name)
    report = ws.url(ws.require(EVALUATION.at(plan.version)), "report.html")
    pointer = pointers.model(ws)
    live = Plan.open(ws, pointer.version) if pointer else None
    aside = None
    if live is None or live.version != plan.version:
        aside = _why_aside(ws, plan, live, bool(pointer and pointer.held), force)
        if aside is None:
            advice = f"{admission.how_to_force('build', 'build_interests')}\nReport: {report}"
            faults = _pass_gate(ws, plan, live, force, advice)
            if approve:
                approve(ws, plan.version, live.version if live else None)
            if pointers.model(ws) != pointer:  # A rollback or another build came in between.
                return promote(ws, plan_name, force, approve)
            admission.accept(ws, INTERESTS, (faults | {_sizes_key(plan)}) if force else faults)
            versions.make_current(ws, plan.version)
    versions.prune(ws)
    return Outcome(plan.version, report, aside)


def publish(ws: Workspace, plan_name: str, force: bool = False) -> bool:
    """Publish an assignment. Return whether it is now the current publication."""
    plan = Plan.open(ws, plan_name)
    if _is_stale(ws, plan):
        return False
    published = pointers.publication(ws)
    if published and published != plan.name:
        live = Plan.open(ws, published)
        advice = admission.how_to_force("assign", "assign_interests")
        chosen = live.version != plan.version and _was_chosen(ws, plan)
        admission.accept(ws, INTERESTS, _pass_gate(ws, plan, live, force, advice, compare_sizes=not chosen))
    write_rankings(ws, plan.name)
    if _is_stale(ws, plan):  # Publishing takes a while, and another run may have finished meanwhile.
        return False
    pointers.set_publication(ws, plan.name)
    log.info("Published %s", plan.name)
    versions.prune(ws)
    return True


def _why_aside(ws: Workspace, plan: Plan, live: Plan | None, held: bool, force: bool) -> str | None:
    if plan.historic:
        return "it was built for a past date."
    if live is None:
        return None
    if held:
        return admission.held(INTERESTS, live.version)
    if plan.edits != live.edits == edits.read(ws) or admission.is_overtaken(ws, plan.log, live.log):
        return f"{live.version} was built on a newer log or newer label edits. Start a new build."
    method = plan.settings.method
    # Opened afresh, the workspace has its own method, without this run's options.
    if not force and method != live.settings.method and method != Workspace.open(ws.location).settings.method:
        return (
            f"it is a one-off by the {method} method, so {live.version} stays live. To switch, "
            f'set method = "{method}" in interest-tasks.toml, or build again with --force (Force in the form).'
        )
    return None


def _is_stale(ws: Workspace, assignment: Plan) -> bool:
    published = pointers.publication(ws)
    stale = pointers.require_version(ws) != assignment.version or (
        published is not None and admission.is_overtaken(ws, assignment.log, Plan.open(ws, published).log)
    )
    if stale:
        log.warning("%s is not published: a newer version or a newer log came first", assignment.name)
    return stale


def _was_chosen(ws: Workspace, plan: Plan) -> bool:
    """Whether a person forced this version or rolled back to it, and so expects other sizes."""
    pointer = pointers.model(ws)
    return bool(pointer and pointer.held) or _sizes_key(plan) in admission.accepted(ws, INTERESTS)


def _sizes_key(plan: Plan) -> str:
    return f"{plan.version} sizes"


def _pass_gate(
    ws: Workspace, plan: Plan, live: Plan | None, force: bool, advice: str, compare_sizes: bool = True
) -> set[str]:
    """Raise a UserError, or return the faults to accept once the plan goes live."""
    findings, faults = admission.new_faults(ws, INTERESTS, plan.log)
    if findings:
        advice = f"{admission.MEND_THE_LOG} {advice}"
    if live and compare_sizes:
        before, after = profile.sizes(ws, live), profile.sizes(ws, plan)
        findings += gate.swinging_sizes(before, after, ws.settings.operations.size_factor)
    admission.enforce(plan.name, findings, live.name if live and not force else None, advice)
    return faults
