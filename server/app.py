"""The ASGI app: /graphql, /healthz and /readyz."""

import json
from collections.abc import Collection
from typing import Any

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from strawberry.http import process_result
from strawberry.schema.exceptions import CannotGetOperationTypeError, InvalidOperationTypeError

from ..graph import BadInputError, Store, TooLargeError, UnavailableError
from ..schema import Context, schema
from .guard import Guard, refusal

BODY_BYTES = 64 << 20


def create_app(store: Store, allowed_hosts: Collection[str] = ()) -> Starlette:
    """Return an app that serves an open store, to loopback names and the allowed hosts."""
    context = Context(store)

    async def graphql(request: Request) -> Response:
        try:
            query, variables, operation = _parse(await _read(request))
            result = await schema.execute(query, variables, context, operation_name=operation)
        except BadInputError as error:
            return refusal(413 if isinstance(error, TooLargeError) else 400, error.code, str(error))
        except (CannotGetOperationTypeError, InvalidOperationTypeError):
            return refusal(400, BadInputError.code, "The query holds no such query or mutation to run.")
        # Escaped to ASCII, since an error may quote a lone surrogate.
        return Response(json.dumps(process_result(result), separators=(",", ":")), media_type="application/json")

    async def healthz(_: Request) -> Response:
        return PlainTextResponse("ok\n")

    def readyz(_: Request) -> Response:
        try:
            store.ping()
        except UnavailableError as error:
            return PlainTextResponse(f"{error}\n", 503)
        return PlainTextResponse("ok\n")

    routes = [Route("/graphql", graphql, methods=["POST"]), Route("/healthz", healthz), Route("/readyz", readyz)]
    return Starlette(routes=routes, middleware=[Middleware(Guard, allowed_hosts)])


async def _read(request: Request) -> bytearray:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > BODY_BYTES:
            raise TooLargeError(f"The request's body is past the limit of {BODY_BYTES >> 20} MiB.")
    return body


def _parse(body: bytearray) -> tuple[str, dict[str, Any] | None, str | None]:
    try:
        request = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise BadInputError(f"The request's body is not valid JSON: {error}.") from None
    match {"variables": None, "operationName": None} | request if isinstance(request, dict) else None:
        case {"query": str(query), "variables": dict() | None as variables, "operationName": str() | None as name}:
            if query:
                return query, variables, name
    raise BadInputError('Send an object with a string "query" and, if it has any, an object of "variables".')
