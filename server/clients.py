"""What each API key may occupy in the server. The limits are per key, so that one tenant cannot hold up another."""

import asyncio
import math
from collections import deque
from collections.abc import AsyncIterator, Callable, Collection, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, nullcontext
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from ..graph import Caller, Store, UnavailableError
from .workers import THREADS, Workers

Result = TypeVar("Result")

OPEN_REQUESTS = 1_024
"""Requests that are running, queued or being sent, with WebSockets and subscriptions."""

SUBSCRIPTIONS = 256
BUFFERED_BYTES = 128 << 20
"""Request bodies may take this much memory, and so may responses that the client has not read yet."""

UNCOUNTED_BYTES = 64 << 10
"""Smaller bodies and responses are bounded by the number of open requests."""

DOWNLOAD_WAIT_SECONDS = 3
"""How long a finished response waits for room among the unread ones. It is short, since the response takes memory."""

_UPLOAD_WAIT_SECONDS = 120
_LARGE_REQUESTS = 2
_DROPPED = "The request was run, and its response was dropped."


class BusyError(UnavailableError):
    """An API key has used up its share of the server. The HTTP status is 429."""


class Slots:
    """Counts what is open, and refuses more than a limit."""

    def __init__(self, limit: int, what: str) -> None:
        self._free, self._refusal = limit, f"This API key already has {limit:,} {what} open on this server; try again."

    @contextmanager
    def take(self) -> Iterator[None]:
        if not self._free:
            raise BusyError(self._refusal)
        self._free -= 1
        try:
            yield
        finally:
            self._free += 1


class ByteAllowance:
    """A first-come, first-served semaphore that counts bytes. One holder alone may exceed it."""

    def __init__(self, what: str, outcome: str, wait_seconds: float, most_waiting_bytes: float) -> None:
        self._wait_seconds, self._most_waiting_bytes = wait_seconds, most_waiting_bytes
        self._refusal = f"This API key's {what} already fill {BUFFERED_BYTES >> 20} MiB. {outcome}"
        self._held = self._waiting_bytes = 0
        self._waiting: deque[asyncio.Event] = deque()

    @asynccontextmanager
    async def take(self, size: int) -> AsyncIterator[None]:
        if self._waiting_bytes >= self._most_waiting_bytes:
            raise BusyError(self._refusal)
        self._waiting_bytes += size
        self._waiting.append(turn := asyncio.Event())
        try:
            async with asyncio.timeout(self._wait_seconds):
                while self._waiting[0] is not turn or (self._held and self._held + size > BUFFERED_BYTES):
                    turn.clear()
                    await turn.wait()
        except TimeoutError:
            raise BusyError(self._refusal) from None
        finally:
            self._waiting_bytes -= size
            self._waiting.remove(turn)
            self._wake()
        self._held += size
        try:
            yield
        finally:
            self._held -= size
            self._wake()

    def _wake(self) -> None:
        if self._waiting:
            self._waiting[0].set()


class Client:
    """All the requests that carry one API key. Use it from the event loop."""

    def __init__(self, new_caller: Callable[[], Caller], workers: Workers) -> None:
        self.new_caller, self._workers = new_caller, workers
        self.requests, self.subscriptions = Slots(OPEN_REQUESTS, "requests"), Slots(SUBSCRIPTIONS, "subscriptions")
        self.uploads = ByteAllowance("request bodies", "The request was not run.", _UPLOAD_WAIT_SECONDS, math.inf)
        self._downloads = ByteAllowance("unread responses", _DROPPED, DOWNLOAD_WAIT_SECONDS, BUFFERED_BYTES)
        self.large_requests = asyncio.Semaphore(_LARGE_REQUESTS)
        self._threads = asyncio.Semaphore(THREADS // 2)

    def sending(self, size: int) -> AbstractAsyncContextManager[None]:
        """Count a response among the unread ones, or refuse it if they leave no room."""
        return self._downloads.take(size) if size > UNCOUNTED_BYTES else nullcontext()

    async def run(self, memories: Collection[str], work: Callable[..., Result], *arguments: Any) -> Result:
        """Do work on a thread. It queues only for memories that the key may read, so it cannot delay any other."""
        granted = list(filter(self.new_caller().expects, memories)) if memories else ()
        return await self._workers.run(granted, work, *arguments, share=self._threads)


class Clients:
    """Finds the `Client` of a request's API key."""

    def __init__(self, store: Store, local: bool, workers: Workers) -> None:
        self._store, self._local, self._workers = store, local, workers
        self._clients: WeakValueDictionary[str | None, Client] = WeakValueDictionary()
        self._lookups = asyncio.Semaphore(THREADS // 16)

    async def admit(self, authorization: str) -> tuple[Client, Caller]:
        """Return the client for an Authorization header, and a caller for one request. Refuse an unknown key."""
        scheme, _, token = authorization.partition(" ")
        secret = token.strip() if scheme.lower() == "bearer" else None
        caller = self._store.caller(secret, self._local)
        if not caller.known:
            await self._workers.run((), caller.confirm, share=self._lookups)
        if (client := self._clients.get(secret)) is None:
            client = self._clients[secret] = Client(lambda: self._store.caller(secret, self._local), self._workers)
        return client, caller
