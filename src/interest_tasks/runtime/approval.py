"""Asks a person whether a build's labels may replace the live ones."""

import logging
from datetime import timedelta

from airflow.providers.standard.operators.hitl import request_input

from interest_tasks.errors import UserError
from interest_tasks.interests.model import read_labels
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)


def review(ws: Workspace, version: str, live: str | None) -> None:
    """Return if `version` may replace `live`.

    While it waits, the task holds no worker, and then starts again from its top. Airflow matches an answer to
    its question by the subject, so if another version has gone live meanwhile, the person is asked afresh.
    """
    before, after = read_labels(ws, live) if live else [], read_labels(ws, version)
    old_ids, new_ids = {label.label_id for label in before}, {id for label in after for id in label.ids}
    new = [label.label for label in after if label.label_id not in old_ids]
    vanished = [label.label for label in before if label.label_id not in new_ids]
    subject = f"Version {version}: {len(new)} new and {len(vanished)} vanished labels"
    subject += f", compared with {live}" if live else ""
    log.info(subject)
    settings = ws.settings.operations
    if not settings.approval or not (new or vanished):
        return
    answer = request_input(
        subject=subject,
        body=f"{_section('New', new)}\n\n{_section('Vanished', vanished)}\n\n"
        "It has passed the gate. Its report is in this run's **Audiences** tab.",
        options=["Approve", "Reject"],
        defaults="Reject",
        timeout=timedelta(hours=settings.approval_hours),
    )
    if answer["chosen_options"] != ["Approve"]:
        why = f"had no answer in {settings.approval_hours:g} hours" if answer["timedout"] else "was rejected"
        raise UserError(
            f"Version {version} {why}, and did not go live. "
            "Edit the labels on the Audiences page, or clear this task to be asked again."
        )


def _section(title: str, labels: list[str]) -> str:
    """Markdown. Labels come from what people typed, so they go in a code block, where nothing is markup."""
    lines = "\n".join(f"    {' '.join(label.split())}" for label in labels)
    return f"**{title}**\n\n{lines or 'None'}"
