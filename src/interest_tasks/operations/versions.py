"""Which versions of a model have been current, going back to one, and deleting old ones."""

import logging

from interest_tasks.audiences.rankings.publish_activity import prune_months
from interest_tasks.clicks.plan import Plan as ClickPlan
from interest_tasks.errors import UserError
from interest_tasks.interests.plan import Plan
from interest_tasks.sessions import links
from interest_tasks.storage import pointers
from interest_tasks.storage.pointers import INTERESTS, Kind
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

KEPT_ASSIGNMENTS = 3
"""Besides the published one: those that are running, and the one that a page may still be reading."""


def history(ws: Workspace, kind: Kind = INTERESTS) -> list[str]:
    """The stored versions that have been current, in the order that rollbacks go back through."""
    return [version for version in ws.read_json(kind.history) or [] if kind.evaluation(ws, version)]


def kept(ws: Workspace, kind: Kind = INTERESTS) -> list[str]:
    """The current version and those to roll back to. Pruning keeps them, however many builds have failed since."""
    pointer = pointers.model(ws, kind)
    return history(ws, kind)[-ws.settings.operations.keep_versions :] + ([pointer.version] if pointer else [])


def make_current(ws: Workspace, version: str, kind: Kind = INTERESTS) -> None:
    known, live = history(ws, kind), pointers.model(ws, kind)
    if live and live.version in known:  # Versions that were rolled back are the last to go back to.
        after = known.index(live.version) + 1
        known = known[after:] + known[:after]
    ws.write_json(kind.history, [*(earlier for earlier in known if earlier != version), version])
    pointers.set_model(ws, pointers.CurrentModel(version), kind)


def rollback(ws: Workspace, version: str | None = None, kind: Kind = INTERESTS) -> str:
    """Go back to `version`, or else to the one before the current one, and hold it there."""
    live, known = pointers.require_version(ws, kind), history(ws, kind)
    if version is None:
        earlier = known[: known.index(live)] if live in known else known
        if not earlier:
            raise UserError(f"There is no version before {live} to go back to.")
        version = earlier[-1]
    elif version not in known:
        raise UserError(f"{version} was never current, or has been pruned. Choose from: {', '.join(known)}.")
    pointers.set_model(ws, pointers.CurrentModel(version, held=True), kind)
    return version


def release_hold(ws: Workspace, kind: Kind = INTERESTS) -> str:
    """Let the next build replace the version that a rollback went back to."""
    pointer = pointers.model(ws, kind)
    if pointer is None or not pointer.held:
        raise UserError("No rollback is holding a version.")
    pointers.set_model(ws, pointers.CurrentModel(pointer.version), kind)
    return pointer.version


def prune(ws: Workspace) -> list[str]:
    """Delete old builds and assignments, and return their names."""
    limits, stored = ws.settings.operations, Plan.stored(ws)
    builds = [plan for plan in stored if plan.kind == "build"]
    names = {
        pointers.publication(ws),
        *kept(ws),
        *[plan.name for plan in builds if not plan.historic][-limits.keep_versions :],
        *[plan.name for plan in builds if plan.historic][-limits.keep_past_builds :],
        *[plan.name for plan in stored if plan.kind == "assignment"][-KEPT_ASSIGNMENTS:],
    }
    names |= {plan.version for plan in stored if plan.name in names}
    needed = {prefix for plan in stored if plan.name in names for prefix in plan.prefixes}
    old = [plan for plan in stored if plan.name not in names]
    for plan in old:
        # The plan itself goes last: if this is cut short, the next pruning still finds what is left.
        for prefix in plan.prefixes:
            if prefix not in needed:
                ws.remove(prefix)
    links.prune(ws, [plan.log for plan in (*Plan.stored(ws), *ClickPlan.stored(ws))])
    prune_months(ws)
    folders = ws.collect_garbage()
    if old or folders:
        log.info("Pruned %d old build(s) and assignment(s), and %d unused folder(s)", len(old), folders)
    return [plan.name for plan in old]
