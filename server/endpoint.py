"""POST /graphql."""

import time
from collections.abc import Callable
from contextlib import ExitStack

from starlette.types import Receive, Scope, Send

from ..graph import BadInputError
from ..schema import Request, limits
from .bodies import Bodies, decode, headers_of
from .clients import BusyError, Client, Clients
from .event_streams import event_stream_for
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
        headers, began = headers_of(scope), time.perf_counter()
        accept = headers.get("accept", "")
        media_type = choose_media_type(accept, GRAPHQL_JSON, JSON)
        stream = event_stream_for(accept)
        client = caller = request = None
        with ExitStack() as held:
            with self._metrics.in_flight.track_inprogress():
                try:
                    client, caller = await self._clients.admit(headers.get("authorization", ""))
                    held.enter_context(client.requests.take())
                    async with self._bodies.read(client, headers, receive, limits.BODY_BYTES) as body:
                        request = await self._prepare(client, body)
                        if request.is_subscription and not stream:
                            raise HttpError(406, BadInputError(_NEEDS_A_STREAM))
                        is_streamed = request.is_subscription
                        reply = None if is_streamed else await self._execution.answer(client, caller, request)
                except Exception as error:
                    refuse = self._execution.refuse
                    reply = await refuse(client, caller, error) if client and caller else Reply.of_failure(error)
            if reply is None:
                assert client and request and stream  # noqa: PT018
                replies = self._execution.subscribe(client, request)
                return await stream.of_subscription(replies, self._stopping)(scope, receive, send)
            label = request.label if request else "refused"
            del request  # Its variables must not stay in memory while a slow client reads.
            self._metrics.record(label, time.perf_counter() - began, reply.error_codes)
            response = reply.response(media_type or JSON)
            if stream and not media_type and response.status_code == 200:
                response = stream.of_one(reply)
            if client is None:
                return await response(scope, receive, send)
            try:
                await send_and_drain(response, client, send)
            except BusyError as error:
                dropped = Reply.of_failure(error)
                self._metrics.count_errors(dropped.error_codes)
                await dropped.response(media_type or JSON)(scope, receive, send)

    async def _prepare(self, client: Client, body: bytearray) -> Request:
        is_small = len(body) <= _SMALL_BYTES
        parameters = decode(body) if is_small else await client.run((), decode, body)
        body.clear()
        return await self._execution.prepare(client, parameters, is_small)
