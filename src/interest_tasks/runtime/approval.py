"""Asks a person whether a build's labels may go live."""

import logging
from datetime import timedelta

from airflow.providers.standard.operators.hitl import request_input

from interest_tasks.errors import UserError
from interest_tasks.interests.plan import Plan
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)


def review(ws: Workspace, plan_name: str) -> None:
    """Return if the build may go on. While it waits, the task holds no worker, and then starts again."""
    plan, settings = Plan.open(ws, plan_name), ws.settings.operations
    facts = ws.require(f"models/{plan.version}/labels").facts
    new, vanished = facts["new"], facts["vanished"]
    log.info("%d new and %d vanished label(s)", len(new), len(vanished))
    if not settings.approval or plan.historic or not (new or vanished):
        return
    answer = request_input(
        subject=f"Version {plan.version}: {len(new)} new and {len(vanished)} vanished labels",
        body=f"{_section('New', new)}\n\n{_section('Vanished', vanished)}",
        options=["Approve", "Reject"],
        defaults="Reject",
        timeout=timedelta(hours=settings.approval_hours),
    )
    if answer["chosen_options"] != ["Approve"]:
        why = f"had no answer in {settings.approval_hours:g} hours" if answer["timedout"] else "was rejected"
        raise UserError(
            f"Version {plan.version} {why}, and the current version stays. "
            "Edit the labels on the Audiences page, or clear this task to be asked again."
        )


def _section(title: str, labels: list[str]) -> str:
    """Markdown. Labels come from what people typed, so they go in a code block, where nothing is markup."""
    lines = "\n".join(f"    {' '.join(label.split())}" for label in labels)
    return f"**{title}**\n\n{lines or 'None'}"
