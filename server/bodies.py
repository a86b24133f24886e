"""Reading a request's headers and JSON body within limits, and writing a response's body."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import orjson
from starlette.types import Receive, Scope

from ..graph import BadInputError, TooLargeError
from ..schema import limits

_LARGE_BYTES = 1 << 20
_LARGE_AT_ONCE = 4
_UPLOAD_SECONDS = 120


class Bodies:
    """Takes bodies in. Large ones take turns, so that many at once cannot use up the memory."""

    def __init__(self) -> None:
        self._large = asyncio.Semaphore(_LARGE_AT_ONCE)

    @asynccontextmanager
    async def read(self, declared: int, receive: Receive) -> AsyncIterator[bytearray]:
        """Yield a request's body. A large one keeps its turn until the block ends."""
        _check_size(declared)
        body, message, has_turn = bytearray(), {"more_body": True}, False
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(_UPLOAD_SECONDS):
                    while message.get("more_body"):
                        part = await receive()
                        if not has_turn and len(body) + len(part.get("body", b"")) > _LARGE_BYTES:
                            has_turn = await self._large.acquire()
                        body += (message := part).get("body", b"")
                        _check_size(len(body))
            if message.get("more_body") or message.get("type") != "http.request":
                raise BadInputError(f"The request's body did not arrive within {_UPLOAD_SECONDS} seconds.")
            yield body
        finally:
            if has_turn:
                self._large.release()


def headers_of(scope: Scope) -> dict[str, str]:
    """Return a request's headers. Of several with one name, the first counts."""
    return {name.decode("latin-1"): value.decode("latin-1") for name, value in reversed(scope["headers"])}


def decode(body: bytearray) -> tuple[str, dict[str, Any], str | None]:
    """Return a request's query, variables and operation name."""
    # Counting marks, even those inside strings, is the only way to know before parsing what parsing will take.
    if body.count(b",") > limits.BODY_VALUES or body.count(b"[") + body.count(b"{") > limits.BODY_CONTAINERS:
        limit = f"{limits.BODY_VALUES:,} values or {limits.BODY_CONTAINERS:,} objects and lists"
        raise TooLargeError(f"The request's body is past the limit of {limit}.")
    try:
        # A hook, since the parser lets other threads run only while it calls Python. orjson would round long integers.
        request = json.loads(body, object_hook=(lambda found: found) if len(body) > _LARGE_BYTES else None)
    except RecursionError:
        raise TooLargeError("The request's body is nested too deeply.") from None
    except ValueError as error:
        raise BadInputError(f"The request's body is not valid JSON: {error}.") from None
    match {"variables": None, "operationName": None} | request if isinstance(request, dict) else None:
        case {"query": str(query), "variables": dict() | None as variables, "operationName": str() | None as name}:
            if query:
                return query, variables or {}, name
    raise BadInputError('Send an object with a string "query" and, if it has any, an object of "variables".')


def encode(response: dict[str, Any]) -> bytes:
    try:
        return orjson.dumps(response, option=orjson.OPT_SERIALIZE_NUMPY)
    except TypeError:  # An integer past 64 bits, or a lone surrogate that an error quotes.
        return json.dumps(response, separators=(",", ":")).encode()


def _check_size(size: int) -> None:
    if size > limits.BODY_BYTES:
        raise TooLargeError(f"The request's body is past the limit of {limits.BODY_BYTES >> 20} MiB.")
