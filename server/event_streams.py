"""Subscriptions over HTTP: server-sent events as graphql-sse reads them, and the multipart format of Apollo Client."""

import asyncio
import json
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Any

from starlette.responses import Response, StreamingResponse
from strawberry.http.streaming import HTTPStreamTransport, MultipartSubscriptionTransport, SSETransport

from ..graph import TooLargeError
from ..schema import limits
from .clients import Client
from .replies import Reply, choose_media_type, encode

_HEARTBEAT_SECONDS = 5
_CHECK_SECONDS = 0.5


class EventStream:
    """Frames replies in one of strawberry's streaming formats."""

    def __init__(self, transport: HTTPStreamTransport) -> None:
        self._transport = transport

    def of_one(self, reply: Reply) -> Response:
        """Return a query's reply to a client that accepts nothing but a stream."""
        return Response(self._frame(reply) + self._transport.encode_complete(), headers=self._transport.headers)

    def of_subscription(self, replies: AsyncGenerator[Reply, None], stopping: Callable[[], bool]) -> Response:
        return StreamingResponse(self._frames(replies, stopping), headers=self._transport.headers)

    async def _frames(
        self, replies: AsyncGenerator[Reply, None], stopping: Callable[[], bool]
    ) -> AsyncGenerator[str, None]:
        """A server that stops does not send `complete`, so that the client reconnects to another."""
        now, heartbeat_at = asyncio.get_running_loop().time, 0.0
        waiting = asyncio.ensure_future(anext(replies, None))
        try:
            while not stopping():
                if now() >= heartbeat_at:
                    yield self._transport.heartbeat_message(_text)
                    heartbeat_at = now() + _HEARTBEAT_SECONDS
                await asyncio.wait([waiting], timeout=_CHECK_SECONDS)
                if waiting.done():
                    if (reply := waiting.result()) is None:
                        yield self._transport.encode_complete()
                        return
                    waiting = asyncio.ensure_future(anext(replies, None))
                    yield self._frame(reply)
        finally:
            waiting.cancel()

    def _frame(self, reply: Reply) -> str:
        return self._transport.encode_next(json.loads(reply.body), _text)


_STREAMS = {
    "text/event-stream": EventStream(SSETransport()),
    "multipart/mixed": EventStream(MultipartSubscriptionTransport()),
}


def event_stream_for(accept: str) -> EventStream | None:
    """Return the streaming format that an Accept header asks for."""
    return _STREAMS.get(choose_media_type(accept, *_STREAMS) or "")


async def streamed(replies: AsyncGenerator[Reply, None], client: Client) -> AsyncGenerator[Reply, None]:
    """Yield replies within the limits on one message and on a key's unread ones. A failure becomes the last reply."""
    try:
        async with aclosing(replies):
            async for reply in replies:
                if len(reply.body) > limits.STREAMED_BYTES:
                    limit = f"the limit of {limits.STREAMED_BYTES >> 20} MiB for a streamed message"
                    reply = Reply.of_failure(TooLargeError(f"The response is past {limit}, and was dropped."))
                async with client.sending(len(reply.body)):
                    yield reply
    except Exception as error:
        yield Reply.of_failure(error)


def _text(value: Any) -> str:
    return encode(value).decode()
