"""POST /mcp: MCP over streamable HTTP. It keeps no sessions, so any server can answer any request."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.util import find_spec
from typing import Any

from starlette.datastructures import QueryParams
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..graph import BadInputError, UnavailableError
from .bodies import Bodies, headers_of
from .clients import Client, Clients
from .metrics import Metrics
from .options import NO_MCP
from .replies import HttpError, Reply, send_and_drain

BODY_BYTES = 4 << 20
"""The SDK parses a body on the event loop, so this is lower than GraphQL's limit."""


class McpEndpoint:
    """Checks the key and the limits as /graphql does, and passes the request to the SDK."""

    def __init__(self, clients: Clients, bodies: Bodies, metrics: Metrics) -> None:
        self._clients, self._bodies, self._metrics = clients, bodies, metrics
        self._wanted, self._ready = asyncio.Event(), asyncio.Event()
        self._sdk: ASGIApp | None = None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Enter this for the app's lifespan. The SDK takes a second to import, so it starts at the first request."""
        task = asyncio.create_task(self._run_sdk())
        yield
        task.cancel()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, began = headers_of(scope), time.perf_counter()
        try:
            client, caller = await self._clients.admit(headers.get("authorization", ""))
            with client.requests.take():
                await client.run((), caller.confirm)
                async with self._bodies.read(client, headers, receive, BODY_BYTES) as body:
                    with self._metrics.in_flight.track_inprogress():
                        response = await self._answer(client, scope, bytes(body), receive)
                self._metrics.record("mcp", time.perf_counter() - began, ())
                await send_and_drain(response, client, send)
        except Exception as error:
            reply = Reply.of_failure(error)
            self._metrics.record("refused", time.perf_counter() - began, reply.error_codes)
            await reply.refusal()(scope, receive, send)

    async def _answer(self, client: Client, scope: Scope, body: bytes, receive: Receive) -> Response:
        query = QueryParams(scope["query_string"])
        if query.keys() - {"memory", "also"} or len(query.getlist("memory")) > 1:
            raise BadInputError("The URL may have one `memory` and any number of `also`, as in /mcp?memory=ada.")
        self._wanted.set()
        await self._ready.wait()
        if self._sdk is None:
            raise HttpError(501, UnavailableError(NO_MCP))
        unread: list[Message] = [{"type": "http.request", "body": body}]
        sent: list[Message] = []

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        async def collect(message: Message) -> None:
            sent.append(message)

        await self._sdk({**scope, "pulsemem.client": client}, replay, collect)
        response = Response(b"".join(message.get("body", b"") for message in sent[1:]), sent[0]["status"])
        response.raw_headers = list(sent[0]["headers"])
        return response

    async def _run_sdk(self) -> None:
        await self._wanted.wait()
        try:
            if find_spec("mcp"):
                manager = await asyncio.to_thread(_session_manager)
                async with manager.run():
                    self._sdk = manager.handle_request
                    self._ready.set()
                    await asyncio.Future()
        finally:
            self._ready.set()


def _session_manager() -> Any:
    from mcp.server.transport_security import TransportSecuritySettings

    from .mcp_server import Server, Session
    from .mcp_tools import Tools

    def session_of(request: Any) -> Session:
        client, query = request.scope["pulsemem.client"], request.query_params
        return Session(Tools(client.new_caller, query.get("memory"), query.getlist("also")), client.run)

    server = Server(session_of)
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)  # `Guard` checks Host and Origin.
    server.streamable_http_app(json_response=True, stateless_http=True, transport_security=unchecked)
    return server.session_manager
