"""POST /graphql."""

import time
from collections.abc import Callable

from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from ..graph import BadInputError, Caller, PulsememError, TooLargeError
from ..schema import Request, limits
from .bodies import Bodies, decode, headers_of
from .clients import Client, Clients
from .event_streams import event_stream_for, streamed
from .execution import Execution
from .metrics import Metrics
from .replies import GRAPHQL_JSON, JSON, HttpError, Reply, choose_media_type, send_and_drain

_SMALL_BYTES = 16_000
"""A body up to this size is quicker to parse on the event loop than to hand to a thread."""

_NEEDS_A_STREAM = "A subscription needs a WebSocket, or Accept: text/event-stream or multipart/mixed."


class Endpoint:
    """Answers GraphQL requests over HTTP."""

    def __init__(
        self, clients: Clients, bodies: Bodies, execution: Execution, metrics: Metrics, stopping: Callable[[], bool]
    ) -> None:
        self._clients, self._bodies, self._execution, self._metrics = clients, bodies, execution, metrics
        self._stopping = stopping

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = headers_of(scope)
        try:
            client, caller = await self._clients.admit(headers.get("authorization", ""))
            with client.requests.take():
                response = await self._respond(client, caller, headers, receive)
                if isinstance(response, StreamingResponse):
                    return await response(scope, receive, send)
                return await send_and_drain(response, client, send)
        except PulsememError as error:  # The key is not valid or has no room, or the store cannot check it.
            reply = Reply.of_failure(error)
        self._metrics.count_errors(reply.error_codes)
        await _response(reply, headers.get("accept", ""))(scope, receive, send)

    async def _respond(self, client: Client, caller: Caller, headers: dict[str, str], receive: Receive) -> Response:
        """Run a request. Its body and variables are freed on return, before a slow client reads the response."""
        accept, began, label = headers.get("accept", ""), time.perf_counter(), "refused"
        self._metrics.in_flight.inc()
        try:
            async with self._bodies.read(client, headers, receive, limits.BODY_BYTES) as body:
                size = len(body)
                request = await self._prepare(client, body)
                if request.is_subscription:
                    return self._subscribe(client, request, size, accept)
                label = request.label
                reply = await self._execution.answer(client, caller, request)
        except Exception as error:
            reply = await self._execution.refuse(client, caller, error)
        finally:
            self._metrics.in_flight.dec()
        self._metrics.record(label, time.perf_counter() - began, reply.error_codes)
        return _response(reply, accept)

    def _subscribe(self, client: Client, request: Request, size: int, accept: str) -> Response:
        if (stream := event_stream_for(accept)) is None:
            raise HttpError(406, BadInputError(_NEEDS_A_STREAM))
        if size > (most := limits.STREAMED_REQUEST_BYTES):
            raise HttpError(413, TooLargeError(f"A subscription's body is past the limit of {most >> 10} KiB."))
        return stream.of_subscription(streamed(self._execution.subscribe(client, request), client), self._stopping)

    async def _prepare(self, client: Client, body: bytearray) -> Request:
        is_small = len(body) <= _SMALL_BYTES
        parameters = decode(body) if is_small else await client.run((), decode, body)
        body.clear()
        return await self._execution.prepare(client, parameters, is_small)


def _response(reply: Reply, accept: str) -> Response:
    media_type = choose_media_type(accept, GRAPHQL_JSON, JSON)
    response = reply.response(media_type or JSON)
    stream = media_type is None and response.status_code == 200 and event_stream_for(accept)
    return stream.of_one(reply) if stream else response
