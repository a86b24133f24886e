"""GraphQL over a WebSocket. Strawberry speaks graphql-transport-ws, and each operation runs as it does over HTTP."""

import asyncio
import json
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import ExitStack, aclosing, suppress
from datetime import timedelta
from functools import partial
from typing import Any

from graphql import GraphQLError
from starlette.types import Receive, Scope, Send
from strawberry.asgi import GraphQL
from strawberry.exceptions import ConnectionRejectionError
from strawberry.subscriptions import GRAPHQL_TRANSPORT_WS_PROTOCOL
from strawberry.types.execution import ExecutionResult, PreExecutionError

from ..graph import UnauthenticatedError, UnavailableError
from . import connections
from .bodies import Parameters, headers_of, parameters_of
from .clients import SUBSCRIPTIONS, Client, Clients
from .event_streams import streamed
from .execution import Execution
from .replies import Reply, encode

_WITHOUT_A_KEY = 256
"""The most sockets that have not sent a key yet. One more closes the oldest."""

_TRY_AGAIN_LATER = 1013


class Sockets:
    """Accepts WebSockets on /graphql."""

    def __init__(self, clients: Clients, execution: Execution) -> None:
        self._clients, self._execution = clients, execution
        self._without_a_key: dict[asyncio.Timeout, None] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if len(self._without_a_key) >= _WITHOUT_A_KEY:
            del self._without_a_key[oldest := next(iter(self._without_a_key))]
            oldest.reschedule(0)
        with ExitStack() as held:
            try:
                async with asyncio.timeout(None) as eviction:
                    self._without_a_key[eviction] = None
                    held.callback(self._without_a_key.pop, eviction, None)
                    await _Socket(partial(self._admit, scope, held, eviction), self._execution)(scope, receive, send)
            except (TimeoutError, UnavailableError):
                with suppress(OSError, RuntimeError):  # The socket may be closed already.
                    await send({"type": "websocket.close", "code": _TRY_AGAIN_LATER})

    async def _admit(self, scope: Scope, held: ExitStack, eviction: asyncio.Timeout, sent: str | None) -> Client:
        """Check the key, and count the socket among that key's open requests until it closes."""
        client, caller = await self._clients.admit(sent or headers_of(scope).get("authorization", ""))
        held.enter_context(client.requests.take())
        await client.run((), caller.confirm)
        self._without_a_key.pop(eviction, None)
        return client


class _Socket(GraphQL[Any, None]):
    """One connection. It also stands in for the schema, of which strawberry's handler calls only `stream`."""

    def __init__(self, admit: Callable[[str | None], Awaitable[Client]], execution: Execution) -> None:
        schema: Any = self
        super().__init__(
            schema,
            allowed_origins=["*"],  # `Guard` has checked the origin.
            subscription_protocols=[GRAPHQL_TRANSPORT_WS_PROTOCOL],
            connection_init_wait_timeout=timedelta(seconds=connections.STALL_SECONDS),
            max_subscriptions_per_connection=2 * SUBSCRIPTIONS,  # The key's own, lower limit gives a clearer error.
        )
        self._admit, self._execution = admit, execution

    async def on_ws_connect(self, context: Any) -> Any:
        """Take the key from `connection_init`, since a browser cannot set a WebSocket's headers."""
        try:
            self._client = await self._admit(_authorization(context["connection_params"]))
        except UnauthenticatedError:
            raise ConnectionRejectionError from None
        return await super().on_ws_connect(context)

    def decode_json(self, data: str | bytes) -> object:
        """Parse a message. Strawberry closes the socket for a JSONDecodeError, but does not check a message's shape."""
        with suppress(ValueError, RecursionError):
            match message := json.loads(data):
                case {"type": "subscribe", "id": str(name), "payload": payload} if parameters_of(payload):
                    if len(name) <= 80 and name.isascii():  # It may be quoted in a close reason, of 123 bytes.
                        return message
                case {"type": "connection_init"}:
                    return message | {"payload": message.get("payload") or {}}
                case {"type": "complete", "id": str()} | {"type": "ping" | "pong"}:
                    return message
        raise json.JSONDecodeError("Not a graphql-transport-ws message", "", 0)

    def encode_json(self, data: object) -> str:
        return encode(data).decode()

    async def stream(
        self, query: str, variable_values: dict[str, Any] | None, operation_name: str | None, **_: Any
    ) -> AsyncGenerator[ExecutionResult, None]:
        replies = self._replies(Parameters(query, variable_values or {}, operation_name))
        return _results(streamed(replies, self._client))

    async def _replies(self, parameters: Parameters) -> AsyncGenerator[Reply, None]:
        client, caller = self._client, self._client.new_caller()
        with client.requests.take():
            try:
                request = await self._execution.prepare(client, parameters, is_small=False)
            except Exception as error:
                yield await self._execution.refuse(client, caller, error)
                return
            if not request.is_subscription:
                yield await self._execution.answer(client, caller, request)
                return
            async with aclosing(self._execution.subscribe(client, request)) as replies:
                async for reply in replies:
                    yield reply


def _authorization(payload: dict[str, Any]) -> str | None:
    """Clients put the header either in the payload itself or under its `headers`."""
    nested = payload.get("headers")
    fields = payload | nested if isinstance(nested, dict) else payload
    return next((str(value) for name, value in fields.items() if name.lower() == "authorization"), None)


async def _results(replies: AsyncGenerator[Reply, None]) -> AsyncGenerator[ExecutionResult, None]:
    async with aclosing(replies):
        async for reply in replies:
            response = json.loads(reply.body)
            errors: list[GraphQLError] = [_FormattedError(error) for error in response.get("errors", ())]
            yield (ExecutionResult if reply.has_data else PreExecutionError)(response.get("data"), errors)


class _FormattedError(GraphQLError):
    def __init__(self, formatted: Any) -> None:
        super().__init__(formatted["message"])
        self._formatted = formatted

    @property
    def formatted(self) -> Any:
        return self._formatted
