"""Curation: preview an edit to the labels, write it, and start the run that applies it."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from interest_tasks.audiences import curation
from interest_tasks.audiences.curation import Effect
from interest_tasks.audiences.label_file import Action, Change
from interest_tasks.audiences.rankings import publication
from interest_tasks.interests.label_names import fold

from . import runs
from .access import BUILD_DAG, VisitorDep
from .pages import Page, PageDep

router = APIRouter()


class Edit(BaseModel):
    action: Action
    label: str
    other: str = ""
    exclusions: str = ""
    undo: bool = False

    def change(self) -> Change:
        others = _listed(self.other) if self.action == "add" else [self.other.strip()]
        exclusions = tuple(_listed(self.exclusions))
        return Change(self.action, self.label, tuple(filter(None, others)), self.undo, exclusions)

    def names(self, text: str) -> bool:
        """Whether the seller typed it. The names of other held labels are for operators only."""
        return fold(text) in map(fold, (self.label, *self.change().others))


class Trial(Edit):
    """An edit to preview, and the click that led to it."""

    strike: str = ""
    restore: str = ""
    users_before: int | None = None

    def edit(self) -> Edit:
        struck = [text for text in _listed(f"{self.exclusions},{self.strike}") if text != self.restore]
        return Edit.model_validate(self.model_dump() | {"exclusions": ", ".join(struck)})


class Decision(Edit):
    force: bool = False
    """The seller has seen that it empties a saved audience."""


@router.get("/curation")
def form(page: PageDep, action: Action = "add", label: str = "") -> Response:
    return _render(page, Edit(action=action, label=label))


@router.post("/curation/preview")
def preview(page: PageDep, trial: Trial) -> Response:
    edit = trial.edit()
    return _render(page, edit, curation.preview(page.ws, edit.change()), trial.users_before)


@router.post("/curation")
def apply(page: PageDep, visitor: VisitorDep, decision: Decision) -> Response:
    visitor.require_trigger(BUILD_DAG)  # Before the edit is written, or the next build would apply it.
    edit = Edit.model_validate(decision.model_dump())
    effect = curation.preview(page.ws, edit.change())
    if not decision.force and any(one.empties for one in effect.audiences):
        return _render(page, edit, effect)  # Something has changed since the preview.
    curation.write(page.ws, edit.change(), effect, decision.force, visitor.name)
    return publish(page, visitor)


@router.post("/curation/publish")
def publish(page: PageDep, visitor: VisitorDep) -> Response:
    runs.start(visitor, BUILD_DAG, relabel=True)
    return page.next("/curation", "curated")


def _render(
    page: Page, edit: Edit, effect: Effect | None = None, users_before: int | None = None
) -> Response:
    return page.render(
        "curation.html",
        published=publication.load(page.ws),
        edit=edit,
        changes=curation.changes(page.ws),
        pending=curation.pending(page.ws),
        lingering=curation.lingering(page.ws),
        is_live=curation.is_live(page.ws),
        run=runs.unsettled(BUILD_DAG, "assign_interests"),
        effect=effect,
        brief=effect and effect.brief,
        before=users_before,
        min_size=page.ws.settings.audiences.min_size,
    )


def _listed(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))
