"""The application: every route behind one guard, and every failure as a message that says what to do."""

import logging
from pathlib import Path

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from starlette.exceptions import HTTPException as AnyHTTPException

from interest_tasks.audiences.rankings.publication import NothingPublished
from interest_tasks.errors import UserError

from . import access, builder, curation, held, labels, lookalikes, reports, saved_audiences, saving, users
from .pages import HEADERS, Page

log = logging.getLogger(__name__)

# Routes instead of a StaticFiles mount or a schema, since those would escape the guard.
app = FastAPI(dependencies=[Depends(access.viewer)], openapi_url=None)
for part in (labels, builder, saved_audiences, saving, lookalikes, curation, held, users, reports):
    app.include_router(part.router)


@app.get("/page.js")
def script() -> Response:
    return FileResponse(Path(__file__).parent / "static" / "page.js", headers=HEADERS)


@app.exception_handler(UserError)
@app.exception_handler(OSError)
@app.exception_handler(RequestValidationError)
@app.exception_handler(AnyHTTPException)
def explain(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        error = HTTPException(400, f"Check “{problem['loc'][-1]}”: {problem['msg']}.")
    if isinstance(error, OSError):
        log.error("The workspace could not be read or written", exc_info=error)
        error = HTTPException(
            503, "The workspace cannot be read or written. Try again; the API server's log says why."
        )
    status, text = 400, str(error)
    if isinstance(error, AnyHTTPException):
        status, text = error.status_code, error.detail
    if status == 401:
        text = "You are not logged in. Reload Airflow to log in again."
    if "text/html" not in request.headers.get("Accept", ""):
        return JSONResponse({"detail": text}, status, HEADERS)
    page = Page(request, getattr(request.state, "visitor", None))
    if isinstance(error, NothingPublished):
        return page.render("unpublished.html")
    return page.render("problem.html", status, problem=text)
