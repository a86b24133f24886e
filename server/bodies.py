"""Reads a request's headers and JSON body, within limits on size and time."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, NamedTuple

from starlette.types import Receive, Scope

from ..graph import BadInputError, TooLargeError
from ..schema import limits
from . import connections
from .clients import UNCOUNTED_BYTES, Client
from .replies import HttpError

_LARGE_BYTES = 1 << 20
_LARGE_AT_ONCE = 4


class Parameters(NamedTuple):
    """What a client sends as a GraphQL request."""

    query: str
    variables: dict[str, Any]
    operation_name: str | None


class Bodies:
    """Reads bodies. While one arrives it uses only its own key's allowance, so a stalled upload delays no other key."""

    def __init__(self) -> None:
        self._large = asyncio.Semaphore(_LARGE_AT_ONCE)

    @asynccontextmanager
    async def read(
        self, client: Client, headers: dict[str, str], receive: Receive, limit: int
    ) -> AsyncIterator[bytearray]:
        """Yield a request's body. Parsing multiplies its size, so few large ones are yielded at a time."""
        declared = int(headers.get("content-length", 0))
        _check_size(declared, limit)
        body = bytearray()
        if declared <= UNCOUNTED_BYTES and await _receive(body, receive, min(limit, UNCOUNTED_BYTES)):
            _check_size(len(body), limit)
            yield body
            return
        # A body of unknown length counts as the largest that is allowed.
        async with client.uploads.take(declared or limit), AsyncExitStack() as held:
            await _receive(body, receive, limit)
            _check_size(len(body), limit)
            if len(body) > _LARGE_BYTES:
                await held.enter_async_context(client.large_requests)
                await held.enter_async_context(self._large)
            yield body


def headers_of(scope: Scope) -> dict[str, str]:
    """Return a request's headers. Of several with one name, the first counts."""
    return {name.decode("latin-1"): value.decode("latin-1") for name, value in reversed(scope["headers"])}


def decode(body: bytearray) -> Parameters:
    # Only counting punctuation, even inside strings, tells before parsing how much memory parsing will take.
    if body.count(b",") > limits.BODY_VALUES or body.count(b"[") + body.count(b"{") > limits.BODY_CONTAINERS:
        limit = f"{limits.BODY_VALUES:,} values or {limits.BODY_CONTAINERS:,} objects and lists"
        raise HttpError(413, TooLargeError(f"The request's body is past the limit of {limit}."))
    try:
        # The hook lets other threads run during a long parse. orjson is not used, since it rounds long integers.
        request = json.loads(body, object_hook=(lambda found: found) if len(body) > _LARGE_BYTES else None)
    except RecursionError:
        raise HttpError(413, TooLargeError("The request's body is nested too deeply.")) from None
    except ValueError as error:
        raise HttpError(400, BadInputError(f"The request's body is not valid JSON: {error}.")) from None
    if parameters := parameters_of(request):
        return parameters
    shape = 'Send an object with a string "query" and, if it has any, objects of "variables" and "extensions".'
    raise HttpError(400, BadInputError(shape))


def parameters_of(request: Any) -> Parameters | None:
    """Return the parameters in a parsed request, or None if it has another shape."""
    if isinstance(request, dict):
        match [request.get(name) for name in ("query", "variables", "operationName", "extensions")]:
            case [str(query), dict() | None as variables, str() | None as name, dict() | None] if query:
                return Parameters(query, variables or {}, name)
    return None


async def _receive(body: bytearray, receive: Receive, enough: int) -> bool:
    """Add to a body until it is whole or longer than `enough`. Return whether it is whole."""
    now = asyncio.get_running_loop().time
    stall, total = connections.STALL_SECONDS, connections.TRANSFER_SECONDS
    deadline = now() + total
    try:
        while len(body) <= enough:
            async with asyncio.timeout_at(min(now() + stall, deadline)):
                message = await receive()
            if message["type"] != "http.request":
                raise HttpError(400, BadInputError("The connection closed before the request's body had arrived."))
            body += message.get("body", b"")
            if not message.get("more_body"):
                return True
    except TimeoutError:
        late = f"The request's body paused for {stall} seconds, or took more than {total} in all."
        raise HttpError(408, BadInputError(late)) from None
    return False


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise HttpError(413, TooLargeError(f"The request's body is past the limit of {limit >> 20} MiB."))
