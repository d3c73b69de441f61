"""Saving, renaming, deleting and restoring an audience.

A change is first answered with its review. That form sends it again with the revision that was shown, and it is
made only if that revision is still the stored one.
"""

import json
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field, Json, model_validator

from interest_tasks.audiences import impact
from interest_tasks.audiences.browse import overview
from interest_tasks.audiences.define import definitions, saved
from interest_tasks.audiences.define.definitions import Definition
from interest_tasks.audiences.define.saved import Saved
from interest_tasks.errors import UserError

from .access import VisitorDep
from .pages import Page, PageDep

router = APIRouter()

Weights = Annotated[dict[str, Annotated[float, Field(gt=0, le=1)]], Field(min_length=1)]


class Request(BaseModel):
    reviewed: str | None = None

    def has_seen(self, stored: Saved | None) -> bool:
        return self.reviewed == _revision(stored)


class Draft(Request):
    name: str = ""
    expression: str = ""
    weights: Json[Weights] | None = None
    """The lookalike that was shown, in place of an expression."""
    same_rule: bool = False
    """Only the name, the control share or the destinations change."""
    size: int | None = None
    campaign: str = ""
    start: str = ""
    end: str = ""
    """The forecast's dates. They are not saved, only passed on to the card."""
    control_percent: float | None = None
    editing: str | None = None
    as_copy: bool = False
    opened_revision: str | None = None
    opened_percent: float = 0
    """What the form began with."""
    destinations: Json[dict[str, str]] | None = None
    """None if the form offers no choice."""
    opened_destinations: Json[dict[str, str]] | None = None

    @model_validator(mode="before")
    @classmethod
    def _gather_destinations(cls, fields: Any) -> Any:
        """The form has a box `to.NAME` and a field `id.NAME` for each. A review sends them on as one."""
        if not isinstance(fields, dict) or "opened_destinations" not in fields:
            return fields
        names = (field.removeprefix("to.") for field in fields if field.startswith("to."))
        ticked = {name: str(fields.get(f"id.{name}", "")).strip() for name in names}
        return {"destinations": json.dumps(ticked), **fields}

    def record(self, page: Page, stored: Saved | None) -> Saved:
        # What the seller left alone must not undo what someone else has set.
        keeps_share = self.control_percent is None or (stored and self.control_percent == self.opened_percent)
        share = None if keeps_share else (self.control_percent or 0) / 100
        chosen = None if stored and self.destinations == self.opened_destinations else self.destinations
        if not self.same_rule:
            rule = Definition(self.weights) if self.weights else self.expression
            record = definitions.draft(page.ws, self.name, rule, self.size, share, stored, chosen)
            return definitions.for_campaign(page.ws, record, self.campaign)
        if not stored or stored.segment_id != self.editing:
            raise UserError("This audience has been deleted. It can be restored from the list under Saved.")
        return replace(
            stored,
            name=self.name.strip(),
            control_share=stored.control_share if share is None else share,
            destinations=stored.destinations if chosen is None else chosen,
        )


@router.post("/saved")
def save(page: PageDep, visitor: VisitorDep, draft: Draft) -> Response:
    editing = None if draft.as_copy else draft.editing
    opened = saved.by_id(page.ws, editing) if editing else None
    if draft.as_copy:
        saved.require_free_name(page.ws, Saved(draft.name.strip(), {}, segment_id="not yet given"))
    stored = opened or saved.find(page.ws, draft.name)
    record = draft.record(page, stored)
    saved.require_free_name(page.ws, record)
    is_new = not stored and not editing
    if draft.has_seen(stored) or (is_new and impact.size(page.ws, record).reaches_all):
        saved.write(page.ws, record, over=stored, by=visitor.name)
        return page.next(f"/saved/{record.segment_id}", "saved", start=draft.start, end=draft.end)
    if opened:
        clash = "changed" if draft.opened_revision != opened.revision else None
    else:
        clash = "taken" if stored else "deleted" if editing else None
    return _review(page, draft, stored, record, "save", clash)


@router.post("/saved/{segment_id}/delete")
def delete(page: PageDep, visitor: VisitorDep, segment_id: str, request: Request) -> Response:
    stored = saved.read(page.ws, segment_id)
    if not request.has_seen(stored):
        return _review(page, request, stored, None, "delete")
    saved.delete(page.ws, stored, by=visitor.name)
    return page.next("/saved", "deleted")


@router.post("/saved/{segment_id}/undo")
def undo(page: PageDep, segment_id: str, request: Request) -> Response:
    segment_id, stored, earlier = saved.undoable(page.ws, segment_id)
    if not request.has_seen(stored):
        return _review(page, request, stored, earlier, "undo")
    saved.undo(page.ws, segment_id, over=stored)
    return page.next(f"/saved/{segment_id}" if earlier else "/saved", "undone")


def _review(
    page: Page,
    request: Request,
    before: Saved | None,
    after: Saved | None,
    action: str,
    clash: str | None = None,
) -> Response:
    fields = request.model_dump(exclude_defaults=True, round_trip=True) | {"reviewed": _revision(before)}
    return page.render(
        "review.html",
        address=page.request.url.path,
        fields=fields,
        action=action,
        clash=clash,
        before=before,
        after=after,
        definitions=[one and overview.wording(page.ws, one) for one in (before, after)],
        last_edit=before and saved.last_edit(page.ws, before.segment_id),
        impacts=impact.of_saving(page.ws, before, after),
        min_size=page.ws.settings.audiences.min_size,
    )


def _revision(stored: Saved | None) -> str:
    return stored.revision if stored else "none"
