"""Limits on connections that uvicorn does not set. It would wait for ever for headers, or for a client to read."""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

CONNECTIONS = 4_096
HEADER_BYTES = 64 << 10
PIPELINED_REQUESTS = 32

STALL_SECONDS = 15
"""How long a client may take over a request's headers, or pause while it sends a body or reads a response."""

TRANSFER_SECONDS = 120
"""How long a client may take to send a body, or to read a response."""


def limited_protocol(most_connections: int) -> type[asyncio.Protocol]:
    """Return the HTTP protocol class for one server."""
    connections: set[LimitedProtocol] = set()
    return type("Protocol", (LimitedProtocol,), {"_most": most_connections, "_open": connections, "_idle": {}})


class LimitedProtocol(HttpToolsProtocol):
    """Drops a connection that is past a limit. If there are too many, it drops the one that has been idle longest."""

    _most: int
    _open: "set[LimitedProtocol]"
    _idle: "dict[LimitedProtocol, float]"
    """The connections with no request in progress, oldest first, and the time since which they have had none."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._socket: asyncio.Transport = transport
        self._clock = asyncio.get_running_loop()
        self._requests = self._header_bytes = self._unsent = 0
        self._drained_at = self._progressed_at = self._idle[self] = self._clock.time()
        self._timer = self._clock.call_later(STALL_SECONDS / 15, self._check_progress)
        self._open.add(self)
        if len(self._open) > self._most:
            next(iter(self._idle))._drop()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._unregister()

    def data_received(self, data: bytes) -> None:
        self._header_bytes += len(data)  # Reaching a body resets this, so it covers a chunked body's trailers too.
        super().data_received(data)
        if self._header_bytes > HEADER_BYTES or self._requests > PIPELINED_REQUESTS:
            self._drop()

    def on_headers_complete(self) -> None:
        self._header_bytes = 0
        self._requests += 1
        self._idle.pop(self, None)
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def on_response_complete(self) -> None:
        self._requests -= 1
        self._drained_at = self._progressed_at = self._clock.time()
        if not self._requests and self in self._open:
            self._idle[self] = self._clock.time()
        super().on_response_complete()

    def _check_progress(self) -> None:
        """Run once a second. It goes on after an upgrade to a WebSocket, when the callbacks above no longer come."""
        now, unsent = self._clock.time(), self._socket.get_write_buffer_size()
        if not unsent:
            self._drained_at = now
        if not unsent or unsent < self._unsent:
            self._progressed_at = now
        self._unsent = unsent
        waiting_since = self._progressed_at if unsent else self._idle.get(self, now)
        if now - waiting_since > STALL_SECONDS or now - self._drained_at > TRANSFER_SECONDS:
            self._drop()
        elif self._socket.is_closing() and not unsent:
            self._unregister()
        else:
            self._timer = self._clock.call_later(STALL_SECONDS / 15, self._check_progress)

    def _drop(self) -> None:
        self._socket.abort()
        self._unregister()

    def _unregister(self) -> None:
        self._timer.cancel()
        self._open.discard(self)
        self._idle.pop(self, None)
