"""The HTTP API. Ids and queries travel in bodies, so that no proxy's access log holds them."""

import asyncio
import gc
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import UTC, date, datetime, time
from functools import partial
from importlib.metadata import version
from typing import Any

import prometheus_client
import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi_offline import FastAPIOffline
from prometheus_client import CollectorRegistry, Gauge
from pydantic import BaseModel, ConfigDict, Field
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from typing_extensions import TypedDict

from interest_tasks.clicks.session import Search
from interest_tasks.errors import UserError
from interest_tasks.serve.direct import DirectRoute
from interest_tasks.serve.guard import TOKEN_VARIABLE, Guard
from interest_tasks.serve.live import SUPPRESSION, Live
from interest_tasks.serve.segments import Data

MOST_BYTES = 1_000_000
_QUICK = 200
"""A ranking with more ads and searches than this goes to a thread, so as not to hold up other requests."""
_GUARDED: dict[str, Any] = {
    "security": [{"token": []}],
    "responses": {"401": {"description": "The token is missing or wrong."}},
}


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, use_attribute_docstrings=True)


class SegmentsRequest(Body):
    user_id: str = Field(min_length=1, examples=["u42"])
    """Any of the person's device ids, or their person id."""


class User(TypedDict):
    """OpenRTB's User object, to merge into a bid request."""

    data: list[Data]


class RankingRequest(Body):
    session: list[Search] = Field(examples=[[{"ts": "2026-02-16T10:01:30Z", "query": "bike helmet"}]])
    """The user's searches since the log's last day, in order. The ads are ranked for the last."""
    ad_ids: list[str] = Field(examples=[["ad00017", "ad00018"]])
    user_id: str | None = Field(None, min_length=1, examples=["u42"])
    """With it, the person's stored searches count too."""
    positions: list[int] | None = Field(None, examples=[[1, 2]])
    """Where each ad is placed, if not by its rank."""


class RankedAd(TypedDict):
    """`appeal` is the chance of a click in the top position, and `probability` that in `position`."""

    ad_id: str
    appeal: float
    position: int
    probability: float


class Ranking(TypedDict):
    """The most appealing ad first, by this version of the click model."""

    version: str
    ads: list[RankedAd]


class Health(TypedDict):
    """`as_of` is the publication's last day. The server's log says what is wrong with each part that is `failing`."""

    as_of: date | None
    segments: int
    click_version: str | None
    failing: list[str]


def create(live: Live, token: str) -> FastAPI:
    @asynccontextmanager
    async def following(_: FastAPI) -> AsyncIterator[None]:
        task = asyncio.create_task(live.follow())
        yield
        task.cancel()

    app = FastAPIOffline(
        title="interest-tasks",
        version=version("interest-tasks"),
        description="A user's segments, and the ads that they are most likely to click.",
        redoc_url=None,
        static_url="/docs/static",
        lifespan=following,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # It would record paths and bad input.
        exception_handlers={UserError: _refuse, RequestValidationError: _refuse, 413: _too_large},
    )
    registry = _registry(live)
    # Inside the guard, which would take the way that it ends a request for a failure.
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MOST_BYTES)
    app.add_middleware(Guard, token=token, registry=registry)

    @app.get("/ping", status_code=204)
    async def ping() -> None:
        """Does nothing, for a liveness probe."""

    def post(path: str, **options: Any) -> Callable[[Callable], None]:
        options |= {"methods": ["POST"], "route_class_override": DirectRoute, "openapi_extra": _GUARDED}
        options["responses"] = {
            413: {"description": "The body is over 1 MB."},
            **options.get("responses", {}),
        }
        return partial(app.router.add_api_route, path, **options)

    @post("/segments")
    async def segments(asked: SegmentsRequest) -> User:
        """The person's saved audiences, and their nodes of the IAB's taxonomy. Someone unknown has none."""
        return {
            "data": [] if await live.forgotten.may_include(asked.user_id) else live.index.data(asked.user_id)
        }

    @post("/rank_ads", responses={503: {"description": "There is no ad model."}})
    async def rank_ads(asked: RankingRequest) -> Ranking:
        """These ads, the most appealing first, each with its chance of a click."""
        if (ranker := live.ranker) is None:
            raise HTTPException(503, "No ad model is loaded. Run `interest-tasks clicks train`.")
        user_id = (
            None if not asked.user_id or await live.forgotten.may_include(asked.user_id) else asked.user_id
        )
        rank = partial(ranker.rank, asked.session, asked.ad_ids, user_id, asked.positions)
        size = len(asked.ad_ids) + sum(1 + len(search.ads) for search in asked.session)
        ranked: list[Any] = rank() if size <= _QUICK else await asyncio.to_thread(rank)
        return {"version": ranker.version, "ads": [ad._asdict() for ad in ranked]}

    @app.get("/health", responses={503: {"description": "Everyone is being answered as a stranger."}})
    async def health(response: Response) -> Health:
        """What is being served. It fails only while the suppression list cannot be read."""
        response.status_code = 503 if SUPPRESSION in live.faults else 200
        return {
            "as_of": live.index.as_of,
            "segments": len(live.index.segments),
            "click_version": live.ranker.version if live.ranker else None,
            "failing": sorted(live.faults),
        }

    @app.get("/metrics", openapi_extra=_GUARDED, response_class=Response)
    async def metrics() -> Response:
        """For Prometheus."""
        text = prometheus_client.generate_latest(registry)
        return Response(text, media_type=prometheus_client.CONTENT_TYPE_LATEST)

    scheme = {"type": "http", "scheme": "bearer", "description": f"The server's {TOKEN_VARIABLE}."}
    app.openapi()["components"]["securitySchemes"] = {"token": scheme}
    return app


def run(app: FastAPI, host: str, port: int) -> None:
    gc.collect()
    gc.freeze()  # Or each full collection would stall requests while it walks every imported module.
    uvicorn.run(
        app, host=host, port=port, access_log=False, server_header=False, proxy_headers=False, ws="none"
    )


async def _refuse(_: Request, error: Exception) -> Response:
    """FastAPI's own answer would repeat the input."""
    if isinstance(error, RequestValidationError):
        problems = [{name: one[name] for name in ("loc", "msg", "type")} for one in error.errors()[:10]]
    else:
        problems = [{"loc": ["body"], "msg": str(error), "type": "value_error"}]
    return JSONResponse({"detail": problems}, 422)


async def _too_large(_: Request, __: Exception) -> Response:
    """For a body of no stated length, the answer that Starlette gives to the others."""
    return PlainTextResponse("Content Too Large", 413)


def _registry(live: Live) -> CollectorRegistry:
    def as_of() -> float:
        return datetime.combine(live.index.as_of, time(), UTC).timestamp() if live.index.as_of else 0

    registry = CollectorRegistry()
    prometheus_client.ProcessCollector(registry=registry)
    for name, about, read in (
        ("segments", "Segments that are served.", lambda: len(live.index.segments)),
        ("as_of_timestamp_seconds", "The start of the publication's last day, or 0.", as_of),
        ("ad_model_loaded", "1 if ads can be ranked.", lambda: live.ranker is not None),
        ("failing_parts", "Parts that could not be brought up to date.", lambda: len(live.faults)),
    ):
        Gauge(f"interest_tasks_{name}", about, registry=registry).set_function(read)
    return registry
