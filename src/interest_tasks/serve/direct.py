"""A quicker route for a handler that takes one JSON body and nothing else."""

from collections.abc import Callable, Coroutine
from typing import Any, get_type_hints

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import TypeAdapter, ValidationError


class DirectRoute(APIRoute):
    """FastAPI describes it as usual, but pydantic alone reads the body and writes the answer.

    Resolving parameters and checking the answer again would take several times as long as a lookup does.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        read, write = map(TypeAdapter, get_type_hints(self.endpoint).values())

        async def handle(request: Request) -> Response:
            try:
                asked = read.validate_json(await request.body())
            except ValidationError as error:
                problems = [one | {"loc": ("body", *one["loc"])} for one in error.errors()]
                raise RequestValidationError(problems) from None
            return Response(write.dump_json(await self.endpoint(asked)), media_type="application/json")

        return handle
