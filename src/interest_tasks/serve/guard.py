"""What every request passes through: the token, the metrics, and a last resort that logs no one's data."""

import hmac
import logging
import os
import re
import time
import traceback
from functools import cache

from prometheus_client import CollectorRegistry, Histogram
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from interest_tasks.errors import UserError

log = logging.getLogger(__name__)

TOKEN_VARIABLE = "INTEREST_TASKS_SERVE_TOKEN"
"""Not a setting, because settings are stored and shown."""

_OPEN = ("/health", "/ping", "/docs", "/openapi.json")
_ROUTES = ("/segments", "/rank_ads", "/metrics", *_OPEN)
"""Any other path is counted as `other`, since it could hold a user's id."""
_BUCKETS = (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


def read_token() -> str:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not re.fullmatch("[!-~]{16,}", token):
        raise UserError(
            f"Set {TOKEN_VARIABLE} to a secret of 16 or more ASCII characters, with no space. "
            "`openssl rand -hex 24` makes one. Callers send it as `Authorization: Bearer TOKEN`."
        )
    return token


class Guard:
    def __init__(self, app: ASGIApp, token: str, registry: CollectorRegistry) -> None:
        self._app, self._token = app, token.encode()
        about = "interest_tasks_request_seconds", "Time taken to answer.", ["route", "status"]
        self._seconds = cache(Histogram(*about, registry=registry, buckets=_BUCKETS).labels)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began, path, status = time.perf_counter(), scope["path"], 0
        route = path if path in _ROUTES else "other"

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            if path in _OPEN or path.startswith("/docs/") or self._has_token(scope):
                await self._app(scope, receive, noting)
            else:
                detail = {"detail": "Send the server's token, as `Authorization: Bearer TOKEN`."}
                await JSONResponse(detail, 401, {"WWW-Authenticate": "Bearer"})(scope, receive, noting)
        except ClientDisconnect:
            status = 499  # As nginx counts a caller who gave up.
        except Exception as error:
            # Without its message, which could quote the request.
            frames = "".join(traceback.format_tb(error.__traceback__))
            log.error("%s failed with %s:\n%s", route, type(error).__name__, frames)
            if not status:
                await JSONResponse({"detail": "The server failed. See its log."}, 500)(scope, receive, noting)
        self._seconds(route, status).observe(time.perf_counter() - began)

    def _has_token(self, scope: Scope) -> bool:
        scheme, _, given = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
        return hmac.compare_digest(given.strip(), self._token) and scheme.lower() == b"bearer"
