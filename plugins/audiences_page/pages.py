"""What every route is given: the workspace, the visitor, and the three ways to answer."""

import math
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated
from urllib.parse import quote, urlencode

import jinja2
from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse

from interest_tasks.audiences import curation
from interest_tasks.audiences.define import choices, expressions
from interest_tasks.audiences.experiments import planning, results
from interest_tasks.errors import UserError
from interest_tasks.reports import html
from interest_tasks.storage.workspace import Workspace

from .access import Visitor, VisitorDep

TEMPLATES = html.environment(Path(__file__).parent / "templates")
TEMPLATES.tests["finite"] = math.isfinite
TEMPLATES.globals.update(experiments=results, planning=planning)
# Where a lift goes on a bar, in percent: a log scale from half to four times.
TEMPLATES.filters["place"] = lambda ratio: round(100 * math.log(2 * min(max(ratio, 0.5), 4), 8), 1)


@jinja2.pass_context
def _people(context: jinja2.runtime.Context, value: float | None) -> str:
    return html.people(value, exact=_is_operator(context))


@jinja2.pass_context
def _few(context: jinja2.runtime.Context, value: float) -> bool:
    """Whether `people` hides this count, and so no share, bar or ratio may give it away."""
    return value < html.FEW and not _is_operator(context)


def _is_operator(context: jinja2.runtime.Context) -> bool:
    return bool((visitor := context.get("visitor")) and visitor.operator)


TEMPLATES.filters["people"], TEMPLATES.tests["few"] = _people, _few

# Scripts can read Airflow's login, so a query that slipped past escaping must still be unable to run.
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; "
    "connect-src 'self'; frame-src 'self'; frame-ancestors 'self'; form-action 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Page:
    request: Request
    visitor: Visitor | None

    @cached_property
    def ws(self) -> Workspace:
        location = os.environ.get("INTEREST_TASKS_WORKSPACE")
        if not location:
            raise UserError("Set INTEREST_TASKS_WORKSPACE for Airflow's API server, and restart it.")
        return Workspace.open(location)

    def url(self, path: str, **query: object) -> str:
        given = urlencode({name: value for name, value in query.items() if value})
        return f"{self.request.scope['root_path']}{quote(path)}{'?' * bool(given)}{given}"

    def text(self, template: str, /, **context: object) -> str:
        path = self.request.url.path.removeprefix(self.request.scope["root_path"])
        shared = {
            "url": self.url,
            "quote": expressions.quote,
            "visitor": self.visitor,
            "section": path.strip("/").partition("/")[0] or "labels",
            "labels_are_live": lambda: curation.is_live(self.ws),
            "destinations": lambda: self.ws.settings.audiences.every_destination,
            "chosen": lambda audience: choices.made(self.ws.settings.audiences, audience),
            "done": self.request.query_params.get("done"),
        }
        return TEMPLATES.get_template(template).render(shared | context)

    def render(self, template: str, status: int = 200, /, **context: object) -> Response:
        return HTMLResponse(self.text(template, **context), status, HEADERS)

    def next(self, path: str, done: str, **query: object) -> Response:
        """Answer a change by sending the browser on, to a page that confirms it."""
        return Response(status_code=204, headers=HEADERS | {"X-Next": self.url(path, done=done, **query)})

    def download(self, name: str, content: str | bytes) -> Response:
        disposition = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(content, headers=HEADERS | disposition, media_type="application/octet-stream")


def _page(request: Request, visitor: VisitorDep) -> Page:
    return Page(request, visitor)


PageDep = Annotated[Page, Depends(_page)]
